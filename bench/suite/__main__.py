"""Runs the whole suite on this machine, saves its results, and prints each target beside its figure."""

import argparse
import math
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NoReturn

from execution import BENCH, TOO_SLOW, Execution
from machine import has_plugin, probe
from parts import PARTS, Plan
from races import Results
from readme import update_readme
from saved_runs import GIB, SuiteError
from targets import all_targets
from verdicts import Status

NOT_MEASURED, BAD_USAGE, WRONG_RESULT = 5, 6, 7
EXIT_CODES = """exit codes: 0 all met, 5 a target of these parts was not measured, 6 bad usage, 8 a target was missed;
or that of a command that failed"""


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(BAD_USAGE, f"suite: {message}. See --help.\n")


def size(text: str) -> int:
    match = re.fullmatch(r"(\d+)([KMG]?)", text.upper())
    value = int(match[1]) << 10 * ["", "K", "M", "G"].index(match[2]) if match else 0
    if not 8 <= value <= GIB:
        raise argparse.ArgumentTypeError(f"'{text}' is no size from 8 to 1G")
    return value


def parse_arguments() -> argparse.Namespace:
    parts = "".join(f"  {name:12}{part.summary}\n" for name, part in PARTS.items())
    epilog = f"parts:\n{parts}  {'gpu':12}all but cpu\n\n{EXIT_CODES}"
    parser = Parser("python3 bench/suite", None, __doc__, epilog, formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("parts", nargs="*", metavar="PART", help="default: all that this machine can run")
    built = os.environ.get("COLLRUN", BENCH.parent / "build/bin/collrun")
    add("--collrun", type=Path, default=built, metavar="FILE", help="default: $COLLRUN, or build/bin/collrun")
    add("--results", type=Path, metavar="DIR", help="default: bench/results; none for --smoke")
    add("--budget", type=float, default=math.inf, metavar="SECONDS", help="then stop, and keep what was measured")
    add("--largest", type=size, default=GIB, metavar="SIZE", help="leave larger sizes unmeasured")
    add("--nccl-blocks", type=int, metavar="N", help="NCCL's blocks in its second run; default: as many as ours")
    mode = parser.add_mutually_exclusive_group().add_argument
    mode("--smoke", action="store_true", help="run a sample of each part, and forecast its duration")
    mode("--judge", metavar="MACHINE", help="run nothing, and judge the saved results of h100, h100x8 or the like")
    mode("--readme", action="store_true", help="run nothing, and redo the tables and plots of the READMEs")
    arguments = parser.parse_intermixed_args()
    for name in set(arguments.parts) - {*PARTS, "gpu"}:
        parser.error(f"there is no part '{name}'")
    if not arguments.budget > 0:
        parser.error("--budget takes a positive number")
    if arguments.nccl_blocks is not None and not 1 <= arguments.nccl_blocks <= 64:
        parser.error("--nccl-blocks takes 1 to 64")
    gpu_parts = [name for name, part in PARTS.items() if part.needs_gpu]
    arguments.parts = list(
        dict.fromkeys(n for name in arguments.parts for n in (gpu_parts if name == "gpu" else [name]))
    )
    return arguments


def judge(results: Results, parts: list[str]) -> int:
    """Prints every target. Only those that `parts` measure set the exit code."""
    statuses = set()
    for target in all_targets():
        verdict = target.judge(results)
        found = f": {verdict.figure}" * bool(verdict.figure) + f" ({verdict.detail})" * bool(verdict.detail)
        print(f"{verdict.status.value:15}{target.subject}: target {target.goal}{found}".replace("`", ""))
        if set(target.parts) <= set(parts) or (verdict.status is Status.MISSED and set(target.parts) & set(parts)):
            statuses.add(verdict.status)
    for name in results.failures():
        print(f"{'FAILED':15}{name}")
    if results.failures():
        return WRONG_RESULT
    return TOO_SLOW if Status.MISSED in statuses else NOT_MEASURED if Status.NOT_MEASURED in statuses else 0


def measure(arguments: argparse.Namespace, folder: Path, scratch: Path) -> int:
    deadline = time.monotonic() + arguments.budget
    collrun = arguments.collrun.absolute()
    machine = probe(collrun)
    parts = arguments.parts or [name for name, part in PARTS.items() if machine.has_gpu or not part.needs_gpu]
    folder.mkdir(parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=folder).close()  # Better to learn now that it cannot be written.
    plan = Plan(machine, arguments.smoke, arguments.largest, arguments.nccl_blocks)
    execution = Execution(collrun, plan, folder, scratch, deadline)
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, execution.stop)

    complete = True
    for name in parts:
        if PARTS[name].needs_gpu and not machine.has_gpu:
            print(f"== {name} needs a GPU")
            complete = False
        elif (plugin := PARTS[name].optional_plugin) and not has_plugin(collrun, plugin):
            print(f"== {name} needs the plugin {plugin}")
            complete = False
        elif arguments.smoke and PARTS[name].steps is None:
            print(f"== {name} has no smoke run")
        elif execution.is_over():
            print(f"== {name} was not started")
        else:
            execution.run_part(name)
    complete &= not execution.is_over()
    # These targets are all the GPU's. The cpu part has printed its own.
    verdict = judge(Results(folder, machine.name), parts) if machine.has_gpu and not arguments.smoke else 0
    return execution.failure_code or max(verdict, TOO_SLOW * execution.missed, NOT_MEASURED * (not complete))


def main() -> int:
    arguments = parse_arguments()
    folder = arguments.results or BENCH / "results"
    try:
        if arguments.readme:
            update_readme(BENCH, folder, arguments.collrun.parent.parent / "bench/link_model/link_model")
            return 0
        if arguments.judge is not None:
            results = Results(folder, arguments.judge)
            if not results.runs:
                raise SuiteError(f"{folder} has no {arguments.judge}_*.json. Run the suite first.")
            return judge(results, arguments.parts or list(PARTS))
        with tempfile.TemporaryDirectory() as scratch:
            if arguments.smoke and arguments.results is None:
                folder = Path(scratch, "smoke")
            return measure(arguments, folder, Path(scratch))
    except (SuiteError, OSError, subprocess.CalledProcessError) as error:
        print(f"suite: {error}", file=sys.stderr)
        return 1


if __name__ == "__main__":
    sys.exit(main())

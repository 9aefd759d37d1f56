"""Runs parts within a time budget. Each run's file is saved as soon as the run ends, even if it was cut off."""

import os
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path
from types import FrameType

from parts import NCCL_BLOCK_VARIABLES, PARTS, PERF_FLAGS, Plan, Step
from saved_runs import read_json, write_compact
from targets import PERF_ROW

BENCH = Path(__file__).resolve().parent.parent
TOO_SLOW = 8
SECONDS_TO_SAVE = 20


class Execution:
    def __init__(self, collrun: Path, plan: Plan, folder: Path, scratch: Path, deadline: float) -> None:
        self.collrun, self.plan, self.folder, self.scratch, self.deadline = collrun, plan, folder, scratch, deadline
        self.failure_code = 0  # The first one.
        self.missed = False
        self.growth_seconds = 0.0  # What the whole part would take beyond its smoke run.

    def stop(self, _signal: int, _frame: FrameType | None) -> None:
        self.deadline = 0

    def is_over(self) -> bool:
        return time.monotonic() >= self.deadline

    def run_part(self, name: str) -> None:
        started, self.growth_seconds = time.monotonic(), 0
        if steps := PARTS[name].steps:
            self.run_steps(steps(self.plan))
        else:
            {"perf": self.run_perf, "team-table": self.run_team, "cpu": self.run_cpu}[name]()
        seconds = time.monotonic() - started
        forecast = f"; in full it would take about {seconds + self.growth_seconds:.0f} s" * self.plan.smoke
        print(f"== {name} {'was cut off after' if self.is_over() else 'took'} {seconds:.1f} s{forecast}", flush=True)

    def path_of(self, name: str) -> Path:
        return self.folder / f"{self.plan.machine.name}_{name}.json"

    def execute(self, words: list[str], variables: dict[str, str], quiet: bool = True) -> int:
        """At the deadline the command gets a Ctrl-C, on which collrun writes what it has."""
        shown = [f"{name}={value}" for name, value in variables.items()] + words
        print(f"$ {shlex.join(shown)}", flush=True)
        inherited = {name: value for name, value in os.environ.items() if name not in NCCL_BLOCK_VARIABLES}
        with subprocess.Popen(
            words,
            env=inherited | self.plan.machine.variables() | variables,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL if quiet else None,
            start_new_session=True,
        ) as child:
            while child.poll() is None and not self.is_over():
                time.sleep(0.02)
            if child.returncode is None:
                os.killpg(child.pid, signal.SIGINT)
                try:
                    child.wait(SECONDS_TO_SAVE)
                except subprocess.TimeoutExpired:
                    os.killpg(child.pid, signal.SIGKILL)
                return child.wait()
        self.missed |= child.returncode == TOO_SLOW
        if child.returncode not in (0, TOO_SLOW):
            print(f"suite: that command ended with {child.returncode}.", file=sys.stderr, flush=True)
            self.failure_code = self.failure_code or max(child.returncode, 1)
        return child.returncode

    def run_steps(self, steps: list[Step]) -> None:
        stale = [self.path_of(step.name) for step in steps]
        for step in steps:
            if self.is_over():
                return
            started, raw = time.monotonic(), self.scratch / f"{step.name}.json"
            self.execute([str(self.collrun), *step.flags, f"--benchmark_out={raw}"], step.variables)
            if not raw.exists():
                continue
            file = read_json(raw)
            write_compact(file, self.path_of(step.name), step.detailed)
            # An older run must not be judged as the other half of this one.
            for path in stale:
                if path != self.path_of(step.name):
                    path.unlink(missing_ok=True)
            stale = []
            seconds, in_cases = time.monotonic() - started, float(file["context"].get("seconds_in_cases", 0))
            print(f"   {seconds:.1f} s, of which {in_cases:.1f} s in cases", flush=True)
            for skip in file.get("skipped", []):
                print(f"   skipped {', '.join(skip['algorithms'])}: {skip['reason']}")
            self.growth_seconds += step.stands_for * (seconds + in_cases * (step.growth - 1)) - seconds

    def run_perf(self) -> None:
        started = time.monotonic()
        if self.execute([str(self.collrun.with_name("all_reduce_perf")), *PERF_FLAGS.split()], {}) != 0:
            return
        seconds = round(time.monotonic() - started, 2)
        row = {"name": PERF_ROW, "run_name": PERF_ROW, "run_type": "iteration", "iterations": 1}
        row |= {"real_time": seconds, "cpu_time": seconds, "time_unit": "s"}
        context = {
            "date": time.strftime("%Y-%m-%dT%H:%M:%S%z"),
            "collrun_format": "1",
            "command": f"all_reduce_perf {PERF_FLAGS}",
        }
        write_compact({"context": context, "benchmarks": [row]}, self.path_of("perf"))

    def run_team(self) -> None:
        self.execute([str(BENCH / "team_reductions.sh"), str(self.collrun), str(self.scratch)], {})
        if (raw := self.scratch / "team_reductions.json").exists():
            write_compact(read_json(raw), self.path_of("team_reductions"))

    def run_cpu(self) -> None:
        """against_mpi.sh prints and judges its own targets."""
        self.execute([str(BENCH / "against_mpi.sh"), str(self.folder / "cpu")], {"COLLRUN": str(self.collrun)}, False)

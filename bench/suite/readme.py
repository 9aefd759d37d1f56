"""Rewrites what lies between `<!-- generated: NAME -->` and `<!-- end -->` in the manuals, and the plots."""

import re
import subprocess
from itertools import product
from pathlib import Path

from cpu_race import cpu_report
from machine import RANKS
from norm_targets import allreduce_time, best_time, fused_time, norm_call, sharded_time
from parts import NORM_HIDDEN, RACE_RANKS
from plot import speed_up_plot
from races import DEFAULT, SYMMETRIC, Results
from saved_runs import GIB, KIB, MIB, SuiteError, size_text
from tables import microseconds, table
from targets import COLLECTIVES, all_targets, plain_call
from verdicts import Status, Verdict

SHOWN_SIZES = (8, KIB, 16 * KIB, 128 * KIB, MIB, 16 * MIB, 256 * MIB, GIB)
HEADLINE_SIZES = (KIB, 16 * KIB, 128 * KIB, MIB, 256 * MIB)
SHOWN_TOKENS = (1, 8, 64, 256, 1024, 4096)


def verdict_cell(verdict: Verdict) -> str:
    if verdict.status is Status.NOT_MEASURED and verdict.figure:
        return f"{verdict.figure}, measured in part"
    status = "**missed**" if verdict.status is Status.MISSED else verdict.status.value
    return f"{verdict.figure}, {status}".removeprefix(", ")


def targets_table(shared: Results, apart: Results) -> str:
    rows = []
    for target in all_targets():
        verdict = target.judge(shared)
        on_eight = verdict_cell(target.judge(apart)) if apart.runs else ""
        rows.append([target.subject, target.goal, verdict_cell(verdict), verdict.detail, on_eight])
    return table("`auto` | target | one GPU | its worst point | 8 GPUs", "lllll", rows)


def times_table(shared: Results, apart: Results) -> str:
    rows = []
    for collective in COLLECTIVES:
        for size in SHOWN_SIZES:
            race, linked = (results.race(plain_call(collective, RANKS, size)) for results in (shared, apart))
            cells = [""] * 5
            if race:
                cells = [microseconds(time) for time in (race.ours, race.symmetric, race.default)]
                cells += [f"{race.speed_up:.2f}x", f"{race.percent_of_copy:.1f}" if race.percent_of_copy else ""]
            on_eight = f"{microseconds(linked.ours)} ({linked.speed_up:.2f}x)" if linked else ""
            if race or linked:
                rows.append([collective, size_text(size), *cells, on_eight])
    header = "collective | size | `auto` | NCCL symmetric | NCCL default | speed-up | % of the copy | `auto` on 8 GPUs"
    return table(header, "lrrrrrrr", rows)


def ranks_table(shared: Results) -> str:
    rows = []
    for collective in COLLECTIVES:
        for ranks in sorted(RACE_RANKS):
            races = [shared.race(plain_call(collective, ranks, size)) for size in SHOWN_SIZES[1:]]
            if any(races):
                rows.append([collective, str(ranks), *(f"{race.speed_up:.2f}x" if race else "" for race in races)])
    sizes = " | ".join(size_text(size) for size in SHOWN_SIZES[1:])
    return table(f"collective | ranks | {sizes}", "lr" + "r" * (len(SHOWN_SIZES) - 1), rows)


def modes_table(shared: Results) -> str:
    rows = []
    for collective, (mode, name) in product(COLLECTIVES, {"_between": "a kernel between", "_cold": "cold"}.items()):
        races = [shared.race(plain_call(collective, RANKS, size), mode) for size in SHOWN_SIZES[1:-1]]
        if any(races):
            cells = (f"{microseconds(race.ours)} ({race.speed_up:.2f}x)" if race else "" for race in races)
            rows.append([collective, name, *cells])
    sizes = " | ".join(size_text(size) for size in SHOWN_SIZES[1:-1])
    return table(f"collective | calls | {sizes}", "ll" + "r" * (len(SHOWN_SIZES) - 2), rows)


def headline_table(shared: Results) -> str:
    rows = []
    for mode, name in {"_between": "with a kernel between, as in a model", "": "back to back"}.items():
        races = [shared.race(plain_call("allreduce", RANKS, size), mode) for size in HEADLINE_SIZES]
        cells = (
            f"{microseconds(race.ours)} / {microseconds(race.nccl)} (**{race.speed_up:.2f}x**)" if race else ""
            for race in races
        )
        rows.append([name, *cells])
    return table(" | ".join(["calls", *map(size_text, HEADLINE_SIZES)]), "l" + "r" * len(HEADLINE_SIZES), rows)


def norm_table(shared: Results) -> str:
    rows = []
    for hidden, tokens in product(NORM_HIDDEN, SHOWN_TOKENS):
        call = norm_call(RANKS, hidden, tokens)
        if fused := fused_time(shared, call):
            nccl = best_time(shared, call, DEFAULT, SYMMETRIC)
            times = (fused, sharded_time(shared, call), allreduce_time(shared, call), nccl)
            rows.append(
                [f"{hidden:,}", f"{tokens:,}", *map(microseconds, times), f"{nccl / fused:.2f}x" if nccl else ""]
            )
    header = "hidden | tokens | `ar_rmsnorm.auto` | sharded | `ar_lsa.auto` alone | NCCL and a norm | speed-up"
    return table(header, "rrrrrrr", rows)


def machines_text(machines: list[Results]) -> str:
    lines = []
    for results in machines:
        for name, run in results.runs.items():
            if name == f"nccl_{RANKS}_ranks_own_blocks":
                facts = {key: re.sub(r"[^\w .,-]", "", str(value)) for key, value in run.context.items()}
                lines.append(
                    f"**{'One GPU' if results.shares_gpu else '8 GPUs'}:** {facts.get('device_name')}, against NCCL "
                    f"{facts.get('nccl_version')}, with CUDA {facts.get('cuda_runtime_version')}."
                )
    return "\n".join(lines)


def machine_in(folder: Path, apart: bool) -> Results:
    """If the folder has results of several machines, an H100 is preferred."""
    names = {path.name.split("_")[0] for path in folder.glob("*_nccl_*.json")}
    fitting = [name for name in names if name.endswith(f"x{RANKS}") == apart]
    return Results(folder, min(fitting, key=lambda name: (not name.startswith("h100"), name), default="none"))


def rewrite(page: Path, sections: dict[str, str]) -> None:
    def section(match: re.Match[str]) -> str:
        return f"{match[1]}\n\n{sections[match[2]]}\n\n<!-- end -->" if match[2] in sections else match[0]

    text = page.read_text(encoding="utf-8")
    page.write_text(re.sub(r"(?s)(<!-- generated: (\S+) -->).*?<!-- end -->", section, text), encoding="utf-8")


def update_readme(bench: Path, folder: Path, link_model: Path) -> None:
    """bench/README.md, and the headline table of the README above it."""
    shared, apart = machine_in(folder, False), machine_in(folder, True)
    if not shared.runs and not apart.runs:
        raise SuiteError(f"{folder} has no runs against NCCL. Run the suite first.")
    plots = []
    for results, name in ((shared, "one_gpu.svg"), (apart, "eight_gpus.svg")):
        if plot := speed_up_plot(results):
            (bench / name).write_text(plot, encoding="utf-8")
            plots.append(f"![The speed-up of each collective over NCCL, by size and ranks]({name})")
    sections = {
        "machines": machines_text([shared, apart]),
        "plots": "\n\n".join(plots),
        "targets": targets_table(shared, apart),
        "times": times_table(shared, apart),
        "ranks": ranks_table(shared),
        "modes": modes_table(shared),
        "norm": norm_table(shared),
    }
    if any(folder.glob("cpu_*.json")):
        sections["cpu"] = cpu_report(str(folder / "cpu"))[0]
    if link_model.is_file():
        sections["link-model"] = subprocess.check_output([link_model], text=True).strip()
    else:
        print(f"{link_model} is not built, so the link model's tables stay as they are.")
    rewrite(bench / "README.md", sections)
    rewrite(bench.parent / "README.md", {"headline": headline_table(shared)})

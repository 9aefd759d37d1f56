"""usage: cpu_race.py OUTPUT_PREFIX

Prints the runs of against_mpi.sh as Markdown, with each target beside its figure. Exits with 8 if one is missed.
"""

import re
import sys
from pathlib import Path
from statistics import geometric_mean
from typing import NamedTuple

from saved_runs import KIB, MIB, Run, SuiteError, read_json, read_run, size_text, write_compact
from tables import microseconds, table
from targets import COLLECTIVES, powers_of_two, smallest_size

MPI_RUNS = ("mpi_single_copy", "mpi_two_copies", "mpi_coll_sm")
MPI = "mpi_baseline.default"
LEAST_MEANS = dict.fromkeys(COLLECTIVES, 1.5) | {"allreduce": 2.5}
LEAST_SPEED_UP = 0.98
LEAST_REPETITIONS = 9
GROWTH_SIZES, MOST_GROWTH = (32 * MIB, 320 * MIB), 12
TABLE_SIZES = (8, 32, 256, 2 * KIB, 16 * KIB, 128 * KIB, MIB, 8 * MIB, 64 * MIB)


class Comparison(NamedTuple):
    """Microseconds, from one run."""

    ours: float
    mpi: float

    @property
    def speed_up(self) -> float:
        return self.mpi / self.ours


class Finding(NamedTuple):
    subject: str
    goal: str
    figure: str
    met: bool


def complete_run(prefix: str, name: str) -> Run:
    path = Path(f"{prefix}_{name}.json")
    run = read_run(path)
    if run.failures or "incomplete" in run.context or "rewritten" not in str(run.context.get("timing")):
        raise SuiteError(f"{path} is no complete, correct run on rewritten buffers. Run against_mpi.sh again.")
    return run


def times_in(run: Run, collective: str, size: int) -> dict[bool, float]:
    """The key is True for MPI's time, and False for ours."""
    return {
        algorithm == MPI: median.microseconds
        for call, medians in run.medians.items()
        if (call.collective, call.size, call.ranks, call.type, call.keys) == (collective, size, 2, "float", "")
        for algorithm, median in medians.items()
        if median.repetitions >= LEAST_REPETITIONS and (algorithm == MPI or algorithm.endswith(".auto"))
    }


def lacking(collective: str, size: int) -> SuiteError:
    return SuiteError(f"the runs lack a time for {collective} at {size_text(size)}. Run against_mpi.sh with no flags.")


def closest_comparisons(runs: list[Run], collective: str) -> dict[int, Comparison]:
    """At each size, that of the run in which MPI did best against us. Times of different runs are never compared."""
    comparisons = {}
    for size in powers_of_two(smallest_size(collective, 2), 64 * MIB):
        times = [times_in(run, collective, size) for run in runs]
        found = [Comparison(pair[False], pair[True]) for pair in times if len(pair) == 2]
        if not found:
            raise lacking(collective, size)
        comparisons[size] = min(found, key=lambda comparison: comparison.speed_up)
    return comparisons


def growth_of(run: Run, collective: str) -> float:
    small, large = (times_in(run, collective, size).get(False) for size in GROWTH_SIZES)
    if small is None or large is None:
        raise lacking(collective, GROWTH_SIZES[small is not None])
    return large / small


def findings(collective: str, comparisons: dict[int, Comparison], growth: float) -> list[Finding]:
    worst = min(comparisons, key=lambda size: comparisons[size].speed_up)
    mean, least = (
        geometric_mean(comparison.speed_up for comparison in comparisons.values()),
        comparisons[worst].speed_up,
    )
    bound, at_worst = LEAST_MEANS[collective], f"{least:.2f}x at {size_text(worst)}"
    sizes = " over ".join(size_text(size) for size in reversed(GROWTH_SIZES))
    return [
        Finding(f"{collective}, geometric mean", f"{bound}x Open MPI", f"{mean:.2f}x", mean >= bound),
        Finding(f"{collective}, worst size", f"{LEAST_SPEED_UP}x Open MPI", at_worst, least >= LEAST_SPEED_UP),
        Finding(f"{collective}, {sizes}", f"at most {MOST_GROWTH}x the time", f"{growth:.1f}x", growth <= MOST_GROWTH),
    ]


def times_table(comparisons: dict[str, dict[int, Comparison]]) -> str:
    def cells(comparison: Comparison | None) -> list[str]:
        return (
            [microseconds(comparison.ours), microseconds(comparison.mpi), f"{comparison.speed_up:.2f}x"]
            if comparison
            else [""] * 3
        )

    rows = [
        [size_text(size), *(cell for by_size in comparisons.values() for cell in cells(by_size.get(size)))]
        for size in TABLE_SIZES
    ]
    header = " | ".join(["size", *(f"{collective} | MPI | speed-up" for collective in comparisons)])
    return table(header, "r" * len(rows[0]), rows)


def cpu_report(prefix: str) -> tuple[str, bool]:
    """The text, and whether every target is met."""
    runs, growth_run = [complete_run(prefix, name) for name in MPI_RUNS], complete_run(prefix, "growth")
    comparisons = {collective: closest_comparisons(runs, collective) for collective in COLLECTIVES}
    found = [each for name in COLLECTIVES for each in findings(name, comparisons[name], growth_of(growth_run, name))]
    targets = [[each.subject, each.goal, f"{each.figure}, {'met' if each.met else '**missed**'}"] for each in found]
    device, sharing, version = (
        re.sub(r"[^\w .,-]", "", str(runs[0].context.get(key))) for key in ("device_name", "sharing", "mpi_version")
    )
    parts = [
        f"**{device}**, {sharing}, against {version}. Microseconds per call:",
        *(times_table({name: comparisons[name] for name in names}) for names in (COLLECTIVES[:3], COLLECTIVES[3:])),
        table("`auto` | target | figure", "lll", targets),
    ]
    return "\n\n".join(parts), all(each.met for each in found)


def annotate(path: Path, version: str, settings: str) -> None:
    """collrun records neither of these."""
    file = read_json(path)
    file["context"] |= {"mpi_version": version, "mpi_settings": settings}
    write_compact(file, path)


def main() -> int:
    match sys.argv[1:]:
        case ["--annotate", path, version, settings]:
            annotate(Path(path), version, settings)
            return 0
        case [prefix] if not prefix.startswith("-"):
            text, met = cpu_report(prefix)
            print(text)
            return 0 if met else 8
    print(__doc__, file=sys.stderr)
    return 6


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (SuiteError, OSError) as error:
        sys.exit(f"cpu_race.py: {error}")

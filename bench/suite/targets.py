"""The targets on a GPU. Each is a bound on a set of points, and its figure is that of the worst."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from enum import Enum
from itertools import product
from statistics import geometric_mean

from machine import RANKS
from parts import COPY_SIZE, MEMORY_RANKS, MEMORY_SIZES, ODD_SIZE, RACE_RANKS, TYPES_SIZE
from races import Results
from saved_runs import GIB, KIB, MIB, Call

COLLECTIVES = ("allreduce", "reduce", "alltoallv")
SPREADS = ("spread:0", "", "spread:hot-pair")
PLACEMENTS = ("out", "in")
INTEGERS = ("int8", "uint8", "int32", "uint32", "int64", "uint64")
TYPES = (*INTEGERS, "half", "float", "double", "bfloat16", "f8e4m3", "f8e5m2")
OPS = ("sum", "prod", "max", "min", "avg", "mulsum")
PERF_ROW = "all_reduce_perf/wall_time"

Points = dict[str, float | None]  # By where each is. None was not measured.


class Status(Enum):
    MET = "met"
    MISSED = "MISSED"
    NOT_MEASURED = "not measured"
    NOT_APPLICABLE = "does not apply"


@dataclass
class Verdict:
    status: Status
    figure: str = ""
    detail: str = ""


@dataclass
class Target:
    subject: str
    bound: float
    unit: str
    points: Callable[[Results], Points]
    parts: Sequence[str]
    is_ceiling: bool = False

    @property
    def goal(self) -> str:
        return f"{'under ' * self.is_ceiling}{self.bound:g}{self.unit}"

    def judge(self, results: Results) -> Verdict:
        if self.unit == OF_COPY and not results.shares_gpu:
            return Verdict(Status.NOT_APPLICABLE)
        points = self.points(results)
        measured = {where: value for where, value in points.items() if value is not None}
        if not measured:
            return Verdict(Status.NOT_MEASURED)
        worst = (max if self.is_ceiling else min)(measured, key=measured.__getitem__)
        misses = sum((value >= self.bound) == self.is_ceiling for value in measured.values())
        missing = len(points) - len(measured)
        remarks = [worst, f"{misses} of {len(points)} points miss" * (misses > 0 and len(points) > 1)]
        remarks.append(f"{missing} of {len(points)} points not measured" * (missing > 0))
        status = Status.MISSED if misses else Status.NOT_MEASURED if missing else Status.MET
        return Verdict(status, self.figure(measured[worst]), "; ".join(filter(None, remarks)))

    def figure(self, value: float) -> str:
        """With more digits where a miss would round to the bound."""
        digits = 2 if self.unit.startswith("x") else 1
        while digits < 5 and value != self.bound == round(value, digits):
            digits += 1
        return f"{value:.{digits}f}{self.unit.split(' of ')[0].removesuffix(' NCCL')}"


TIMES_NCCL, OF_COPY, OF_FLOAT_SUM = "x NCCL", "% of the copy", "% of float sum"


def powers_of_two(first: int, last: int) -> list[int]:
    return [1 << shift for shift in range(first.bit_length() - 1, last.bit_length())]


def calls_of(collective: str, ranks: int, sizes: Iterable[int], graph: bool = True) -> list[Call]:
    if collective == "alltoallv":  # Below 16 bytes a pair, it moves nothing.
        shapes = [("float", "none", "out", spread) for spread in SPREADS]
        sizes = [size for size in sizes if size >= 16 * ranks]
    else:
        shapes = [(name, "sum", placement, "") for name in ("float", "bfloat16") for placement in PLACEMENTS]
    return [Call(collective, ranks, size, *shape, graph) for shape, size in product(shapes, sizes)]


def plain_call(collective: str, ranks: int, size: int) -> Call:
    """Float, out of place and in a graph."""
    return Call(collective, ranks, size, op="none" if collective == "alltoallv" else "sum")


def speed_ups(calls: list[Call]) -> Callable[[Results], Points]:
    return lambda results: {str(call): race.speed_up if (race := results.race(call)) else None for call in calls}


def percents_of_copy(calls: list[Call]) -> Callable[[Results], Points]:
    return lambda results: {str(call): race.percent_of_copy if (race := results.race(call)) else None for call in calls}


def mean_speed_ups(results: Results) -> Points:
    points: Points = {}
    sizes = powers_of_two(KIB, MIB)
    for call in calls_of("allreduce", RANKS, [KIB]):
        ratios = [race.speed_up for size in sizes if (race := results.race(call._replace(size=size)))]
        points[str(call).rsplit(", ", 1)[0]] = geometric_mean(ratios) if len(ratios) == len(sizes) else None
    return points


def few_blocks(results: Results) -> Points:
    calls = [call._replace(keys="blocks:4") for call in calls_of("allreduce", RANKS, [COPY_SIZE])]
    medians = {str(call): results.ours("few_blocks", call) for call in calls}
    return {where: median.counters.get("percent_of_limit") if median else None for where, median in medians.items()}


def against_float_sum(run: str, size: int, ops: Sequence[str], keys: str = "") -> Callable[[Results], Points]:
    def points(results: Results) -> Points:
        found: Points = {}
        for name, op, placement in product(TYPES, ops, PLACEMENTS):
            call = Call("allreduce", RANKS, size, name, op, placement, keys)
            median = results.ours(run, call)
            reference = results.ours("types", Call("allreduce", RANKS, TYPES_SIZE, placement=placement))
            found[str(call)] = 100 * reference.microseconds / median.microseconds if median and reference else None
        return found

    return points


def perf_seconds(results: Results) -> Points:
    row = results.runs["perf"].others.get(PERF_ROW) if "perf" in results.runs else None
    return {"": row.microseconds / 1e6 if row else None}


def memory_mebibytes(results: Results) -> Points:
    """The larger of the driver's figure and the runner's own count. It takes both."""
    points: Points = {}
    for collective, ranks, size, keys in product(COLLECTIVES, MEMORY_RANKS, MEMORY_SIZES, ("", "memory:plain")):
        call = plain_call(collective, ranks, size)._replace(keys=keys, graph=False)
        rivals = results.rivals(f"memory_{ranks}_ranks", call, 1).values()
        counts = [median.counters.get(name) for median in rivals for name in ("scratch_bytes", "device_bytes")]
        known = [count / MIB for count in counts if count is not None]
        points[str(call)] = max(known) if counts and len(known) == len(counts) else None
    return points


def team_ratios(results: Results) -> Points:
    points: Points = {}
    for size in powers_of_two(8, 2 * KIB):
        call = Call("allreduce", RANKS, size)
        rivals = results.rivals("team_latency", call, 5)
        team, flagged = rivals.get("shmem_reduce.auto"), rivals.get("ar_lsa.ll")
        points[str(call)] = team.microseconds / flagged.microseconds if team and flagged else None
    return points


def all_targets() -> list[Target]:
    eight = [f"nccl-{RANKS}"]

    def faster(subject: str, bound: float, collective: str, first: int, last: int) -> Target:
        calls = calls_of(collective, RANKS, powers_of_two(first, last))
        return Target(f"{collective}, 8 ranks, {subject}", bound, TIMES_NCCL, speed_ups(calls), eight)

    def near_copy(collective: str, ranks: int, bound: float) -> Target:
        points = percents_of_copy(calls_of(collective, ranks, [COPY_SIZE]))
        return Target(f"{collective}, {ranks} ranks, 256 MiB", bound, OF_COPY, points, [f"nccl-{ranks}"])

    def never_slower(collective: str) -> Target:
        sizes = powers_of_two(8, GIB)
        calls = [
            call
            for ranks in RACE_RANKS
            for graph in (True, False)
            for call in calls_of(collective, ranks, sizes, graph)
        ]
        subject = f"{collective}, 2, 3, 4 and 8 ranks, any size, stream or graph"
        points, parts = speed_ups(calls), [f"nccl-{ranks}" for ranks in RACE_RANKS]

        def slow_downs(results: Results) -> Points:
            return {where: None if ratio is None else 1 / ratio for where, ratio in points(results).items()}

        return Target(subject, 1.02, "x of NCCL's time", slow_downs, parts, is_ceiling=True)

    def like_float_sum(subject: str, points: Callable[[Results], Points]) -> Target:
        return Target(f"allreduce, 8 ranks, 64 MiB, {subject}", 85, OF_FLOAT_SUM, points, ["types"])

    return [
        faster("up to 16 KiB", 1.6, "allreduce", 8, 16 * KIB),
        faster("1 MiB", 2, "allreduce", MIB, MIB),
        Target("allreduce, 8 ranks, geometric mean from 1 KiB to 1 MiB", 1.7, TIMES_NCCL, mean_speed_ups, eight),
        *(near_copy("allreduce", ranks, 95) for ranks in (2, 4, 8)),
        Target("allreduce, 8 ranks, 256 MiB, 4 blocks per rank", 92, OF_COPY, few_blocks, ["few-blocks"]),
        like_float_sum("every type and op", against_float_sum("types", TYPES_SIZE, OPS)),
        like_float_sum("an odd count", against_float_sum("types", ODD_SIZE, ["sum"])),
        like_float_sum("an odd offset", against_float_sum("types_offset", TYPES_SIZE, ["sum"], "offset:1")),
        *(faster("up to 1 MiB", 1.5, collective, 8, MIB) for collective in COLLECTIVES[1:]),
        *(near_copy(collective, RANKS, 90) for collective in COLLECTIVES[1:]),
        *(never_slower(collective) for collective in COLLECTIVES),
        Target("`all_reduce_perf`, 792 rows", 15, " s", perf_seconds, ["perf"], is_ceiling=True),
        Target("device memory per rank", 64, " MiB", memory_mebibytes, ["memory"], is_ceiling=True),
        Target("team allreduce, 8 ranks, up to 2 KiB", 1.3, "x of `ar_lsa.ll`'s time", team_ratios, ["team"], True),
    ]

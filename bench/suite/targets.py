"""The targets on a GPU."""

from collections.abc import Callable, Iterable, Sequence
from itertools import product
from statistics import geometric_mean

from machine import RANKS
from norm_targets import norm_targets
from parts import (
    COPY_SIZE,
    MEMORY_RANKS,
    MEMORY_SIZES,
    MODE_SIZES,
    NVSHMEM_RANKS,
    ODD_SIZE,
    RACE_RANKS,
    TEAM_SIZES,
    TEAM_TYPES,
    TYPES_SIZE,
)
from races import Results
from saved_runs import GIB, KIB, MIB, Call, size_text
from verdicts import MICROSECONDS, OF_COPY, OF_FLOAT_SUM, TIMES_NCCL, Points, Target

COLLECTIVES = ("allreduce", "reduce", "alltoallv", "allgather", "reducescatter", "alltoall")
COPYING = ("alltoallv", "allgather", "alltoall")
SPREADS = ("spread:0", "", "spread:hot-pair")
PLACEMENTS = ("out", "in")
INTEGERS = ("int8", "uint8", "int32", "uint32", "int64", "uint64")
TYPES = (*INTEGERS, "half", "float", "double", "bfloat16", "f8e4m3", "f8e5m2")
OPS = ("sum", "prod", "max", "min", "avg", "mulsum")
NVSHMEM_FORMS = (("on_stream", ""), ("block", ""), *(("block", f"blocks:{count}") for count in (1, 4, 32)))
PERF_ROW = "all_reduce_perf/wall_time"


def powers_of_two(first: int, last: int) -> list[int]:
    return [1 << shift for shift in range(first.bit_length() - 1, last.bit_length())]


def smallest_size(collective: str, ranks: int) -> int:
    """A pair or a share is rounded down to 16 bytes, so a smaller call moves nothing."""
    return 8 if collective in ("allreduce", "reduce") else 16 * ranks


def calls_of(collective: str, ranks: int, sizes: Iterable[int], graph: bool = True, mode: str = "") -> list[Call]:
    """Every shape that the races of that mode hold."""
    types = ("float",) if collective in COPYING or mode else ("float", "bfloat16")
    placements = ("out",) if collective.startswith("alltoall") else PLACEMENTS
    spreads = SPREADS if collective == "alltoallv" and not mode else ("",)
    return [
        plain_call(collective, ranks, size)._replace(type=name, placement=placement, keys=spread, graph=graph)
        for name, placement, spread, size in product(types, placements, spreads, sizes)
        if size >= smallest_size(collective, ranks)
    ]


def plain_call(collective: str, ranks: int, size: int) -> Call:
    """Float, out of place and in a graph."""
    return Call(collective, ranks, size, op="none" if collective in COPYING else "sum")


def speed_ups(calls: list[Call], mode: str = "") -> Callable[[Results], Points]:
    return lambda results: {str(call): race.speed_up if (race := results.race(call, mode)) else None for call in calls}


def our_times(calls: list[Call]) -> Callable[[Results], Points]:
    return lambda results: {str(call): race.ours if (race := results.race(call)) else None for call in calls}


def percents_of_copy(calls: list[Call]) -> Callable[[Results], Points]:
    return lambda results: {str(call): race.percent_of_copy if (race := results.race(call)) else None for call in calls}


def mean_speed_ups(results: Results) -> Points:
    points: Points = {}
    sizes = powers_of_two(KIB, MIB)
    for call in calls_of("allreduce", RANKS, [KIB]):
        ratios = [race.speed_up for size in sizes if (race := results.race(call._replace(size=size)))]
        points[str(call).rsplit(", ", 1)[0]] = geometric_mean(ratios) if len(ratios) == len(sizes) else None
    return points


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


def team_ratios(sizes: list[int]) -> Callable[[Results], Points]:
    def points(results: Results) -> Points:
        found: Points = {}
        for name, size in product(TEAM_TYPES, sizes):
            call = Call("allreduce", RANKS, size, name)
            rivals = results.rivals("team", call)
            team, own = rivals.get("shmem_reduce.auto"), rivals.get("ar_lsa.auto")
            found[str(call)] = team.microseconds / own.microseconds if team and own else None
        return found

    return points


def nvshmem_speed_ups(sizes: list[int]) -> Callable[[Results], Points]:
    """Against the best of NVSHMEM's forms and block counts."""

    def points(results: Results) -> Points:
        found: Points = {}
        for size in sizes:
            call = Call("allreduce", NVSHMEM_RANKS, size)
            ours = results.rivals("nvshmem", call).get("shmem_reduce.auto")
            theirs = [
                results.rivals("nvshmem", call._replace(keys=keys)).get(f"nvshmem_baseline.{algorithm}")
                for algorithm, keys in NVSHMEM_FORMS
            ]
            times = [median.microseconds for median in theirs if median]
            found[str(call)] = min(times) / ours.microseconds if ours and len(times) == len(theirs) else None
        return found

    return points


def all_targets() -> list[Target]:
    eight = [f"nccl-{RANKS}"]

    def faster(subject: str, bound: float, collective: str, sizes: list[int]) -> Target:
        calls = calls_of(collective, RANKS, sizes)
        return Target(f"{collective}, 8 ranks, {subject}", bound, TIMES_NCCL, speed_ups(calls), eight)

    def faster_between(size: int, bound: float) -> Target:
        points = speed_ups(calls_of("allreduce", RANKS, [size], mode="_between"), "_between")
        return Target(
            f"allreduce, 8 ranks, a kernel between, {size_text(size)}", bound, TIMES_NCCL, points, ["between"]
        )

    def within(size: int, bound: float) -> Target:
        points = our_times(calls_of("allreduce", RANKS, [size]))
        return Target(f"allreduce, 8 ranks, {size_text(size)}", bound, MICROSECONDS, points, eight, is_ceiling=True)

    def near_copy(collective: str, ranks: int, bound: float) -> Target:
        # The two ranks of a hot pair are bounded by their SMs, and not by memory.
        calls = [call for call in calls_of(collective, ranks, [COPY_SIZE]) if call.keys != "spread:hot-pair"]
        subject = f"{collective}, {ranks} ranks, 256 MiB"
        return Target(subject, bound, OF_COPY, percents_of_copy(calls), [f"nccl-{ranks}"])

    def never_slower(subject: str, collectives: Sequence[str], mode: str = "") -> Target:
        calls = [
            call
            for collective, ranks, graph in product(collectives, RACE_RANKS, (True,) if mode else (True, False))
            for call in calls_of(collective, ranks, MODE_SIZES if mode else powers_of_two(8, GIB), graph, mode)
        ]
        points = speed_ups(calls, mode)

        def slow_downs(results: Results) -> Points:
            return {where: None if ratio is None else 1 / ratio for where, ratio in points(results).items()}

        parts = [mode.removeprefix("_")] if mode else [f"nccl-{ranks}" for ranks in RACE_RANKS]
        return Target(subject, 1.02, "x of NCCL's time", slow_downs, parts, is_ceiling=True)

    def like_float_sum(subject: str, points: Callable[[Results], Points]) -> Target:
        return Target(f"allreduce, 8 ranks, 64 MiB, {subject}", 85, OF_FLOAT_SUM, points, ["types"])

    def team(subject: str, bound: float, is_small: bool) -> Target:
        points = team_ratios([size for size in TEAM_SIZES if (size <= 2 * KIB) == is_small])
        return Target(f"team allreduce, 8 ranks, {subject}", bound, "x of `ar_lsa.auto`'s time", points, ["team"], True)

    def against_nvshmem(largest: int, bound: float) -> Target:
        points = nvshmem_speed_ups([size for size in TEAM_SIZES if size <= largest])
        return Target(
            f"team allreduce, 4 processes, up to {size_text(largest)}", bound, "x NVSHMEM", points, ["nvshmem"]
        )

    anywhere = "2, 3, 4 and 8 ranks, any size"
    percents = {"reduce": 90, "alltoallv": 90, "allgather": 85, "reducescatter": 95, "alltoall": 90}
    return [
        *map(faster_between, (KIB, 16 * KIB, 128 * KIB, MIB), (1.35, 1.25, 2, 1.5)),
        faster("up to 16 KiB", 1.6, "allreduce", powers_of_two(8, 16 * KIB)),
        *map(within, (64 * KIB, 128 * KIB, 256 * KIB), (3.3, 3.9, 4.6)),
        Target("allreduce, 8 ranks, geometric mean from 1 KiB to 1 MiB", 2, TIMES_NCCL, mean_speed_ups, eight),
        *(near_copy("allreduce", ranks, 95) for ranks in (2, 4, 8)),
        like_float_sum("every type and op", against_float_sum("types", TYPES_SIZE, OPS)),
        like_float_sum("an odd count", against_float_sum("types", ODD_SIZE, ["sum"])),
        like_float_sum("an odd offset", against_float_sum("types_offset", TYPES_SIZE, ["sum"], "offset:1")),
        *(faster("up to 1 MiB", 1.5, collective, powers_of_two(8, MIB)) for collective in COLLECTIVES[1:3]),
        *(faster("1 KiB, 16 KiB and 1 MiB", 1.5, collective, [KIB, 16 * KIB, MIB]) for collective in COLLECTIVES[3:]),
        *(near_copy(collective, RANKS, bound) for collective, bound in percents.items()),
        *(never_slower(f"{collective}, {anywhere}, stream or graph", [collective]) for collective in COLLECTIVES),
        never_slower(f"every collective, {anywhere}, a kernel between", COLLECTIVES, "_between"),
        never_slower(f"every collective, {anywhere}, cold", COLLECTIVES, "_cold"),
        Target("`all_reduce_perf`, 792 rows", 15, " s", perf_seconds, ["perf"], is_ceiling=True),
        Target("device memory per rank", 64, " MiB", memory_mebibytes, ["memory"], is_ceiling=True),
        team("up to 2 KiB", 1.3, is_small=True),
        team("above 2 KiB", 2, is_small=False),
        against_nvshmem(64 * KIB, 2),
        against_nvshmem(64 * MIB, 1),
        *norm_targets(),
    ]

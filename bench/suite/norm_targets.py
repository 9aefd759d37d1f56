"""The targets of the allreduce that is fused with a norm."""

from collections.abc import Callable, Sequence
from itertools import product

from machine import RANKS
from parts import FEW_BLOCKS, NORM_HIDDEN, NORM_RANKS, NORM_TOKENS, norm_name
from races import DEFAULT, SYMMETRIC, Results
from saved_runs import Call
from verdicts import MICROSECONDS, TIMES_NCCL, Points, Target

Figure = Callable[[Results, Call], float | None]
SHARDED = "/with:residual=sharded"


def times_of(results: Results, call: Call, *algorithms: str) -> list[float] | None:
    """In every run of that many ranks; None if one is missing."""
    runs = [norm_name(call.ranks, blocks) for blocks in (("own", "our") if call.ranks == RANKS else ("",))]
    medians = [results.rivals(run, call).get(algorithm) for run, algorithm in product(runs, algorithms)]
    times = [median.microseconds for median in medians if median]
    return times if len(times) == len(medians) else None


def fused_time(results: Results, call: Call) -> float | None:
    """That of our slower run."""
    times = times_of(results, call, "ar_rmsnorm.auto")
    return max(times) if times else None


def sharded_time(results: Results, call: Call) -> float | None:
    return fused_time(results, call._replace(keys=call.keys + SHARDED))


def best_time(results: Results, call: Call, *algorithms: str) -> float | None:
    """Of rivals, which may also have run alone with few blocks."""
    if not (times := times_of(results, call, *algorithms)):
        return None
    with_few_blocks = [results.rivals(norm_name(call.ranks, count), call) for count in FEW_BLOCKS]
    return min(times + [one[name].microseconds for one in with_few_blocks for name in algorithms if name in one])


def allreduce_time(results: Results, call: Call) -> float | None:
    return best_time(results, call._replace(collective="allreduce"), "ar_lsa.auto")


def speed_up_over(*algorithms: str) -> Figure:
    def figure(results: Results, call: Call) -> float | None:
        ours, theirs = fused_time(results, call), best_time(results, call, *algorithms)
        return theirs / ours if ours and theirs else None

    return figure


def sharded_over_allreduce(results: Results, call: Call) -> float | None:
    sharded, alone = sharded_time(results, call), allreduce_time(results, call)
    return sharded / alone if sharded and alone else None


def norm_call(ranks: int, hidden: int, tokens: int) -> Call:
    return Call("allreduce_rmsnorm", ranks, 2 * hidden * tokens, "bfloat16", keys=f"hidden:{hidden}")


def points_of(
    figure: Figure, ranks: Sequence[int], tokens: Sequence[int], hidden_sizes: Sequence[int] = NORM_HIDDEN
) -> Callable[[Results], Points]:
    calls = [norm_call(*shape) for shape in product(ranks, hidden_sizes, tokens)]
    return lambda results: {str(call): figure(results, call) for call in calls}


def norm_targets() -> list[Target]:
    def within(tokens: int, hidden: int, bound: float) -> Target:
        subject = f"fused norm, 8 ranks, hidden {hidden:,}, {tokens} token{'s' * (tokens > 1)}"
        return Target(subject, bound, MICROSECONDS, points_of(fused_time, [RANKS], [tokens], [hidden]), ["norm"], True)

    sharded = points_of(sharded_over_allreduce, [RANKS], [tokens for tokens in NORM_TOKENS if tokens >= 64])
    over_nccl = points_of(speed_up_over(DEFAULT, SYMMETRIC), [RANKS], NORM_TOKENS)
    over_unfused = points_of(speed_up_over("ar_rmsnorm.unfused"), NORM_RANKS[1:], NORM_TOKENS)
    return [
        *map(within, (1, 1, 8, 8), 2 * NORM_HIDDEN, (3.4, 3.7, 4.3, 4.6)),
        Target(
            "fused norm, 8 ranks, sharded, from 64 tokens", 1.3, "x of `ar_lsa.auto`'s time", sharded, ["norm"], True
        ),
        Target("fused norm, 8 ranks, 1 to 4,096 tokens", 1.4, TIMES_NCCL, over_nccl, ["norm"]),
        Target("fused norm, 2 and 4 ranks, 1 to 4,096 tokens", 1, "x of `unfused`'s speed", over_unfused, ["norm"]),
    ]

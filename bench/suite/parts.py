"""The suite's parts, most important first, and the runs of `collrun` that each is made of."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial

from machine import RANKS, Machine
from saved_runs import GIB, MIB

REPETITIONS = 9
RACE_RANKS = (8, 2, 4, 3)
# 15 bytes more make an odd count of elements of every width.
TYPES_SIZE, ODD_SIZE = 64 * MIB, 64 * MIB + 15
COPY_SIZE = 256 * MIB
MEMORY_RANKS = (8, 2)
MEMORY_SIZES = (1024, MIB, GIB)
PERF_FLAGS = "--plugin ar_lsa --algo auto --share-gpu -g 8 -b 8 -e 8M -f 4 -d all -o all"
NCCL_BLOCK_VARIABLES = (
    *("NCCL_SYM_CTAS", "NCCL_MIN_CTAS", "NCCL_MAX_CTAS", "NCCL_MIN_NCHANNELS", "NCCL_MAX_NCHANNELS"),
    *("NCCL_MIN_P2P_NCHANNELS", "NCCL_MAX_P2P_NCHANNELS"),
)

# A repetition is one sample, which is already a batch of calls.
MEDIANS = f"--min-time 0 --benchmark_repetitions={REPETITIONS} --benchmark_report_aggregates_only=true"


@dataclass
class Plan:
    machine: Machine
    smoke: bool = False
    largest: int = GIB
    nccl_blocks: int | None = None


@dataclass
class Step:
    name: str  # Of its file, after the machine's.
    flags: list[str]
    variables: dict[str, str] = field(default_factory=dict)
    detailed: str = ""  # See write_compact.
    # For a smoke run: how many runs it stands for, and how many times as long their cases take.
    stands_for: int = 1
    growth: float = 1


def our_flags(plan: Plan, ranks: int, *collectives: str) -> str:
    plugins = ["ar_lsa", *([] if plan.machine.shares_gpu else ["ar_multimem"]), *collectives]
    flags = f"--device cuda --ranks {ranks} --algo auto" + "".join(f" --plugin {plugin}" for plugin in plugins)
    return flags + " -T 20" * plan.machine.shares_gpu  # A hang should not use up a budget.


def nccl_block_variables(blocks: int) -> dict[str, str]:
    """Gives NCCL's symmetric kernels, its default ones, and its send and receive as many blocks as we have."""
    variables = dict.fromkeys(("NCCL_SYM_CTAS", "NCCL_MIN_CTAS", "NCCL_MAX_CTAS"), str(blocks))
    # NCCL rounds these up to a power of two, and ranks that share a GPU would then wait for SMs that peers hold.
    channels = 1 << (blocks.bit_length() - 1)
    variables |= dict.fromkeys(("NCCL_MIN_P2P_NCHANNELS", "NCCL_MAX_P2P_NCHANNELS"), str(channels))
    if channels != blocks:
        variables["NCCL_CGA_CLUSTER_SIZE"] = "0"  # Clusters of blocks cannot fill every SM.
    return variables


def race(ranks: int, plan: Plan) -> list[Step]:
    """NCCL reads its block counts once in a process, so each choice is a run of its own."""
    left_out = ["^alltoallv/[^/]*/bfloat16/"]  # Both sides move bytes, whatever the type.
    if plan.machine.shares_gpu:
        # NCCL has no symmetric kernel for these, and windows change nothing within one GPU.
        left_out.append("^(reduce|alltoallv)/nccl_baseline.symmetric/")
    sizes = f"--sizes 1K,256K,{min(128 * MIB, plan.largest)}" if plan.smoke else f"-b 8 -e {plan.largest}"
    flags = (
        f"{our_flags(plan, ranks, 'reduce', 'alltoallv', 'nccl_baseline')} --algo nccl_baseline.* {sizes} -G 0,1 "
        f"-d float,bfloat16 --placement both --spread 0,1,hot-pair --interleave-rivals {MEDIANS} "
        f"--benchmark_filter=-{'|'.join(left_out)}"
    ).split()
    limit = ["--limit"] * plan.machine.shares_gpu
    unmixed = {"NCCL_GRAPH_MIXING_SUPPORT": "0"}  # Mixing adds ordering work to every graph.
    ours = unmixed | nccl_block_variables(plan.nccl_blocks or plan.machine.blocks(ranks))
    name, detailed = f"nccl_{ranks}_ranks", f"/ranks:{RANKS}/.*graph/"
    if plan.smoke:  # It has a ninth of the cases, and a fourteenth of their traffic.
        return [Step(f"{name}_our_blocks", flags + limit, ours, detailed, stands_for=2, growth=12)]
    return [
        Step(f"{name}_own_blocks", flags + limit, unmixed, detailed),
        Step(f"{name}_our_blocks", flags, ours, detailed),
    ]


def few_blocks(plan: Plan) -> list[Step]:
    flags = (
        f"{our_flags(plan, RANKS)} --set blocks=4 --sizes {min(COPY_SIZE, plan.largest)} -d float,bfloat16 "
        f"--placement both -G 1 --benchmark_enable_random_interleaving=true {MEDIANS}"
    )
    return [Step("few_blocks", flags.split() + ["--limit"] * plan.machine.shares_gpu)]


def types(plan: Plan) -> list[Step]:
    size = min(TYPES_SIZE, plan.largest)
    odd = size + ODD_SIZE - TYPES_SIZE
    flags = (
        f"{our_flags(plan, RANKS)} -d {'float,int8' if plan.smoke else 'all'} --placement both -G 1 "
        f"--benchmark_enable_random_interleaving=true {MEDIANS}"
    )
    growth = 6 if plan.smoke else 1
    every_op = f"-o all --sizes {size},{odd} --benchmark_filter=/sum/|/bytes:{size}/"
    return [
        Step("types", f"{flags} {every_op}".split(), growth=growth),
        Step("types_offset", f"{flags} --sizes {size} --offset 1".split(), growth=growth),
    ]


def memory(plan: Plan) -> list[Step]:
    """Plain buffers are staged, which takes the most."""
    sizes = ",".join(str(min(size, plan.largest)) for size in MEMORY_SIZES)
    flags = f"--footprint --memory symmetric,plain --sizes {sizes} --min-time 0"
    return [
        Step(f"memory_{ranks}_ranks", f"{our_flags(plan, ranks, 'reduce', 'alltoallv')} {flags}".split())
        for ranks in MEMORY_RANKS
    ]


@dataclass
class Part:
    summary: str
    steps: Callable[[Plan], list[Step]] | None = None  # The others run a program of their own.
    needs_gpu: bool = True


def race_part(ranks: int) -> Part:
    return Part(f"allreduce, reduce and alltoallv against NCCL, on {ranks} ranks", partial(race, ranks))


PARTS = {
    f"nccl-{RANKS}": race_part(RANKS),
    "few-blocks": Part("a large allreduce with 4 blocks per rank", few_blocks),
    "types": Part("every type and op, an odd count and an odd offset", types),
    "memory": Part("device memory beyond the buffers", memory),
    "perf": Part("the wall time of all_reduce_perf over every type and op"),
    **{f"nccl-{ranks}": race_part(ranks) for ranks in RACE_RANKS[1:]},
    "team": Part("team_reductions.sh"),
    "cpu": Part("against_mpi.sh", needs_gpu=False),
}

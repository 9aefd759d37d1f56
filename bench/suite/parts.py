"""The suite's parts, most important first, and the runs of `collrun` that each is made of."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial

from machine import RANKS, Machine
from saved_runs import GIB, KIB, MIB

REPETITIONS = 5
RACE_RANKS = (8, 2, 4, 3)
# 15 bytes more make an odd count of elements of every width.
TYPES_SIZE, ODD_SIZE = 64 * MIB, 64 * MIB + 15
COPY_SIZE = 256 * MIB
PLUGINS = ("reduce", "alltoallv", "allgather", "reducescatter")  # Beside the allreduces.
# NCCL also runs alone with these many blocks, up to a size well past that at which an SM's bandwidth bounds it.
FEW_BLOCKS, FEW_BLOCKS_LARGEST = (4, 8), 4 * MIB
# What surrounds a timed call, by the end of its runs' names.
MODE_FLAGS = {"": "", "_between": "--between kernel", "_cold": "--cold"}
MODE_SIZES = tuple(sorted([128 * KIB, *(4**power for power in range(2, 15))]))  # Of the last two.
TEAM_TYPES = ("int8", "half", "bfloat16", "int32", "float", "double")
TEAM_SIZES = (8, 256, 1024, 1031, 2048, 4096, 16391, 65536, 256 * KIB, 512 * KIB, MIB, MIB + 7, 16 * MIB, 64 * MIB)
NVSHMEM_RANKS = 4
NORM_RANKS, NORM_HIDDEN, NORM_TOKENS = (RANKS, 2, 4), (4096, 8192), (1, 2, 4, 8, 16, 32, 64, 128, 256, 1024, 4096)
MEMORY_RANKS = (8, 2)
MEMORY_SIZES = (1024, MIB, GIB)
PERF_FLAGS = "--plugin ar_lsa --algo auto --share-gpu -g 8 -b 8 -e 8M -f 4 -d all -o all"
NVSHMEM_FLAGS = "--plugin nvshmem_baseline --algo nvshmem_baseline.* --set nvshmem_baseline.blocks=1,4,16,32"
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


def race_name(ranks: int, blocks: str | int, mode: str) -> str:
    return f"nccl_{ranks}_ranks_{blocks}_blocks{mode}"


def race(ranks: int, mode: str, plan: Plan) -> list[Step]:
    """NCCL reads its block counts once in a process, so each choice is a run of its own."""
    left_out = ["^(alltoallv?|allgather)/[^/]*/bfloat16/", "^alltoall/.*/in/"]  # Copies move bytes, whatever the type.
    if plan.machine.shares_gpu:
        # NCCL has no symmetric kernel for these, and windows change nothing within one GPU.
        left_out.append("^(reduce|alltoallv)/nccl_baseline.symmetric/")
    shapes = f"-G 1 {MODE_FLAGS[mode]}" if mode else "-G 0,1 -d float,bfloat16 --spread 0,1,hot-pair"

    def flags(largest: int, more: str = "") -> list[str]:
        sizes = f"-b 8 -e {largest}"
        if plan.smoke:
            sizes = f"--sizes 1K,256K,{min(128 * MIB, largest)}"
        elif mode:
            sizes = "--sizes " + ",".join(str(size) for size in MODE_SIZES if size <= max(largest, MODE_SIZES[0]))
        return (
            f"{our_flags(plan, ranks, *PLUGINS, 'nccl_baseline')} --algo nccl_baseline.* {sizes} {shapes} "
            f"--placement both --interleave-rivals {MEDIANS} --benchmark_filter=-{'|'.join(left_out)}{more}"
        ).split()

    def step(blocks: str | int, count: int | None, words: list[str]) -> Step:
        variables = {"NCCL_GRAPH_MIXING_SUPPORT": "0"}  # Mixing adds ordering work to every graph.
        variables |= nccl_block_variables(count) if count else {}
        detailed = f"/ranks:{RANKS}/.*graph/" if blocks in ("own", "our") else "^$"
        return Step(race_name(ranks, blocks, mode), words, variables, detailed)

    limit = ["--limit"] * (plan.machine.shares_gpu and not mode)
    our_count = plan.nccl_blocks or plan.machine.blocks(ranks)
    if plan.smoke:  # Back to back it has a ninth of the cases, and a fourteenth of their traffic.
        return [replace(step("our", our_count, flags(plan.largest) + limit), stands_for=3, growth=4 if mode else 12)]
    nccl_alone = flags(min(plan.largest, FEW_BLOCKS_LARGEST), r"|[.]auto/")
    return [
        step("own", None, flags(plan.largest) + limit),
        step("our", our_count, flags(plan.largest)),
        *(step(count, count, nccl_alone) for count in FEW_BLOCKS),
    ]


def races_in(mode: str, plan: Plan) -> list[Step]:
    return [step for ranks in RACE_RANKS for step in race(ranks, mode, plan)]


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
        Step(f"memory_{ranks}_ranks", f"{our_flags(plan, ranks, *PLUGINS)} {flags}".split()) for ranks in MEMORY_RANKS
    ]


def team(plan: Plan) -> list[Step]:
    sizes = ",".join(str(size) for size in TEAM_SIZES if size <= plan.largest)
    flags = (
        f"{our_flags(plan, RANKS, 'shmem_reduce')} -d {'float' if plan.smoke else ','.join(TEAM_TYPES)} "
        f"--sizes {sizes} -G 1 --interleave-rivals {MEDIANS}"
    )
    return [Step("team", flags.split(), growth=len(TEAM_TYPES) if plan.smoke else 1)]


def nvshmem(plan: Plan) -> list[Step]:
    sizes = ",".join(str(size) for size in TEAM_SIZES if size <= plan.largest)
    flags = (
        f"--device cuda --processes {NVSHMEM_RANKS} {'--mps' * plan.machine.shares_gpu} --plugin shmem_reduce "
        f"--algo auto {NVSHMEM_FLAGS} --sizes {sizes} -G 1 --interleave-rivals {MEDIANS}"
    )
    return [Step("nvshmem", flags.split())]


def norm_name(ranks: int, blocks: str | int) -> str:
    return f"norm_{ranks}_ranks" + f"_nccl_{blocks}_blocks" * bool(blocks)


def norm(plan: Plan) -> list[Step]:
    """NCCL races on 8 ranks only: with its own block count, with ours, and alone with few."""

    def shapes(largest: int) -> str:
        tokens = [count for count in NORM_TOKENS if count == 1 or 2 * max(NORM_HIDDEN) * count <= largest]
        return (
            f"-d bfloat16 --hidden {','.join(map(str, NORM_HIDDEN))} --tokens {','.join(map(str, tokens))} -G 1 "
            f"--interleave-rivals {MEDIANS}"
        )

    rivals = f"{our_flags(plan, RANKS, 'ar_rmsnorm', 'nccl_baseline')} --algo nccl_baseline.*"
    against_nccl = (
        f"{rivals} {shapes(plan.largest)} --with residual=full,sharded --benchmark_filter=-^allreduce/nccl".split()
    )
    nccl_alone = (
        f"{rivals} {shapes(min(plan.largest, FEW_BLOCKS_LARGEST))} --benchmark_filter=^allreduce_rmsnorm/nccl".split()
    )
    unmixed = {"NCCL_GRAPH_MIXING_SUPPORT": "0"}
    our_blocks = nccl_block_variables(plan.nccl_blocks or plan.machine.blocks(RANKS))
    against_unfused = f"--algo unfused --collective allreduce_rmsnorm {shapes(plan.largest)}"
    return [
        Step(norm_name(RANKS, "own"), against_nccl, unmixed),
        Step(norm_name(RANKS, "our"), against_nccl, unmixed | our_blocks),
        *(Step(norm_name(RANKS, count), nccl_alone, unmixed | nccl_block_variables(count)) for count in FEW_BLOCKS),
        *(
            Step(norm_name(ranks, ""), f"{our_flags(plan, ranks, 'ar_rmsnorm')} {against_unfused}".split())
            for ranks in NORM_RANKS[1:]
        ),
    ]


@dataclass
class Part:
    summary: str
    steps: Callable[[Plan], list[Step]] | None = None  # The others run a program of their own.
    needs_gpu: bool = True
    optional_plugin: str = ""


def race_part(ranks: int) -> Part:
    return Part(f"every collective against NCCL, back to back, on {ranks} ranks", partial(race, ranks, ""))


PARTS = {
    f"nccl-{RANKS}": race_part(RANKS),
    "between": Part("the races with a kernel between the calls", partial(races_in, "_between")),
    "types": Part("every type and op, an odd count and an odd offset", types),
    "memory": Part("device memory beyond the buffers", memory),
    "perf": Part("the wall time of all_reduce_perf over every type and op"),
    **{f"nccl-{ranks}": race_part(ranks) for ranks in RACE_RANKS[1:]},
    "cold": Part("the races on buffers that are not in the cache", partial(races_in, "_cold")),
    "team": Part("the team allreduce against ar_lsa", team),
    "norm": Part("the fused norm against NCCL and a norm, and against our own allreduce", norm),
    "nvshmem": Part("the team allreduce against NVSHMEM's", nvshmem, optional_plugin="nvshmem_baseline"),
    "team-table": Part("team_reductions.sh"),
    "cpu": Part("against_mpi.sh", needs_gpu=False),
}

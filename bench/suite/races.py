"""One machine's saved results, and what they say of each call that raced NCCL."""

from dataclasses import dataclass
from pathlib import Path

from parts import FEW_BLOCKS, FEW_BLOCKS_LARGEST, REPETITIONS, race_name
from saved_runs import Call, Median, Run, read_run

SYMMETRIC, DEFAULT = "nccl_baseline.symmetric", "nccl_baseline.default"
WITH_SYMMETRIC_KERNELS = ("allreduce", "allgather", "reducescatter")


@dataclass
class Race:
    """Microseconds. NCCL has its fastest run, and we have our slower one."""

    ours: float
    default: float
    symmetric: float | None
    copy: float | None

    @property
    def nccl(self) -> float:
        return min(self.default, self.symmetric or self.default)

    @property
    def speed_up(self) -> float:
        return self.nccl / self.ours

    @property
    def percent_of_copy(self) -> float | None:
        return None if self.copy is None else 100 * self.copy / self.ours


class Results:
    def __init__(self, folder: Path, machine: str) -> None:
        self.machine = machine
        paths = sorted(path for path in folder.glob("*.json") if path.name.startswith(f"{machine}_"))
        self.runs: dict[str, Run] = {path.stem.removeprefix(f"{machine}_"): read_run(path) for path in paths}
        self.shares_gpu = not any(run.context.get("ranks_per_device") == "1" for run in self.runs.values())

    def rivals(self, run: str, call: Call, repetitions: int = REPETITIONS) -> dict[str, Median]:
        found = self.runs[run].medians.get(call, {}) if run in self.runs else {}
        return {algorithm: median for algorithm, median in found.items() if median.repetitions >= repetitions}

    def ours(self, run: str, call: Call, repetitions: int = REPETITIONS) -> Median | None:
        """The median of our `auto`: ar_multimem's, where the machine has multicast."""
        rivals = self.rivals(run, call, repetitions)
        names = ("ar_multimem.auto", "ar_lsa.auto", f"{call.collective}.auto", "alltoallv.auto")
        return next((rivals[name] for name in names if name in rivals), None)

    def race(self, call: Call, mode: str = "") -> Race | None:
        """None unless every run holds every time of the call."""
        ours, default, symmetric = [], [], []
        copy = None
        choices: list[str | int] = ["own", "our", *(FEW_BLOCKS if call.size <= FEW_BLOCKS_LARGEST else ())]
        for blocks in choices:
            run = race_name(call.ranks, blocks, mode)
            rivals = self.rivals(run, call)
            if DEFAULT not in rivals or (call.collective in WITH_SYMMETRIC_KERNELS and SYMMETRIC not in rivals):
                return None
            default.append(rivals[DEFAULT].microseconds)
            if SYMMETRIC in rivals:
                symmetric.append(rivals[SYMMETRIC].microseconds)
            if blocks in FEW_BLOCKS:
                continue
            if (mine := self.ours(run, call)) is None:
                return None
            ours.append(mine.microseconds)
            if copy is None and "percent_of_limit" in mine.counters:
                copy = mine.microseconds * mine.counters["percent_of_limit"] / 100
        return Race(max(ours), min(default), min(symmetric, default=None), copy)

    def failures(self) -> list[str]:
        return [name for run in self.runs.values() for name in run.failures]

"""A target is a bound on a set of points, and its figure is that of the worst."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum

from races import Results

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
        if self.unit in (OF_COPY, MICROSECONDS) and not results.shares_gpu:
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
        digits = 2 if self.unit.startswith("x") or self.unit == MICROSECONDS else 1
        while digits < 5 and value != self.bound == round(value, digits):
            digits += 1
        return f"{value:.{digits}f}{self.unit.split(' of ')[0].removesuffix(' NCCL').removesuffix(' NVSHMEM')}"


TIMES_NCCL, OF_COPY, OF_FLOAT_SUM, MICROSECONDS = "x NCCL", "% of the copy", "% of float sum", " us"

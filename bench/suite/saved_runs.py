"""Reads and writes the suite's Google Benchmark JSON."""

import json
import math
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

KIB = 1024
MIB = 1024 * KIB
GIB = 1024 * MIB

CASE_NAME = re.compile(
    r"(?P<collective>\w+)/(?P<algorithm>[^/]+)/(?P<type>\w+)/(?P<op>\w+)/(?P<placement>out|in)/ranks:(?P<ranks>\d+)"
    r"(?P<keys>(/[^/:]+:[^/]+)*?)(?P<graph>/graph)?/bytes:(?P<size>\d+)/manual_time(_median)?"
)
KEPT_COUNTERS = ("percent_of_limit", "scratch_bytes", "device_bytes")


class SuiteError(Exception):
    """Its text names the cause and the cure."""


def size_text(size: int) -> str:
    for unit, name in ((GIB, "GiB"), (MIB, "MiB"), (KIB, "KiB")):
        if size >= unit:
            return f"{size // unit} {name}" + (f" + {size % unit} B" if size % unit else "")
    return f"{size} B"


class Call(NamedTuple):
    """What rivals have in common. `keys` is the name's KEY:VALUE part, without the root."""

    collective: str
    ranks: int
    size: int
    type: str = "float"
    op: str = "sum"
    placement: str = "out"
    keys: str = ""
    graph: bool = True

    def __str__(self) -> str:
        words = [self.collective, self.keys.replace(":", " ").replace("/", ", ")]
        words.append(self.type if self.op in ("sum", "none") else f"{self.type} {self.op}")
        words += ["in place" * (self.placement == "in"), f"{self.ranks} ranks", "stream" * (not self.graph)]
        return ", ".join(word for word in [*words, size_text(self.size)] if word)


@dataclass
class Median:
    microseconds: float
    repetitions: int
    counters: dict[str, float]


@dataclass
class Run:
    context: dict[str, Any]
    medians: dict[Call, dict[str, Median]] = field(default_factory=dict)
    others: dict[str, Median] = field(default_factory=dict)  # The rows that are no collrun cases.
    failures: list[str] = field(default_factory=list)


def read_json(path: Path) -> dict[str, Any]:
    try:
        file = json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError) as error:
        raise SuiteError(f"cannot read {path}: {error}. Run its part again.") from error
    if not (isinstance(file, dict) and isinstance(file.get("context"), dict) and "benchmarks" in file):
        raise SuiteError(f"{path} is not Google Benchmark JSON. Run its part again.")
    return file


def add_row(run: Run, row: dict[str, Any]) -> None:
    if row.get("error_occurred"):
        run.failures.append(row["name"])
        return
    is_aggregate = row["run_type"] == "aggregate"
    if is_aggregate and row["aggregate_name"] != "median":
        return
    microseconds = row["real_time"] * {"ns": 1e-3, "us": 1, "ms": 1e3, "s": 1e6}[row["time_unit"]]
    if not 0 < microseconds < math.inf:
        raise ValueError(f"{row['name']} has the time {microseconds}")
    counters = {name: float(row[name]) for name in KEPT_COUNTERS if name in row}
    median = Median(microseconds, int(row["iterations"]) if is_aggregate else 1, counters)
    name = CASE_NAME.fullmatch(row["name"])
    if name is None:
        run.others[row["name"]] = median
        return
    keys = "/".join(key for key in name["keys"].split("/") if key not in ("", "root:0"))
    shape = name["type"], name["op"], name["placement"], keys, bool(name["graph"])
    call = Call(name["collective"], int(name["ranks"]), int(name["size"]), *shape)
    run.medians.setdefault(call, {})[name["algorithm"]] = median


def read_run(path: Path) -> Run:
    file = read_json(path)
    run = Run(file["context"])
    try:
        for row in file["benchmarks"]:
            add_row(run, row)
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise SuiteError(f"{path} has a malformed row ({error!r}). Run its part again.") from error
    return run


def compact_row(row: dict[str, Any], in_detail: bool) -> dict[str, Any] | None:
    """Without what the name implies, and to five digits. Only a row in detail keeps its label, mean and deviation."""
    if row.get("error_occurred") or row["run_type"] != "aggregate":
        return row
    if row["aggregate_name"] not in (("mean", "median", "stddev") if in_detail else ("median",)):
        return None
    keys = ["name", "run_type", "aggregate_name", "iterations", "real_time", "cpu_time", "time_unit"]
    keys += ["repetitions"] * in_detail
    if row["aggregate_name"] == "median":
        keys += [*KEPT_COUNTERS, *["busbw_GBps", "label"] * in_detail]
    compact = {key: row[key] for key in keys if key in row}
    for key in compact.keys() & {"real_time", "cpu_time", "percent_of_limit", "busbw_GBps"}:
        compact[key] = float(f"{compact[key]:.5g}")
    return compact


def write_compact(file: dict[str, Any], path: Path, detailed: str = "") -> None:
    """One row a line. The cases whose names match `detailed` are kept in detail."""
    rows = [compact_row(row, re.search(detailed, row["name"]) is not None) for row in file["benchmarks"]]
    lines = ",\n".join(json.dumps(row, separators=(",", ":")) for row in rows if row is not None)
    rest = "".join(f'"{key}": {json.dumps(value)},\n' for key, value in file.items() if key != "benchmarks")
    partial = path.with_suffix(".partial")
    partial.write_text(f'{{{rest}"benchmarks": [\n{lines}\n]}}\n', encoding="utf-8")
    partial.replace(path)

"""Result files as plain records, which `pandas.DataFrame` takes."""

from __future__ import annotations

import json
import os
import statistics
from pathlib import Path
from typing import Any

MICROSECONDS = {"ns": 1e-3, "us": 1, "ms": 1e3, "s": 1e6}
# What a name leaves out, it has at these defaults.
USUAL_KEYS = {"root": None, "memory": "symmetric", "offset": "0", "hidden": None, "with": None}
OTHER_KEYS = ("scalar", "layout", "spread", "matrix", "group")
NUMBERS = ("ranks", "root", "hidden", "group")
FIGURES = ("bytes", "algbw_GBps", "busbw_GBps", "percent_of_limit", "p50_us", "p99_us")


def _parts_of(name: str) -> dict[str, Any]:
    collective, full_name, type_name, op, placement, *rest, size = name.split("/")
    plugin, algorithm = full_name.split(".")
    record: dict[str, Any] = {
        "name": name,
        "plugin": plugin,
        "algorithm": algorithm,
        "collective": collective,
        "type": type_name,
        "op": op,
    }
    record |= {"placement": placement, "launch": "graph" if "graph" in rest else "stream", **USUAL_KEYS}
    options = []
    for key, _, value in (part.partition(":") for part in rest if part != "graph"):
        if key in NUMBERS or key in USUAL_KEYS or key in OTHER_KEYS:
            record[key] = int(value) if key in NUMBERS else value
        else:
            options.append(f"{key.removeprefix('option.')}={value}")
    return record | {"options": " ".join(options), "size": int(size.removeprefix("bytes:"))}


def _record_of(name: str, rows: list[dict[str, Any]]) -> dict[str, Any]:
    error = next(
        (row.get("error_message", "") or "the file gives no reason" for row in rows if row.get("error_occurred")), ""
    )
    timed = [] if error else [row for row in rows if "real_time" in row]
    repetitions = [row for row in timed if not row.get("aggregate_name")]
    # With --benchmark_report_aggregates_only a file has nothing else.
    timed = repetitions or [row for row in timed if row["aggregate_name"] == "median"]
    record = _parts_of(name)
    record["status"] = "error" if error else "timed" if timed else "untimed"
    record |= {"label": "" if error else rows[0].get("label", ""), "error": error}
    record["repetitions"] = len(repetitions) or (timed[0]["repetitions"] if timed else 0)
    record["time_us"] = (
        statistics.median(row["real_time"] * MICROSECONDS[row["time_unit"]] for row in timed) if timed else None
    )
    return record | {
        key: statistics.median(row[key] for row in timed) if timed and key in timed[0] else None for key in FIGURES
    }


def load_results(path: str | os.PathLike[str]) -> list[dict[str, Any]]:
    """A record for each case of a file from --benchmark_out. Figures are medians, and None where a case has none."""
    try:
        file = json.loads(Path(path).read_bytes())
        if (version := str(file["context"]["collrun_format"])) != "1":
            raise ValueError(f"it has format {version[:20]!r}, and this collrun reads format 1")
        rows: dict[str, list[dict[str, Any]]] = {}
        for row in file["benchmarks"] + file.get("untimed", []):
            rows.setdefault(row["name"].rsplit("/manual_time", 1)[0], []).append(row)
        return [_record_of(name, of_case) for name, of_case in rows.items()]
    except (KeyError, TypeError, ValueError, AttributeError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error)
        raise ValueError(f"{path} is no whole result file from collrun --benchmark_out: {cause}.") from error

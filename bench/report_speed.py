"""usage: report_speed.py

Times `collrun report` on 10,000 made-up rows, spread in several ways, and then the page in Chromium. It exits with 8
if writing a page takes 2 s. The variable COLLRUN names the program.
"""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path.append(str(ROOT / "tests/results"))
from browser import Browser  # noqa: E402
from result_files import STORED, case, failure  # noqa: E402

ROWS = 10_000
TARGET_SECONDS = 2
SHAPES: dict[str, Callable[[int], str]] = {
    "sweeps": lambda row: case(8 << row % 25, f"mine.a{row // 25 % 10}", f"/offset:{row // 250}"),
    "sizes": lambda row: case(row + 1),
    "algorithms": lambda row: case(keys=f"/blocks:{row}"),
    "calls": lambda row: case(keys=f"/offset:{row}"),
    "scattered": lambda row: case(row + 1, keys=f"/blocks:{row}"),
    "failures": lambda row: case(row + 1),
}


def write_run(path: Path, shape: str) -> None:
    """Each row has every key of a real one."""
    file = json.loads(STORED.read_text())
    real, noise = file["benchmarks"][0], random.Random(1)
    file["benchmarks"] = [
        real
        | {"name": f"{name}/manual_time", "run_name": f"{name}/manual_time", "real_time": noise.uniform(1, 100)}
        | (failure(name)[0] if shape == "failures" else {})
        for name in map(SHAPES[shape], range(ROWS))
    ]
    path.write_text(json.dumps(file, indent=1))


def seconds_for(action: Callable[[], object]) -> float:
    start = time.monotonic()
    action()
    return time.monotonic() - start


def main() -> None:
    collrun = os.environ.get("COLLRUN", ROOT / "build/bin/collrun")
    slowest = 0.0
    print(f"{'10,000 rows as':<16}write s   open s  hover s")
    with tempfile.TemporaryDirectory() as folder, closing(Browser()) as browser:
        run, page = Path(folder, "run.json"), Path(folder, "report.html")
        for shape in SHAPES:
            write_run(run, shape)
            writing = seconds_for(partial(subprocess.check_call, [collrun, "report", run, "-o", page]))
            opening = seconds_for(partial(browser.open, page))
            hovering = seconds_for(partial(browser.mouse, "#latency"))
            if browser.problems():
                sys.exit(f"The page has errors: {browser.problems()}")
            print(f"{shape:<16}{writing:7.2f}{opening:9.2f}{hovering:9.2f}")
            slowest = max(slowest, writing)
    sys.exit(0 if slowest < TARGET_SECONDS else 8)


if __name__ == "__main__":
    main()

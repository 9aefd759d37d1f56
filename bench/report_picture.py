"""usage: report_picture.py PICTURE.png RUN.json... [--call NAME]

Draws the README's picture: the top of the runs' report, down to its charts. It needs Chromium.
"""

import argparse
import base64
import os
import subprocess
import sys
import tempfile
from contextlib import closing
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path.append(str(ROOT / "tests/results"))
from browser import Browser  # noqa: E402

WIDTH = 1100


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__.removeprefix("usage: "))
    parser.add_argument("picture", type=Path)
    parser.add_argument("runs", nargs="+")
    parser.add_argument("--call", default="allreduce/float/sum/out/ranks:8/graph", help="as the page's address has it")
    arguments = parser.parse_args()
    collrun = os.environ.get("COLLRUN", ROOT / "build/bin/collrun")
    with tempfile.TemporaryDirectory() as folder, closing(Browser()) as browser:
        page = Path(folder, "report.html")
        subprocess.run([collrun, "report", *arguments.runs, "-o", page], check=True)
        browser.open(page, WIDTH)
        browser.call("Page.navigate", url=f"{page.as_uri()}#{arguments.call}")
        browser.call("Emulation.setScrollbarsHidden", hidden=True)
        browser.evaluate("dispatchEvent(new Event('resize'))")
        browser.settle()
        height = browser.each("#charts", "one.getBoundingClientRect().bottom + 10")[0]
        clip = {"x": 0, "y": 0, "width": WIDTH, "height": height, "scale": 1}
        picture = browser.call("Page.captureScreenshot", clip=clip, captureBeyondViewport=True)
        arguments.picture.write_bytes(base64.b64decode(picture["data"]))


if __name__ == "__main__":
    main()

"""A test case that runs collrun's programs on the plugin `unruly`, and reads what they saved."""

import contextlib
import json
import os
import shlex
import signal
import subprocess
import tempfile
import time
import unittest
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

BUILD = Path(os.environ["COLLRUN_BUILD_DIR"])
COLLRUN = str(BUILD / "bin/collrun")
PERF = str(BUILD / "bin/all_reduce_perf")
UNRULY = str(BUILD / "tests/plugins/libunruly.so")
FAKE_MPS = Path(__file__).resolve().parent / "fake_mps"
PROGRAMS = ("run", "check", "perf")


def command(program: str, fault: str = "none", *more: str, plugin: str = UNRULY, out: str = "out.json") -> list[str]:
    """Something that goes well, and then something in which the plugin has `fault`."""
    values = ",".join(dict.fromkeys(["none", fault])) if program in ("check", "tune") else fault
    own = {
        "run": [COLLRUN, "--sizes", "8,4K", "--min-time", "0", "--benchmark_out", out],
        "check": [COLLRUN, "check", "--trial", "sizes", "--sizes", "8,4K", "--json", out],
        "tune": [COLLRUN, "tune", "--sizes", "8,4K", "--output", out],
        "perf": [PERF, "-b", "16", "-e", "4K", "-f", "256", "-n", "2", "-w", "0", "-J", out],
    }
    return [*own[program], "--device", "cpu", "--plugin", plugin, "--set", f"fault={values}", *more]


def two_ranks(program: str) -> list[str]:
    return ["-g" if program == "perf" else "--ranks", "2"]


@dataclass
class Finished:
    command: Sequence[str]
    status: int
    out: str
    err: str

    def __str__(self) -> str:
        return f"\n{shlex.join(self.command)}\nstatus {self.status}\nstdout:\n{self.out[:3000]}\nstderr:\n{self.err}"


class Running(unittest.TestCase):
    deadline_seconds = 120

    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory(prefix="collrun-test-")
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def start(self, words: Sequence[str]) -> None:
        """In a session of its own, whose processes are killed if the test leaves them."""
        (self.folder / "out.json").unlink(missing_ok=True)
        self.words = words
        with open(self.folder / "stdout", "w") as out, open(self.folder / "stderr", "w") as err:
            self.process = subprocess.Popen(
                words, cwd=self.folder, stdin=subprocess.DEVNULL, stdout=out, stderr=err, start_new_session=True
            )
        self.addCleanup(end_if_alive, self.process)

    def finish(self) -> Finished:
        with contextlib.suppress(subprocess.TimeoutExpired):
            self.process.wait(self.deadline_seconds)
        end_if_alive(self.process)
        return Finished(self.words, self.process.returncode, self.read("stdout"), self.read("stderr"))

    def execute(self, words: Sequence[str]) -> Finished:
        self.start(words)
        return self.finish()

    def shell(self, script: str, words: Sequence[str]) -> Finished:
        """`script` has the command as "$@". A pipeline fails if any part of it does."""
        return self.execute(["bash", "-o", "pipefail", "-c", script, "bash", *words])

    def read(self, name: str) -> str:
        return (self.folder / name).read_text(errors="replace")

    def wait_until(self, is_done: Callable[[], bool]) -> None:
        deadline = time.monotonic() + self.deadline_seconds
        while not is_done():
            if (time.monotonic() > deadline or self.process.poll() is not None) and not is_done():
                self.fail(f"it never came to that: {self.finish()}")
            time.sleep(0.02)

    def wait_for_message(self, text: str) -> None:
        self.wait_until(lambda: text in self.read("stderr"))

    def saved(self, name: str = "out.json") -> Any:
        return json.loads(self.read(name))

    def saved_statuses(self, program: str, name: str = "out.json") -> list[str]:
        """In order, "passed" or something else for each case, trial or row."""
        file = self.saved(name)
        if program == "run":
            return ["failed" if "error_message" in row else "passed" for row in file["benchmarks"]]
        if program == "check":
            return [trial["status"] for trial in file["trials"]]
        return ["failed" if row["out_of_place"]["nwrong"] else "passed" for row in file["results"]]

    def assert_ends(self, finished: Finished, status: int, *phrases: str) -> None:
        self.assertEqual(finished.status, status, finished)
        for phrase in phrases:
            self.assertTrue(phrase in finished.err, f"{phrase!r} is missing: {finished}")

    def assert_kept_the_first_result(self, program: str, finished: Finished) -> None:
        self.assertTrue((self.folder / "out.json").exists(), finished)
        statuses = self.saved_statuses(program)
        self.assertEqual(statuses[:1], ["passed"], finished)
        self.assertNotIn("passed", statuses[1:], finished)


def end_if_alive(process: "subprocess.Popen[bytes]") -> None:
    for request in signal.SIGTERM, signal.SIGKILL:
        if process.poll() is None:
            os.killpg(process.pid, request)
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(10)

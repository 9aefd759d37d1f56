"""The manual's recipe for a CPU plugin under ThreadSanitizer, on the C++ starter."""

import os
import re
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]


class ThreadSanitizerRecipe(unittest.TestCase):
    def follow(self, order: str) -> subprocess.CompletedProcess[str]:
        """With that memory order in the starter's signal."""
        if os.environ["COLLRUN_SANITIZER"] != "thread":
            self.skipTest("needs the build of the preset tsan")
        section = (ROOT / "runner/docs/check.md").read_text().partition("## Under ThreadSanitizer")[2].split("\n## ")[0]
        _, *commands = re.findall(r"^    (.+)$", section, re.MULTILINE)
        source = (ROOT / "sdk/starters/c++/plugin.cpp").read_text()
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "plugin.cpp").write_text(
                source.replace("1, std::memory_order_release) + 1", f"1, {order}) + 1")
            )
            Path(folder, "sdk").symlink_to(ROOT / "sdk")
            Path(folder, "build-tsan").symlink_to(Path(os.environ["COLLRUN_RUNNER_BUILD_DIR"]).parent)
            script = " && ".join(commands) + " --trial-time 400 -T 200"
            return subprocess.run(script, shell=True, cwd=folder, capture_output=True, text=True)

    def test_it_passes_a_sound_plugin(self) -> None:
        finished = self.follow("std::memory_order_release")
        self.assertEqual(finished.returncode, 0, finished.stderr)
        self.assertIn("2 passed", finished.stdout)

    def test_it_finds_a_relaxed_flag(self) -> None:
        finished = self.follow("std::memory_order_relaxed")
        self.assertEqual(finished.returncode, 1, finished.stderr)
        self.assertRegex(finished.stderr, r"(?s)ThreadSanitizer: data race.*plugin\.cpp:\d+")

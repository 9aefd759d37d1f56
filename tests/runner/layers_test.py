"""The runner's layers: a folder includes only those before it, and each is a library of its own."""

import os
import re
import subprocess
import unittest
from pathlib import Path

RUNNER = Path(__file__).resolve().parents[2] / "runner"
LAYERS: list[str] = re.findall(r"set\(COLLRUN_LAYERS (.*)\)", (RUNNER / "layers.cmake").read_text())[0].split()
# The folders in these are libraries of their own, and none includes another.
DIVIDED = {"backends", "modes", "analysis"}


def part_of(path: str) -> tuple[str, ...]:
    folders = Path(path).parent.parts
    return folders[: 2 if folders[0] in DIVIDED else 1]


def may_include(source: str, header: str) -> bool:
    mine, other = part_of(source), part_of(header)
    if mine[0] == other[0]:
        return other in (mine, mine[:1])
    if other[0] == "backends" and len(other) > 1:
        return False
    return LAYERS.index(other[0]) <= LAYERS.index("results" if mine[0] == "analysis" else mine[0])


def sources() -> list[str]:
    return [
        str(path.relative_to(RUNNER)) for path in RUNNER.rglob("*") if path.suffix in {".hpp", ".cpp", ".cu", ".cuh"}
    ]


def library_of(part: tuple[str, ...]) -> Path:
    return Path(os.environ["COLLRUN_RUNNER_BUILD_DIR"], f"libcollrun_{'_'.join(part)}.a")


class Layers(unittest.TestCase):
    def test_no_include_goes_against_the_order(self) -> None:
        includes = [
            (source, header)
            for source in sources()
            for header in re.findall(r'^\s*#\s*include ["<](.+)[">]', (RUNNER / source).read_text(), re.M)
            if header.split("/")[0] in {*LAYERS, ".", ".."}
        ]
        self.assertGreater(len(includes), 100)
        self.assertEqual([pair for pair in includes if ".." in pair[1] or not may_include(*pair)], [])

    def test_the_order_rules_out_what_it_should(self) -> None:
        for source, header in [
            ("host/instance.cpp", "supervise/worker.hpp"),
            ("modes/run/run.cpp", "modes/tune/search.hpp"),
            ("backends/cpu/device.cpp", "backends/cuda/gate.hpp"),
            ("session/job.cpp", "backends/cuda/parts.hpp"),
            ("analysis/html/page.cpp", "ranks/world.hpp"),
        ]:
            self.assertFalse(may_include(source, header), (source, header))

    def test_each_folder_is_a_library(self) -> None:
        parts = {part_of(source) for source in sources() if not source.endswith("/entry.cpp")}
        missing = {part for part in parts if not library_of(part).exists()}
        self.assertEqual(missing, set())

    def test_the_host_leaves_the_process_to_its_caller(self) -> None:
        forbidden = re.compile(
            r" U (v?fork|posix_spawnp?|pthread_create|_*[eE]xit|(un)?setenv|putenv|\S*_M_start_thread)"
        )

        def calls_in(layer: str) -> list[str]:
            symbols = subprocess.check_output(["nm", "--undefined-only", library_of((layer,))], text=True)
            return [match[1] for match in forbidden.finditer(symbols)]

        self.assertEqual(calls_in("base") + calls_in("spec") + calls_in("host") + calls_in("peer_group"), [])
        self.assertEqual([name for name in calls_in("communicator") if "thread" not in name], [])
        self.assertIn("fork", calls_in("supervise"))

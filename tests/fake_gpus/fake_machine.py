"""A test case that runs collrun on the fake GPUs, and reads what the fake libraries logged."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Sequence
from pathlib import Path

from running import BUILD, FAKE_MPS, Finished, Running

ROOT = BUILD / "tests/fake_gpus"
ON_HOSTS = str(Path(__file__).parent.parent / "mpi/on_hosts.sh")
BUILT_NCCL = os.environ["COLLRUN_BUILT_NCCL"]
NCCL_VERSIONS = ("2.19.3", "2.27.7", "2.28.9", "2.29.7", "2.32.7")
MAIN_JOB = "collrun --plugin libar_multimem.so"
QUICK = "--sizes 4M --validate-only"

PAIRED_EVENTS = {
    "handle_opened": "handle_released",
    "bound": "unbound",
    "window": "window_dropped",
    "module_loaded": "module_unloaded",
}

Event = dict[str, str]


def version_code(version: str) -> int:
    major, minor, patch = map(int, version.split("."))
    return major * 10000 + minor * 100 + patch


class FakeMachine(Running):
    def run_on_fake(
        self, command: str, *, nccl: str = "none", status: int = 0, launcher: Sequence[str] = (), **settings: object
    ) -> Finished:
        """Each of `settings` is a variable FAKE_NAME. No rule of the libraries may be broken."""
        program, *words = command.split()
        log = self.folder / "log"
        log.write_text("")
        variables = [
            f"LD_LIBRARY_PATH={ROOT}/driver:{ROOT}/nccl/{nccl if nccl == 'none' else version_code(nccl)}",
            f"PATH={FAKE_MPS}:{os.environ['PATH']}",
            f"FAKE_LOG={log}",
            *(f"FAKE_{name.upper()}={value}" for name, value in settings.items()),
        ]
        output = [
            "-J" if program.endswith("_perf") else "--json" if "check" in words else "--benchmark_out",
            "out.json",
        ]
        finished = self.execute([*launcher, "env", *variables, str(ROOT / "bin" / program), *words, *output])
        self.lines = log.read_text().splitlines()
        self.assertEqual({line for line in self.lines if line.startswith("violation")}, set(), finished)
        self.assert_ends(finished, status)
        if status == 0:
            for made, freed in PAIRED_EVENTS.items():
                self.assertEqual(len(self.events(made)), len(self.events(freed)), made)
        return finished

    def events(self, kind: str) -> list[Event]:
        rows = (line.split() for line in self.lines)
        return [dict(word.split("=") for word in words[1:]) for words in rows if words[0] == kind]

    def values(self, kind: str, key: str) -> set[str]:
        return {event[key] for event in self.events(kind)}

    def launches(self, *name_parts: str) -> list[Event]:
        return [event for event in self.events("launch") if all(part in event["kernel"] for part in name_parts)]

    def labels(self) -> dict[str, str]:
        """By plugin.algorithm, for the cases that ran."""
        file = self.saved()
        return {
            row["name"].split("/")[1]: row["label"] for row in file["benchmarks"] + file["untimed"] if "label" in row
        }

    def reason_for(self, algorithm: str) -> str:
        return " ".join(skip["reason"] for skip in self.saved()["skipped"] if algorithm in skip["algorithms"])

    def assert_ran_in_hardware(self, gpus: str = "01234567") -> None:
        """Each GPU has launched the multimem kernel, with pointers to all of them and a multicast pointer."""
        launches = self.launches("MultimemAllreduce", "Hardware")
        self.assertEqual({launch["gpu"] for launch in launches}, set(gpus))
        self.assertEqual({launch[key] for launch in launches for key in ("send", "receive")}, {gpus + ",multicast"})
        self.assertEqual(self.launches("Emulated"), [])

    def open_mpi(self, processes: int, *more: str) -> list[str]:
        launcher = os.environ.get("COLLRUN_MPIEXEC", "")
        if not launcher or "Open" not in subprocess.check_output([launcher, "--version"], text=True):
            self.skipTest("needs Open MPI")
        quiet = ["--mca", "pml", "ob1", "--mca", "btl", "self,vader,tcp", "--mca", "mpi_yield_when_idle", "1"]
        return [
            launcher,
            "--allow-run-as-root",
            "--oversubscribe",
            "--bind-to",
            "none",
            *quiet,
            *more,
            "-np",
            str(processes),
        ]

    def on_two_hosts(self, *more: str) -> list[str]:
        """A launcher of four processes on each."""
        launcher = self.open_mpi(8, *more)
        if subprocess.run([ON_HOSTS, "1", "true"]).returncode == 77:
            self.skipTest("this machine cannot make network namespaces")
        return [ON_HOSTS, "4,4", *launcher]

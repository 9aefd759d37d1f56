"""The host's part of memory-order, of emulated multimem and of a hang's cause. The fake's twins log one store each."""

import json
import os
import shutil
from typing import Any
from unittest import mock

from fake_machine import ROOT, FakeMachine

STORE_TOGETHER, STORE_TO_MULTICAST, FILL_THE_LOG = 1, 2, 3
CALL = "-d float -o sum --sizes 4K -T 100 --trial-time 400"
TRACE = f"collrun check --plugin ar_lsa --algo vector --trial memory-order {CALL}"
MULTIMEM = f"collrun check --plugin ar_multimem --algo vector --ranks 2 {CALL}"


class Twins(FakeMachine):
    def setUp(self) -> None:
        super().setUp()
        toolkit = os.environ.get("CUDA_HOME", "/usr/local/cuda")
        if not shutil.which("cuobjdump", path=f"{os.environ['PATH']}:{toolkit}/bin"):
            self.skipTest("needs cuobjdump")

    def trial(self, name: str = "memory-order") -> Any:
        (row,) = [row for row in json.loads((self.folder / "out.json").read_text())["trials"] if row["trial"] == name]
        return row

    def test_each_rank_runs_twins_of_the_plugins_own_ptx(self) -> None:
        self.run_on_fake(f"{TRACE} --ranks 3")
        self.assertEqual(self.trial()["status"], "passed")
        self.assertEqual(self.values("twin", "gpu"), {"0", "1", "2"})
        self.assertTrue(any("TwoShot" in name for name in self.values("twin", "kernel")))

    def test_a_finding_names_both_accesses_and_a_held_warp_is_tried(self) -> None:
        for ranks in "--ranks 2", "--processes 2":
            with self.subTest(ranks):
                self.run_on_fake(f"{TRACE} {ranks}", status=7, twins=STORE_TOGETHER)
                access = r"  rank [01], block 0, thread 0 writes in call \d: st.global.* at .*pp:\d+.*\n"
                self.assertRegex(self.trial()["message"], rf"^unordered, at .*:\n({access}){{2}}")
                self.assertEqual(self.values("twin", "stalls"), {"false", "true"})

    def test_a_full_log_is_incomplete(self) -> None:
        self.run_on_fake(f"{TRACE} --ranks 2", twins=FILL_THE_LOG)
        self.assertEqual(self.trial()["status"], "incomplete")
        self.assertIn("the log was full", self.trial()["message"])

    def test_what_is_not_modelled_is_incomplete(self) -> None:
        self.run_on_fake(f"{TRACE} --ranks 2", node_type=3)
        self.assertEqual(self.trial()["status"], "incomplete")
        self.assertIn("no kernel, copy or memset", self.trial()["message"])

    def test_what_is_lacking_is_named(self) -> None:
        machines: dict[str, dict[str, Any]] = {
            "-gencode arch=compute_80,code=compute_80": {"ptx_target": 80},
            "a driver for CUDA 12.3": {"old_driver": 1},
            "no atomics on each other's memory": {"peer_atomics": 0},
        }
        for cause, settings in machines.items():
            with self.subTest(cause):
                self.run_on_fake(f"{TRACE} --ranks 2", status=5, **settings)
                self.assertEqual(self.trial()["status"], "not tested")
                self.assertIn(cause, self.trial()["message"])

    def test_a_plugin_without_ptx_is_not_tested(self) -> None:
        shutil.copy(ROOT / "more_plugins/libwithout_ptx.so", self.folder)
        self.run_on_fake("collrun check --plugin ./libwithout_ptx.so --trial memory-order --ranks 2 -T 100", status=5)
        self.assertRegex(self.trial()["message"], "has no PTX.*nvcc -lineinfo")

    def test_a_cuobjdump_that_cannot_read_the_plugin_is_quoted(self) -> None:
        program = self.folder / "cuobjdump"
        program.write_text("#!/bin/sh\necho 'fatal: Invalid ELF' >&2\nexit 1\n")
        program.chmod(0o755)
        with mock.patch.dict(os.environ, PATH=f"{self.folder}:{os.environ['PATH']}"):
            self.run_on_fake(f"{TRACE} --ranks 2", status=5)
        self.assertIn("(fatal: Invalid ELF). Put that of the CUDA which built it first", self.trial()["message"])

    def test_without_cuobjdump_its_wheel_is_named(self) -> None:
        with mock.patch.dict(os.environ, PATH=f"{self.folder}", CUDA_HOME=f"{self.folder}"):
            (self.folder / "env").symlink_to("/usr/bin/env")
            self.run_on_fake(f"{TRACE} --ranks 2", status=5)
        self.assertIn("nvidia-cuda-cuobjdump", self.trial()["message"])

    def test_a_failure_of_the_driver_on_one_rank_ends_all(self) -> None:
        self.run_on_fake(f"{TRACE} --ranks 2", status=1, failing="cuModuleLoadData@1")
        self.assertIn("loading a twin", self.trial()["message"])

    def test_without_multicast_the_hardware_kernel_runs_as_twins_and_says_so(self) -> None:
        self.run_on_fake(f"{MULTIMEM} --trial sizes,replay,late-rank,life-cycle", gpus=1, multicast=0)
        for name in "sizes", "replay", "late-rank", "life-cycle":
            self.assertEqual(self.trial(name)["status"], "passed")
            self.assertEqual(self.trial(name)["algorithm"], "allreduce/ar_multimem.vector/multimem:emulated")
        self.assertTrue(any("Hardware" in name for name in self.values("twin", "kernel")))
        self.assertEqual(self.values("twin", "logs"), {"false"})

    def test_with_multicast_nothing_is_emulated(self) -> None:
        self.run_on_fake(f"{MULTIMEM} --trial sizes")
        self.assertEqual(self.trial("sizes")["algorithm"], "allreduce/ar_multimem.vector")
        self.assertEqual(self.events("twin"), [])

    def test_an_ordinary_store_to_a_multicast_address_is_wrong(self) -> None:
        for multicast in 0, 1:
            with self.subTest(multicast=multicast):
                self.run_on_fake(
                    f"{MULTIMEM} --trial memory-order", status=7, multicast=multicast, twins=STORE_TO_MULTICAST
                )
                self.assertIn("ordinary access to a multicast address", self.trial()["message"])

    def test_a_hang_is_put_down_to_residency_only_if_the_grids_do_not_fit(self) -> None:
        for occupancy in 0, 1, 2:
            with self.subTest(occupancy=occupancy):
                self.run_on_fake(
                    "collrun check --plugin ar_lsa --algo vector --trial sizes --ranks 4 -d float -o sum"
                    " --sizes 8M -T 0.5",
                    status=4,
                    gpus=1,
                    stuck_plugin=1,
                    occupancy=occupancy,
                )
                # The ranks together have a block for every SM. From CUDA 12.3 on, a dependent launch doubles that.
                grids = 1 if self.saved()["context"]["cuda_runtime_version"] == "12.2" else 2
                self.assertEqual("for each rank would fit" in self.trial("sizes")["message"], occupancy < grids)

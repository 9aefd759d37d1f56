"""Python algorithms and libcollrun.so on the fake GPUs. Their sources are in python/."""

import sys
import unittest
from pathlib import Path

from fake_machine import ROOT, FakeMachine

SOURCES = Path(__file__).parent / "python"


@unittest.skipUnless((ROOT / "lib/libcollrun.so").exists(), "needs CUDA 12.3")
class PythonOnFakeGpus(FakeMachine):
    def run_python(self, command: str, **settings: object) -> str:
        launcher = ["env", f"COLLRUN_PYTHON={sys.executable}", "PYTHONDONTWRITEBYTECODE=1"]
        return self.run_on_fake(f"collrun {command} --plugin {SOURCES}/launcher.py", launcher=launcher, **settings).out  # type: ignore[arg-type]

    def test_a_kernel_gets_its_peer_table_and_is_loaded_before_threads_can_wait_for_each_other(self) -> None:
        self.run_python("--ranks 4 --sizes 4K,1M --validate-only -G 1", gpus=2)
        self.assertEqual(self.values("launch", "gpu"), {"0", "1"})
        self.assertTrue(self.launches("from_python"))

    def test_memory_order_takes_the_ptx_that_an_algorithm_offers(self) -> None:
        self.assertRegex(self.run_python("check --ranks 2 --trial memory-order", gpus=1), "memory-order +passed")
        self.assertEqual(self.values("twin", "kernel"), {"from_python"})
        self.run_python("check --ranks 2 --trial memory-order", gpus=1, twins=1, status=7)
        self.assertIn("st.global.u32", self.saved()["trials"][0]["message"])

    def run_application(self) -> None:
        log = self.folder / "log"
        variables = [f"LD_LIBRARY_PATH={ROOT}/driver", f"FAKE_LOG={log}", f"PYTHONPATH={ROOT}/share/collrun/python"]
        self.assert_ends(self.execute(["env", *variables, sys.executable, "-B", str(SOURCES / "application.py")]), 0)
        self.lines = log.read_text().splitlines()
        self.assertEqual([line for line in self.lines if line.startswith("violation")], [])

    def test_a_guard_admits_only_the_next_call_early_and_no_edge_passes_a_guard(self) -> None:
        self.run_application()
        self.assertEqual(len(self.events("node_changed")), 4)
        self.assertNotIn("applications_kernel", self.values("node_changed", "next"))
        self.assertEqual([edge["over"] for edge in self.events("edge")], ["1"] * 4)

    def test_an_application_gets_multicast_a_guard_after_each_call_and_its_streams_in_order(self) -> None:
        self.run_application()
        self.assert_ran_in_hardware("1234")
        self.assertEqual(len(self.launches("guard_outputs")), 4 * 6)
        self.assertEqual(len(self.events("stream_wait")), 4)
        self.assertEqual(self.values("context", "gpu"), set("1234"))
        self.assertEqual(len(self.events("handle_opened")), len(self.events("handle_released")))

"""The Triton starter as far as it goes without a GPU: compiled for one, and run by Triton's interpreter."""

import os
import sys
from importlib.metadata import version
from unittest import mock

from user import BUILD, PATIENT, PLUGINS, UserTest, needs

import collrun

ENTRY_BARRIER = "    meet(flag_table, abort_word, rank, ranks)  # At the entry.\n"
COMPILE = """
    import sys, types
    import plugin, triton, collrun
    from collrun.elements import element_type
    from collrun.hosting.triton_ptx import triton_ptx_of
    from triton.backends.compiler import GPUTarget

    target = GPUTarget("cuda", 90, 32)
    triton.runtime.driver.set_active(
        types.SimpleNamespace(get_current_device=int, get_current_stream=int, get_current_target=lambda: target)
    )
    table, word = (collrun.Buffer(4096, 8, element_type(name)) for name in ("int64", "int32"))
    for function, name in enumerate(["bfloat16", "float"], 1):
        receive = collrun.Buffer(4096, 8, element_type(name))
        kernel = plugin.allreduce.warmup(table, table, receive, table, word, 1, 2, 100, grid=(1,), num_warps=8)
        kernel.function = function  # As loading it does.
        open(f"{name}.ptx", "w").write(triton_ptx_of(function))
        kernel.function = None
    assert triton_ptx_of(3) is None
    print(triton.knobs.nvidia.ptxas.path)
"""


@needs("torch", "triton", "numpy")
class TritonStarter(UserTest):
    def test_each_specialisation_has_its_own_ptx_and_a_twin_that_assembles(self):
        script = self.write(self.starter("triton").parent / "compile.py", COMPILE)
        self.environment["TRITON_CACHE_DIR"] = str(self.folder / "cache")
        ptxas = self.execute(sys.executable, script).splitlines()[-1]
        self.assertIn("bf16", (self.folder / "bfloat16.ptx").read_text())
        self.assertNotIn("bf16", (self.folder / "float.ptx").read_text())
        sites = self.execute("sh", "-c", '"$0" bfloat16.ptx allreduce > twin.ptx', BUILD / "tests/bin/print_twin")
        self.assert_has(
            sites,
            "atom.global.sys.release.add.u32 at plugin.py:",
            "ld.global.sys.acquire.b32 at",
            "st.global.v4.b32 at",
        )
        self.execute(ptxas, "-arch=sm_90a", "twin.ptx", "-o", "twin.cubin")

    def test_interpreted_it_is_right_and_needs_its_entry_barrier(self):
        if version("triton").startswith("3.6.") and tuple(map(int, version("numpy").split(".")[:2])) >= (2, 4):
            self.skipTest("this Triton's interpreter needs NumPy before 2.4")
        flags = {"rank_counts": 2, "sizes": [32, 96, 70_400], **PATIENT}
        with mock.patch.dict(os.environ, STARTER=str(self.starter("triton"))):
            trials = collrun.check(
                PLUGINS / "interpreted.py", trial=["sizes", "placement", "late-rank", "eager-rank"], **flags
            )
        self.assertEqual(set(self.statuses(trials).values()), {"passed"})
        with (
            mock.patch.dict(os.environ, STARTER=str(self.starter("triton", ENTRY_BARRIER))),
            self.assertRaisesRegex(collrun.CheckFailed, "late-rank +FAILED: wrong"),
        ):
            collrun.check(PLUGINS / "interpreted.py", trial="late-rank", **flags)

"""The wrapper in one .cu file of sdk/README.md, built by its own command."""

import os
import shutil
from pathlib import Path

from installed import BUILD, UserTest, has_gpu, manual_example


class SingleFileTest(UserTest):
    def build_example(self) -> Path:
        if "COLLRUN_NVCC" not in os.environ or shutil.which("pkg-config") is None:
            self.skipTest("needs nvcc and pkg-config")
        # A relative path has none of the folder's spaces, at which the shell would split pkg-config's answer.
        self.execute("cmake", "--install", BUILD, "--prefix", "prefix")
        self.write("single.cu", manual_example("single.cu"))
        path = f"{Path(os.environ['COLLRUN_NVCC']).parent}:{os.environ['PATH']}"
        self.execute(
            "sh", "-c", manual_example("single"), variables={"PKG_CONFIG_PATH": "prefix/share/pkgconfig", "PATH": path}
        )
        return self.folder / "libsingle.so"


class SingleFile(SingleFileTest):
    def test_it_builds_with_a_real_kernels_flags(self) -> None:
        self.assertIn("allreduce on cuda", self.execute(self.collrun, "list", "--plugin", self.build_example()))


class GpuSingleFile(SingleFileTest):
    def test_it_validates(self) -> None:
        if not has_gpu():
            self.skipTest("needs a GPU")
        flags = "--ranks 1 --sizes 4,1M --validate-only"
        self.assertIn("2 cases validated", self.execute(self.collrun, "--plugin", self.build_example(), *flags.split()))

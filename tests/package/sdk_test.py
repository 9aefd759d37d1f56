"""Every way to build a plugin. The examples come from the SDK's manual."""

import shlex
import shutil
from pathlib import Path

from installed import SOURCE, UserTest, manual_example


class Sdk(UserTest):
    def copy_c_starter(self, project: str) -> None:
        self.write(f"{project}/plugin.c", (SOURCE / "sdk/starters/c/plugin.c").read_text())

    def test_a_plugin_of_the_frozen_abi_builds_with_a_plain_c_compiler_and_runs(self) -> None:
        shutil.copytree(SOURCE / "tests/sdk/abi_1_0", self.folder, dirs_exist_ok=True)
        self.execute(*shlex.split("cc -std=c99 -O2 -shared -fPIC -I . plugin.c -o libfrozen.so"))
        flags = "--plugin libfrozen.so -d int32 --ranks 3 --sizes 8,4K --placement both --min-time 0.001 --verbose"
        printed = self.execute(self.collrun, *flags.split(), "--benchmark_out=run.json")
        self.assertIn("built from the frozen header", printed)
        self.assertEqual([row["label"] for row in self.read_json("run.json")["benchmarks"]], ["validated"] * 4)
        flags = "--plugin libfrozen.so --rank-counts 2 --trial alignment,late-rank,life-cycle --trial-time 400"
        self.assertIn("3 passed", self.execute(self.collrun, "check", *flags.split()))

    def test_comes_from_a_git_url_and_needs_only_a_c_compiler(self) -> None:
        if shutil.which("git") is None:
            self.skipTest("needs git")
        origin = self.folder / "origin"
        for part in "sdk", "kernels", "plugins", "runner", "tests":
            shutil.copytree(SOURCE / part, origin / part)
        shutil.copy(SOURCE / "CMakeLists.txt", origin)
        self.variables = {name: value for name, value in self.variables.items() if not name.startswith("GIT_")}
        git = ["git", "-C", "origin", "-c", "user.name=test", "-c", "user.email=", "-c", "commit.gpgSign=false"]
        for words in "init --quiet --initial-branch=main", "add .", "commit --quiet --message=all":
            self.execute(*git, *words.split())

        self.copy_c_starter("mine")
        self.write("mine/CMakeLists.txt", manual_example("fetch"))
        no_cxx = {"CXX": "/missing/c++"}
        built = self.build("mine", f"-DCOLLRUN_URL={origin.as_uri()}", "-DCOLLRUN_TAG=main", variables=no_cxx)
        self.assert_validates(built / "libmine.so")
        self.assertNotRegex((built / "CMakeCache.txt").read_text(), "(?i)benchmark|boost|fmt_DIR|gtest|MPI_C|nvcc")
        self.execute("cmake", "--install", built, "--prefix", "theirs")
        self.assertFalse((self.folder / "theirs").exists())

    def test_works_through_pkg_config(self) -> None:
        if shutil.which("pkg-config") is None:
            self.skipTest("needs pkg-config")
        self.variables["PKG_CONFIG_PATH"] = str(self.install() / "share/pkgconfig")
        self.copy_c_starter(".")
        self.write("Makefile", manual_example("pkg-config"))
        self.execute("make")
        self.assert_validates(self.folder / "libmine.so")

    def test_wraps_a_library_that_exists_and_check_accuses_it_of_nothing(self) -> None:
        prefix = self.install()
        self.write("wrapper/fast.h", manual_example("fast.h"))
        self.write("wrapper/wrapper.cpp", manual_example("wrapper.cpp").replace("DEVICE_CUDA", "DEVICE_CPU"))
        self.write("wrapper/CMakeLists.txt", manual_example("wrapper"))
        self.write("wrapper/fast/CMakeLists.txt", FAST_PROJECT)
        shutil.copy(Path(__file__).with_name("fast.c"), self.folder / "wrapper/fast")
        built = self.build("wrapper", f"-Dcollrun_ROOT={prefix}", "-DCMAKE_CXX_FLAGS=-Wall -Werror")
        self.assert_validates(built / "libfast_wrapper.so")
        flags = "--rank-counts 2 --trial sizes,alignment,placement,late-rank,life-cycle --trial-time 400"
        printed = self.execute(self.collrun, "check", "--plugin", built / "libfast_wrapper.so", *flags.split())
        self.assertRegex(printed, r"\b[345] passed")

    def test_the_installed_example_of_an_own_collective_builds_and_runs(self) -> None:
        prefix = self.install()
        shutil.copytree(prefix / "share/collrun/examples/dispatch", self.folder / "dispatch")
        options = [f"-Dcollrun_ROOT={prefix}", "-DCMAKE_CXX_FLAGS=-Wall -Werror", "-DCMAKE_CUDA_ARCHITECTURES=90"]
        plugin = self.build("dispatch", *options) / "libdispatch.so"
        flags = "--ranks 4 -d bfloat16 --hidden 7168 --tokens 1,128 --validate-only"
        self.assertIn("2 cases validated", self.execute(self.collrun, "--plugin", plugin, *flags.split()))

    def test_the_installed_kernels_compile(self) -> None:
        prefix = self.install()
        self.write("user/CMakeLists.txt", KERNELS_PROJECT)
        self.write("user/user.cpp", "#include <collrun/kernels/allreduce/two_shot.hpp>\n")
        self.build("user", f"-DCMAKE_PREFIX_PATH={prefix}")


FAST_PROJECT = """
enable_language(C)
add_library(fast STATIC fast.c)
target_include_directories(fast PUBLIC ..)
set_target_properties(fast PROPERTIES POSITION_INDEPENDENT_CODE ON)
"""

KERNELS_PROJECT = """
cmake_minimum_required(VERSION 3.25)
project(user LANGUAGES CXX)
find_package(collrun 2.0 QUIET)
if(collrun_FOUND)
  message(FATAL_ERROR "Version 1 stood in for version 2.")
endif()
find_package(collrun 1.0 REQUIRED)
add_library(user OBJECT user.cpp)
target_link_libraries(user PRIVATE collrun::kernels)
"""

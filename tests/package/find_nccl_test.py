"""NCCL_ROOT chooses the headers, although the CUDA Toolkit's folder may hold those of another NCCL."""

from installed import SOURCE, UserTest


class FindNccl(UserTest):
    def write_nccl(self, folder: str, minor: int) -> None:
        self.write(f"{folder}/nccl.h", f"#define NCCL_MAJOR 2\n#define NCCL_MINOR {minor}\n#define NCCL_PATCH 0\n")
        self.write(f"{folder}/nccl_device.h", '#include "nccl_device/core.h"\n')
        self.write(f"{folder}/nccl_device/core.h", '#include "nccl_device/impl/types.h"\n')
        self.write(f"{folder}/nccl_device/impl/types.h", f"#define DEVICE_MINOR {minor}\nstatic int warns;\n")

    def test_the_chosen_headers_win_over_an_earlier_system_folder_and_stay_quiet(self) -> None:
        self.write_nccl("toolkit", 28)
        self.write_nccl("chosen/include", 30)
        self.write("chosen/lib/libnccl.so.2", "")
        self.write("user/CMakeLists.txt", PROJECT)
        self.write("user/user.c", PROGRAM)
        built = self.build("user", f"-DCMAKE_MODULE_PATH={SOURCE / 'sdk/cmake'}", f"-DNCCL_ROOT={self.folder}/chosen")
        self.assertEqual(self.execute(built / "user"), "30 30\n")


PROJECT = """
cmake_minimum_required(VERSION 3.25)
project(user LANGUAGES C)
find_package(NCCL 2.30 REQUIRED)
add_executable(user user.c)
target_compile_options(user PRIVATE -Wall -Werror)
target_include_directories(user SYSTEM PRIVATE ../toolkit)
target_link_libraries(user PRIVATE NCCL::headers)
"""

PROGRAM = r"""
#include <nccl.h>
#include <nccl_device.h>
#include <stdio.h>
int main(void) { printf("%d %d\n", NCCL_MINOR, DEVICE_MINOR); }
"""

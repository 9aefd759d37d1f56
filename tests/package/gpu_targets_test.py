"""Which GPU targets a build takes, and what it says of them."""

from installed import SOURCE, UserTest

SCRIPT = f"""
cmake_minimum_required(VERSION 3.25)
include("{SOURCE}/sdk/cmake/gpu_targets.cmake")
collrun_choose_gpu_targets(summary)
message(NOTICE "${{CMAKE_CUDA_ARCHITECTURES}}: ${{summary}}")
"""


class ChoiceOfGpuTargets(UserTest):
    def choice(self, cuda: str, *options: str, status: int = 0) -> str:
        self.write("choose.cmake", SCRIPT)
        self.variables.pop("CUDAARCHS", None)
        return self.execute("cmake", f"-DCOLLRUN_NVCC_VERSION={cuda}", *options, "-P", "choose.cmake", status=status)

    def test_a_login_node_builds_machine_code_for_every_current_gpu_that_its_cuda_knows(self) -> None:
        self.assertRegex(self.choice("13.0"), "^80-real;90-real;100-real;120: .*for any current GPU")
        self.assertRegex(self.choice("12.2"), "^80-real;90: .*sm_100 and later takes CUDA 12.8")

    def test_a_machine_with_gpus_builds_for_those(self) -> None:
        self.assertRegex(self.choice("13.0", "-DCOLLRUN_LOCAL_GPUS=86;103"), "^80-real;100: .*this machine's GPUs")
        self.assertRegex(self.choice("12.4", "-DCOLLRUN_LOCAL_GPUS=100"), "^90: .*sm_100 gets PTX")

    def test_a_gpu_that_is_too_old_gets_a_message(self) -> None:
        self.assertRegex(self.choice("13.0", "-DCOLLRUN_LOCAL_GPUS=75;90"), "^90: .*sm_75 is too old")
        self.assertIn("75 is too old", self.choice("13.0", "-DCMAKE_CUDA_ARCHITECTURES=75", status=1))

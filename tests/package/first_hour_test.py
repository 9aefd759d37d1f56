"""From an installed and moved collrun to a checked and charted plugin, by the commands of the starter's own README."""

import os
import re
import shutil

from installed import UserTest, has_gpu


class Starter(UserTest):
    def start(self, language: str) -> list[str]:
        """Enters a new project, and returns its README's commands."""
        if language == "cuda":
            if "COLLRUN_NVCC" not in os.environ:
                self.skipTest("needs a build with CUDA")
            if shutil.which("nvcc") is None:
                self.variables["CUDACXX"] = os.environ["COLLRUN_NVCC"]
        self.install()
        self.execute(self.collrun, "new", "my sum", "--language", language)
        self.folder /= "my sum"
        return re.findall(r"^    (.+)$", (self.folder / "README.md").read_text(), re.MULTILINE)

    def follow(self, commands: list[str], check_flags: str, run_flags: str) -> str:
        """Returns what the last command printed."""
        printed = ""
        for command in commands:
            if " check " in command:
                command += f" --json check.json {check_flags}"
            elif "--benchmark_out" in command:
                command += f" {run_flags}"
            printed = self.execute("sh", "-c", command)
        return printed

    def assert_checked_and_charted(self, device: str) -> None:
        findings = self.read_json("check.json")
        self.assertEqual(findings["context"]["device"], device)
        self.assertEqual(len(findings["trials"]), 17)
        # The starters have no groups. The CPU has no graphs, and the CUDA starter no option there.
        without_cases = ["groups", "replay", "memory-order"] if device == "cpu" else ["groups"]
        if device == "cpu" and (self.folder / "launch.cu").exists():
            without_cases.append("options")
        for trial in findings["trials"]:
            # A busy machine may not finish a trial in its time.
            expected = ["not tested"] if trial["trial"] in without_cases else ["passed", "incomplete"]
            self.assertIn(trial["status"], expected, trial)
        self.assertTrue(any("/my_sum.sliced/" in row["name"] for row in self.read_json("before.json")["benchmarks"]))
        self.assertIn("my_sum.sliced", (self.folder / "report.html").read_text())

    def go_all_the_way_on_the_cpu(self, language: str) -> None:
        commands = self.start(language)
        comparison = self.follow(commands, "--device cpu --rank-counts 2,3", "--device cpu -e 512 --min-time 0.001")
        self.assert_checked_and_charted("cpu")
        self.assertIn("my_sum.sliced", comparison)


class FirstHour(Starter):
    def test_in_c(self) -> None:
        self.go_all_the_way_on_the_cpu("c")

    def test_in_cxx(self) -> None:
        self.go_all_the_way_on_the_cpu("c++")

    def test_in_cuda_with_the_mistake_that_the_tutorial_makes(self) -> None:
        self.go_all_the_way_on_the_cpu("cuda")
        kernel = self.folder / "allreduce.hpp"
        kernel.write_text(kernel.read_text().replace("  if (!meet<Block>(arguments)) return false;\n", ""))
        self.execute("cmake", "--build", "build")
        flags = "--plugin build/libmy_sum.so --device cpu --trial late-rank --trial-time 400"
        self.assertIn("read before it entered", self.execute(self.collrun, "check", *flags.split(), status=7))

    def test_a_target_that_asks_for_machine_code_alone_still_gets_ptx_with_lines(self) -> None:
        if shutil.which("cuobjdump") is None:
            self.skipTest("needs cuobjdump")
        self.variables["CUDAARCHS"] = "90-real"
        self.follow(self.start("cuda")[:2], "", "")
        self.assertRegex(self.execute("cuobjdump", "-ptx", "build/libmy_sum.so"), r"(?s)\.target sm_90.*\.loc")


class GpuFirstHour(Starter):
    def test_the_cuda_starter_passes_check_and_is_charted_beside_nccl(self) -> None:
        """COLLRUN_KEEP names a folder, by its absolute path, for the findings, the results and the report."""
        if not has_gpu():
            self.skipTest("needs a GPU")
        commands = self.start("cuda")
        until_report = commands[: 1 + next(at for at, command in enumerate(commands) if " report " in command)]
        if "COLLRUN_KEEP" in os.environ:
            without_build = shutil.ignore_patterns("build")
            kept = os.environ["COLLRUN_KEEP"]
            self.addCleanup(shutil.copytree, self.folder, kept, ignore=without_build, dirs_exist_ok=True)
        self.follow(until_report, "--device cuda", "--device cuda --min-time 0.002")
        self.assert_checked_and_charted("cuda")

        results = self.read_json("before.json")
        if "nccl_baseline" not in " ".join(commands) or "refuses ranks that share" in str(results["skipped"]):
            self.skipTest("needs two GPUs and NCCL, or one GPU and NCCL 2.30.7")
        self.assertTrue(any("/nccl_baseline." in row["name"] for row in results["benchmarks"]))
        self.assertIn("nccl_baseline.default", (self.folder / "report.html").read_text())

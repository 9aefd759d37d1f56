"""What a run says of its GPUs."""

from fake_machine import QUICK, FakeMachine

RUN = f"collrun --plugin ar_lsa --algo vector {QUICK}"
WELL = (
    "SM clock 1980 of 1980 MHz; memory clock 2619 of 2619 MHz; not throttled; "
    "PCIe generation 5 of 5; PCIe lanes 16 of 16; active NVLinks 18 of 18"
)


class FakeContext(FakeMachine):
    def states(self, prefix: str) -> dict[str, str]:
        """By PCI id."""
        return {key[-10:]: text for key, text in self.saved()["context"].items() if key.startswith(prefix + ".")}

    def test_it_has_the_driver_and_each_gpus_clocks_throttling_and_links(self) -> None:
        for layout in "", "--processes 8":
            finished = self.run_on_fake(f"{RUN} {layout}", hot_gpu=6)
            self.assertEqual(self.saved()["context"]["nvidia_driver"], "599.01")
            self.assertRegex(finished.out, "A GPU is throttled by temperature: host .*, GPU 0000:16:00")
            for states in self.states("gpu"), self.states("gpu_after"):
                self.assertRegex(states.pop("0000:16:00"), "990 of 1980.*the power cap, temperature.*8 of 16.*17 of 18")
                self.assertEqual(list(states.values()), [WELL] * 7)

    def test_a_run_does_without_nvml(self) -> None:
        self.run_on_fake(RUN, nvml=0)
        self.assertEqual(self.states("gpu"), {})

    def test_figures_of_processes_that_take_turns_say_so(self) -> None:
        for layout, take_turns in ("--processes 4", True), ("--processes 4 --mps", False), ("--ranks 4", False):
            finished = self.run_on_fake(f"{RUN} {layout}", gpus=1)
            for text in self.saved()["context"]["sharing"], self.labels()["ar_lsa.vector"], finished.out:
                self.assertEqual("take turns" in text, take_turns, text)
        finished = self.run_on_fake("all_reduce_perf -b 8 -e 8 --processes 2 --share-gpu", nccl="2.32.7", gpus=1)
        self.assertIn("# Sharing: 2 ranks on one GPU, in processes that take turns\n", finished.out)

    def test_a_gpu_that_is_too_old_gets_a_message(self) -> None:
        too_old = "is sm_75, and collrun's kernels need sm_80 (A100) or later"
        self.assertIn(f"run on the CPU, because GPU 0 {too_old}", self.run_on_fake(RUN, first_old_gpu=0).out)
        self.assertIn(too_old, self.run_on_fake(f"{RUN} --device cuda", first_old_gpu=0, status=2).err)
        self.assertIn(f"GPU 7 {too_old}. Hide it", self.run_on_fake(RUN, first_old_gpu=7, status=2).err)

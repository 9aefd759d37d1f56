"""The grids and graph edges that the bundled plugins ask for."""

from fake_machine import QUICK, FakeMachine


class FakeLaunches(FakeMachine):
    def test_a_graph_ties_two_calls_only_where_a_kernel_lies_between_them(self) -> None:
        command = "collrun --plugin ar_lsa --algo auto --sizes 1K --min-time 0 -G 1"
        self.run_on_fake(command)
        from_checks = len(self.events("edge"))  # Those have kernels between their calls in any case.
        self.run_on_fake(f"{command} --between kernel")
        if self.saved()["context"]["cuda_runtime_version"].startswith("12.2"):
            self.skipTest("edges have a type from CUDA 12.3")
        ranks, timed_calls = 8, 100
        self.assertEqual(len(self.events("edge")) - from_checks, ranks * (timed_calls - 1))
        self.assertEqual(self.values("edge", "programmatic"), {"1"})

    def test_code_for_an_older_gpu_never_starts_beside_the_kernel_before(self) -> None:
        """It was compiled without griddepcontrol.wait."""
        for ptx_version, dependent in (80, "0"), (90, "1"):
            self.run_on_fake(f"collrun --plugin ar_lsa --algo vector {QUICK}", ptx_version=ptx_version)
            if self.saved()["context"]["cuda_runtime_version"].startswith("12.2"):
                dependent = "0"
            self.assertEqual({launch["dependent"] for launch in self.launches("TwoShot")}, {dependent})

    def test_the_sentinel_two_shot_leaves_half_of_a_shared_gpu_until_its_lanes_are_busy(self) -> None:
        command = "collrun --plugin ar_lsa --algo auto --ranks 4 --memory plain --min-time 0 --set sentinel_limit=1M"
        for gpus, size, blocks in (1, "128K", "16"), (1, "256K", "16"), (1, "512K", "32"), (4, "256K", "64"):
            with self.subTest(gpus=gpus, size=size):
                self.run_on_fake(f"{command} --set sentinel_oneshot_limit=0 --sizes {size}", gpus=gpus)
                self.assertEqual({launch["blocks"] for launch in self.launches("TwoHops")}, {blocks})

    def test_multicast_hardware_gets_few_blocks_unless_more_are_asked_for(self) -> None:
        for plugin, algorithm in ("ar_multimem", "vector"), ("allgather", "multimem"):
            for flags, blocks in ("", "8"), ("--set multicast_blocks=32", "32"):
                with self.subTest(plugin=plugin, flags=flags):
                    self.run_on_fake(f"collrun --plugin {plugin} --algo {algorithm} {QUICK} {flags}")
                    self.assertEqual({launch["blocks"] for launch in self.launches("Hardware")}, {blocks})

    def test_the_norm_after_nccl_is_launched_plainly_with_a_block_for_two_rows(self) -> None:
        shape = "--collective allreduce_rmsnorm -d bfloat16 --hidden 4096 --tokens 512"
        self.run_on_fake(f"collrun --plugin nccl_baseline --algo default {shape}", nccl="2.32.7", status=7)
        launches = {(launch["blocks"], launch["dependent"]) for launch in self.launches("AddNorm")}
        self.assertEqual(launches, {("256", "0")})

    def test_the_fused_norm_takes_its_kernels_on_every_gpu(self) -> None:
        """Its verifier runs on the host, so it sees that a fake kernel has done nothing."""
        for flags, kernel, blocks in (
            ("--algo auto --tokens 1", "NormOneHop", "8"),
            ("--algo auto --tokens 512", "ThroughPeers", "64"),
            ("--algo multimem --tokens 512", "Hardware", "8"),
        ):
            with self.subTest(flags):
                self.run_on_fake(f"collrun --plugin ar_rmsnorm -d bfloat16 --hidden 4096 -G 1 {flags}", status=7)
                launches = {(launch["gpu"], launch["blocks"]) for launch in self.launches("Norm", kernel)}
                self.assertEqual(launches, {(str(gpu), blocks) for gpu in range(8)})

"""Symmetric and multicast memory from the driver."""

from fake_machine import MAIN_JOB, NCCL_VERSIONS, QUICK, FakeMachine

BOTH = f"{MAIN_JOB} --plugin ar_lsa --algo vector* {QUICK}"


class FakeMulticast(FakeMachine):
    def test_the_main_job_launches_the_hardware_kernels_with_any_nccl_or_none(self) -> None:
        for nccl in "none", *NCCL_VERSIONS:
            with self.subTest(nccl=nccl):
                finished = self.run_on_fake(MAIN_JOB, nccl=nccl)
                self.assertIn("8 ranks on 8 GPUs", finished.out)
                self.assertEqual(set(self.labels()), {f"ar_multimem.{name}" for name in ("scalar", "vector", "auto")})
                self.assert_ran_in_hardware()
                self.assertEqual(self.events("communicator"), [])
                self.assertEqual(self.values("multicast_object", "gpus"), {"8"})

    def test_so_do_processes_with_descriptors_or_fabric_handles(self) -> None:
        for layout in "--processes 8", "--processes 2 --ranks 4":
            for imex, handles in enumerate(("descriptor", "fabric")):
                with self.subTest(layout=layout, handles=handles):
                    self.run_on_fake(f"{MAIN_JOB} {QUICK} {layout}", imex=imex)
                    self.assert_ran_in_hardware()
                    self.assertEqual(self.values("import", "type"), {handles})

    def test_so_do_the_processes_of_mpi(self) -> None:
        self.run_on_fake(f"{MAIN_JOB} {QUICK}", launcher=self.open_mpi(4))
        self.assert_ran_in_hardware("0123")

    def test_one_object_serves_many_buffers_and_a_full_one_is_followed(self) -> None:
        self.run_on_fake(f"{MAIN_JOB} {QUICK}")
        self.assertEqual(len(self.events("multicast_object")), 1)
        self.assertGreater(len(self.events("bound")), 8 * 4)
        self.run_on_fake(f"{MAIN_JOB} --algo vector --sizes 3G --validate-only --processes 2")
        self.assertEqual(len(self.events("multicast_object")), 2)
        self.assert_ran_in_hardware("01")

    def test_without_multicast_the_kernels_are_emulated_and_a_note_says_why(self) -> None:
        finished = self.run_on_fake(f"{MAIN_JOB} {QUICK}", multicast=0)
        self.assertIn("needs multicast, but the GPU has no multicast", finished.out)
        self.assertEqual({launch["send"] for launch in self.launches("Emulated")}, {"--------"})
        self.assertEqual(self.launches("Hardware"), [])

    def test_a_step_that_fails_on_one_gpu_is_named_and_hangs_nobody(self) -> None:
        for layout in "", "--processes 8":
            for call in "cuMulticastCreate@0", "cuMulticastAddDevice@5", "cuMulticastBindMem@5":
                with self.subTest(layout=layout, call=call):
                    self.run_on_fake(f"{BOTH} {layout}", failing=call)
                    self.assertIn(f"the driver refuses it ({call[:-2]} gave", self.reason_for("ar_multimem.vector"))
                    self.assertEqual({launch["send"] for launch in self.launches("Emulated")}, {"01234567"})


class FakePeers(FakeMachine):
    def test_a_process_opens_only_the_gpus_of_its_ranks(self) -> None:
        self.run_on_fake(f"{BOTH} --processes 3 --ranks 2")
        opened: dict[str, str] = {}
        for event in self.events("context"):
            opened[event["pid"]] = opened.get(event["pid"], "") + event["gpu"]
        self.assertEqual(sorted("".join(sorted(gpus)) for gpus in opened.values()), ["01", "23", "45"])

    def test_without_peer_access_only_what_needs_it_is_skipped(self) -> None:
        for layout, cause in ("", "no peer access"), ("--processes 8", "cannot map each other's GPU memory"):
            command = f"collrun --plugin ar_lsa --plugin nccl_baseline {QUICK} {layout}"
            self.run_on_fake(command, nccl="2.28.9", peer_access=0, windows=0)
            self.assertIn(cause, self.reason_for("ar_lsa.auto"))
            self.assertEqual(set(self.labels()), {"nccl_baseline.default"})

    def test_processes_that_cannot_share_handles_say_which_call_failed(self) -> None:
        for call in "cuMemCreate", "cuMemExportToShareableHandle", "cuMemImportFromShareableHandle":
            self.assertIn(f"({call} gave", self.run_on_fake(f"{BOTH} --processes 4", failing=f"{call}@2", status=5).out)

    def test_threads_do_without_the_drivers_calls(self) -> None:
        self.run_on_fake(BOTH, failing="cuMemCreate@2")
        self.assertIn("cuMemCreate gave", self.reason_for("ar_multimem.vector"))
        self.assertIn("ar_lsa.vector", self.labels())

    def test_a_rank_that_runs_out_of_memory_is_named(self) -> None:
        finished = self.run_on_fake(f"{BOTH} --processes 4", failing="large_cuMemCreate@2", status=2)
        self.assertIn("rank 2: CUDA failed while allocating", finished.err)
        self.assertEqual(finished.err.count("CUDA_ERROR_OUT_OF_MEMORY"), 1)

    def test_check_goes_through_its_rank_counts_as_processes(self) -> None:
        self.run_on_fake("collrun check --plugin ar_multimem --algo vector --trial sizes --sizes 64K --processes 4")
        self.assertEqual([trial["ranks"] for trial in self.saved()["trials"]], [[2, 3, 4]])


class FakeHosts(FakeMachine):
    def test_ar_hier_finds_its_nodes_whatever_the_network_and_the_order_of_ranks(self) -> None:
        for order in "slot", "node":
            for nccl, windows in ("2.19.3", 0), ("2.32.7", 0), ("2.32.7", 1):
                with self.subTest(order=order, nccl=nccl, windows=windows):
                    team = 4 if order == "slot" else 1
                    launcher = self.on_two_hosts("--map-by", order)
                    command = f"collrun --plugin ar_hier {QUICK}"
                    self.run_on_fake(command, nccl=nccl, launcher=launcher, windows=windows, lsa_team=team)
                    self.assertEqual(self.labels(), {"ar_hier.auto": "validated; 2 nodes of 4 ranks"})
                    partners = {event["peer"] for event in self.events("nccl") if event["rank"] == "0"} - {"0"}
                    self.assertEqual(partners, {"4" if order == "slot" else "1"})

    def test_an_nvlink_domain_joins_hosts_through_windows(self) -> None:
        self.run_on_fake(f"{MAIN_JOB} {QUICK}", nccl="2.29.7", launcher=self.on_two_hosts(), lsa_team=8)
        self.assertIn("ar_multimem.vector", self.labels())
        self.assertTrue(self.events("window_multicast") and self.launches("MultimemAllreduce", "Hardware"))
        finished = self.run_on_fake(f"{MAIN_JOB} {QUICK}", nccl="2.28.9", launcher=self.on_two_hosts(), status=5)
        self.assertIn("on 2 hosts, and no NVLink domain of NCCL 2.29.2 or later joins them", finished.out)

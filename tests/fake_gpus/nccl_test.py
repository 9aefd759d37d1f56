"""What runs with each NCCL that may be loaded."""

from fake_machine import BUILT_NCCL, NCCL_VERSIONS, QUICK, FakeMachine, version_code

RACE = f"collrun --plugin ar_lsa --plugin nccl_baseline --algo vector,default,symmetric {QUICK}"
SMALL = "-b 1K -e 1K -n 2"


class FakeNccl(FakeMachine):
    def test_the_baseline_runs_with_every_version_and_windows_from_2_27(self) -> None:
        for nccl in NCCL_VERSIONS:
            for layout in "", "--processes 4":
                with self.subTest(nccl=nccl, layout=layout):
                    self.run_on_fake(f"{RACE} {layout}", nccl=nccl)
                    self.assertEqual(self.saved()["context"]["nccl_version"], nccl)
                    self.assertLessEqual({"ar_lsa.vector", "nccl_baseline.default"}, set(self.labels()))
                    if nccl == "2.19.3":
                        reason = self.reason_for("nccl_baseline.symmetric")
                        self.assertIn("NCCL 2.19.3 is loaded, and windows take 2.27.0 or later", reason)
                    self.assertEqual(
                        self.values("nccl", "memory"), {"nccl"} if nccl == "2.19.3" else {"nccl", "virtual"}
                    )

    def test_without_windows_only_what_needs_them_is_skipped(self) -> None:
        for nccl in NCCL_VERSIONS[1:]:
            self.run_on_fake(RACE, nccl=nccl, windows=0)
            self.assertEqual(set(self.labels()), {"ar_lsa.vector", "nccl_baseline.default"})
            self.assertIn(f"NCCL {nccl} gives these ranks none", self.reason_for("nccl_baseline.symmetric"))

    def test_plain_memory_is_nccls_only_for_what_needs_nccl(self) -> None:
        self.run_on_fake(f"{RACE} --memory plain --ranks 2", nccl="2.28.9")
        self.assertEqual(self.values("nccl", "memory"), {"nccl"})
        kinds = [event["kind"] for event in self.events("large_buffer")]
        self.assertEqual(kinds.count("nccl"), 2 * 2)
        self.assertGreaterEqual(kinds.count("malloc"), 2 * 2)

    def test_the_device_api_runs_where_nccl_promises_it_and_a_mismatch_names_both(self) -> None:
        built = version_code(BUILT_NCCL)
        if built < 22800:
            self.skipTest("needs the headers of NCCL 2.28")
        for nccl in NCCL_VERSIONS[1:]:
            self.run_on_fake(f"collrun --plugin ar_devapi --plugin ar_lsa {QUICK}", nccl=nccl)
            self.assertIn("ar_lsa.auto", self.labels())
            if version_code(nccl) == built or 22900 <= built < version_code(nccl):
                self.assertIn("ar_devapi.multimem_vector", self.labels())
            else:
                self.assertRegex(self.reason_for("ar_devapi.lsa_vector"), f"NCCL {BUILT_NCCL}.*NCCL {nccl} is loaded")

    def test_ranks_that_share_a_gpu_need_2_30(self) -> None:
        self.run_on_fake(RACE, nccl="2.29.7", gpus=1)
        self.assertIn("NCCL 2.29.7 refuses ranks that share a GPU", self.reason_for("nccl_baseline.default"))
        self.assertEqual(set(self.labels()), {"ar_lsa.vector"})


class FakePerf(FakeMachine):
    def test_the_programs_run_with_every_version(self) -> None:
        for nccl in NCCL_VERSIONS:
            for program, call in ("all_reduce", "AllReduce"), ("alltoall", "AlltoAll"), ("gather", ""), ("scatter", ""):
                with self.subTest(nccl=nccl, program=program):
                    finished = self.run_on_fake(f"{program}_perf {SMALL} -g 8", nccl=nccl)
                    self.assertIn(f"nccl-library={version_code(nccl)}", finished.out)
                    has_call = program == "all_reduce" or version_code(nccl) >= 22800
                    calls = {call or program.capitalize()} if has_call else {"Send", "Recv"}
                    self.assertEqual(self.values("nccl", "call"), calls)

    def test_hypercube_doubles_its_distance(self) -> None:
        self.run_on_fake(f"hypercube_perf {SMALL} -g 8", nccl="2.19.3")
        self.assertEqual({event["peer"] for event in self.events("nccl") if event["rank"] == "5"}, {"4", "7", "1"})

    def test_the_cta_policy_reaches_an_nccl_that_has_it(self) -> None:
        for nccl, policy, seen in ("2.27.7", 1, "1"), ("2.28.9", 2, "2"), ("2.27.7", 2, "none"), ("2.19.3", 0, "none"):
            finished = self.run_on_fake(f"all_reduce_perf {SMALL} -x {policy}", nccl=nccl)
            self.assertEqual(self.values("communicator", "policy"), {seen})
            self.assertEqual(f"-x {policy} has no effect: NCCL {nccl} is loaded" in finished.err, seen == "none")

    def test_the_null_stream_is_used_unless_ranks_would_share_it(self) -> None:
        for flag, stream in enumerate(("own", "null")):
            self.run_on_fake(f"all_reduce_perf {SMALL} -g 2 -y {flag}", nccl="2.32.7")
            self.assertEqual(self.values("nccl", "stream"), {stream})
        finished = self.run_on_fake(f"all_reduce_perf -g 2 -y 1 --share-gpu {SMALL}", nccl="2.32.7", gpus=1, status=255)
        self.assertIn("on one stream", finished.err)

    def test_one_sided_calls_take_2_29(self) -> None:
        self.run_on_fake(f"gather_perf {SMALL} -g 4 -R 2 -H 1 -r 3", nccl="2.29.7")
        self.assertEqual((self.values("nccl", "call"), self.values("nccl", "peer")), ({"PutSignal"}, {"3"}))
        finished = self.run_on_fake(f"gather_perf {SMALL} -g 4 -R 2 -H 1", nccl="2.28.9", status=5)
        self.assertIn("take NCCL 2.29.0, and 2.28.9 is loaded", finished.err)

    def test_each_process_has_the_times_of_its_slowest_rank(self) -> None:
        self.run_on_fake(f"all_reduce_perf {SMALL} -I 1 -m 2 -g 2 --processes 2", nccl="2.28.9")
        times = self.saved()["results"][0]["in_place_per_iter"]
        self.assertEqual(times["per_process_max_times_us"], [[50500, 50500], [51500, 51500]])
        self.assertEqual(times["times_us"], [51500, 51500])

    def test_the_memory_report_counts_the_buffers(self) -> None:
        finished = self.run_on_fake("all_reduce_perf -b 1K -e 64M -i 0 -c 0 -M 1 -g 2", nccl="2.28.9")
        self.assertRegex(finished.out, r"GPU memory usage +: Initialization 0 MB \| User-Allocated 1[23]\d MB \|")

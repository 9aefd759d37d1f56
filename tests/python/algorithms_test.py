"""Algorithms in Python under `run`, `check` and `tune`."""

import json
import os
import shlex
import sys
from unittest import mock

from user import HERE, PATIENT, PLUGINS, UserTest, manual_example, needs

import collrun


@needs("numpy")
class PythonStarter(UserTest):
    def test_passes_check(self):
        trials = self.statuses(collrun.check(self.starter("python"), rank_counts=[2, 3, 1], **PATIENT))
        self.assertEqual(
            {name for name, status in trials.items() if status != "passed"},
            {"replay", "groups", "options", "memory-order"},
        )

    def test_fails_late_rank_without_its_entry_barrier_and_the_command_repeats_that(self):
        with self.assertRaises(collrun.CheckFailed) as failure:
            collrun.check(
                self.starter("python", "self.signals.barrier()  # At the entry."), trial="late-rank", ranks=2, **PATIENT
            )
        self.assertEqual(failure.exception.status, 7)
        self.assertIn("was read before it entered", str(failure.exception))
        self.environment["PATH"] = "/usr/bin"  # The command must bring its own interpreter.
        self.execute(*shlex.split(failure.exception.records[0]["command"]), "--repeat", 5, status=7)

    def test_fails_eager_rank_without_its_exit_barrier(self):
        with self.assertRaisesRegex(collrun.CheckFailed, "eager-rank +FAILED: wrong"):
            collrun.check(
                self.starter("python", "self.signals.barrier()  # At the exit."), trial="eager-rank", ranks=2, **PATIENT
            )

    def test_runs_from_the_bare_program_beside_a_library_in_threads_and_in_processes(self):
        plugin = self.starter("python")
        self.environment["COLLRUN_PYTHON"] = sys.executable
        self.environment.pop("PYTHONPATH", None)
        self.write("numpy.py", "raise ImportError('the current folder was searched')")
        for ranks in "--ranks", "--processes":
            words = [
                f"--plugin={plugin}",
                "--plugin",
                "ar_lsa",
                "--algo",
                "sliced,auto",
                ranks,
                3,
                "--sizes",
                "4,64K",
                "--min-time",
                0,
            ]
            self.assertIn(
                "4 cases validated", self.execute(collrun.prefix() / "bin/collrun", *words, "--device", "cpu")
            )

    def test_is_tuned_and_its_tuning_applied(self):
        flags = ["--plugin", self.starter("python"), "--sizes", "4K", "--ranks", 2]
        self.collrun("tune", *flags, "-T", 120, "--output", "tuning.json")
        self.collrun(*flags, "--tuning", "tuning.json", "--validate-only", "--benchmark_out", "run.json")
        self.assertIn("tuned", collrun.load_results(self.folder / "run.json")[0]["label"])

    @needs("pytest")
    def test_pytest_passes_a_class_in_a_package_and_shows_the_findings_of_a_wrong_one(self):
        self.write("kernels/__init__.py", "")
        self.write("kernels/sliced.py", self.starter("python").read_text().partition("def test_")[0])
        self.write(
            "kernels/test_kernels.py",
            """
            import collrun
            from .sliced import Sliced

            @collrun.algorithm("allreduce", device="cpu", types=["float"])
            class OwnInput:
                def launch(self, call):
                    call.receive.numpy()[:] = call.send.numpy()

            @collrun.algorithm("allreduce")
            class OnGpu:
                def launch(self, call): ...

            def test_sliced(): collrun.check(Sliced, trial="sizes", ranks=2, sizes=["4K", 12], timeout=120)
            def test_own_input(): collrun.check(OwnInput, trial="sizes", ranks=2, timeout=120)
            def test_on_gpu(): collrun.check(OnGpu, device="cpu")
            """,
        )
        printed = self.execute(sys.executable, "-m", "pytest", "-p", "no:cacheprovider", status=1)
        self.assert_has(printed, "1 failed, 1 passed, 1 skipped", "test_kernels.own_input", "rank 1's input is missing")


@needs("numpy")
class PythonCollectives(UserTest):
    def test_each_collective_gets_buffers_of_its_own_sizes(self):
        trials = collrun.check(
            PLUGINS / "every_collective.py", trial=["sizes", "placement", "late-rank"], ranks=3, **PATIENT
        )
        self.assertEqual(len({trial["algorithm"] for trial in trials if trial["status"] == "passed"}), 4)

    def test_a_declared_collective_is_checked_against_its_reference(self):
        flags = {"trial": ["sizes", "late-rank", "eager-rank", "repeat"], "ranks": 3, **PATIENT}
        self.assertEqual(set(self.statuses(collrun.check(PLUGINS / "rotation.py", **flags)).values()), {"passed"})
        with (
            mock.patch.dict(os.environ, FLAW="ignores_parameter"),
            self.assertRaisesRegex(collrun.CheckFailed, r"(?s)with:by=[02].*rotated has"),
        ):
            collrun.check(PLUGINS / "rotation.py", **flags | {"trial": "sizes"})

    def test_the_manuals_collective_passes(self):
        path = self.write("doubling.py", manual_example("python.md", "doubling.py"))
        self.assertEqual(self.statuses(collrun.check(path, trial="sizes", ranks=2, **PATIENT)), {"sizes": "passed"})

    def test_a_judge_that_raises_or_hangs_costs_its_case(self):
        flags = ["--plugin", PLUGINS / "rotation.py", "--hidden", 8, "--tokens", "1,2,3", "--validate-only", "-T", 8]
        self.environment["FLAW"] = "judge_raises"
        self.assert_has(
            self.collrun(*flags, status=1), "no verdict", "KeyError: 'no such row'; in reference at rotation.py:"
        )
        self.environment["FLAW"] = "judge_hangs"
        self.assert_has(self.collrun(*flags, status=1), "had not returned", "2 cases validated")


@needs("torch")
class PythonWithTorch(UserTest):
    def test_check_starts_processes_with_a_group_and_the_algorithms_own_tensors(self):
        trials = collrun.check(
            PLUGINS / "through_gloo.py", rank_counts=[2, 3], trial=["sizes", "late-rank"], sizes=[4, 4100], **PATIENT
        )
        self.assertEqual([(trial["status"], trial["ranks"]) for trial in trials], [("passed", [2, 3])] * 2)

    def test_the_communicator_passes_check(self):
        trials = [
            "sizes",
            "alignment",
            "placement",
            "late-rank",
            "eager-rank",
            "back-to-back",
            "life-cycle",
            "promises",
        ]
        self.environment["CUDA_VISIBLE_DEVICES"] = ""
        words = [
            "--plugin",
            HERE.parents[1] / "bench/through_communicator.py",
            "--trial",
            ",".join(trials),
            "--rank-counts",
            3,
        ]
        self.assertIn("8 passed.", self.collrun("check", *words, "-T", 120, "--trial-time", 600))


class PythonResults(UserTest):
    def test_run_returns_a_record_for_each_case(self):
        flags = {
            "sizes": [0, "4K"],
            "ranks": 2,
            "device": "cpu",
            "algo": "auto",
            "min_time": 0,
            "benchmark_repetitions": 3,
        }
        empty, timed = sorted(collrun.run("ar_lsa", set={"blocks": 8}, **flags), key=lambda record: record["size"])
        self.assertEqual((empty["status"], empty["time_us"]), ("untimed", None))
        expected = {
            "plugin": "ar_lsa",
            "algorithm": "auto",
            "type": "float",
            "ranks": 2,
            "size": 4096,
            "options": "blocks=8",
            "repetitions": 3,
        }
        self.assertEqual({key: timed[key] for key in expected}, expected)
        self.assertAlmostEqual(timed["algbw_GBps"] * timed["time_us"], 4.096, 3)

    def test_a_failed_run_raises_with_what_it_saved(self):
        with self.assertRaises(collrun.CommandFailed) as failure:
            collrun.run(PLUGINS / "unruly.py", ranks=1, sizes=[8, 64], min_time=0, set={"fault": "raises"})
        self.assertEqual([record["status"] for record in failure.exception.records], ["timed", "error"])

    def test_files_of_format_1_are_read_whole_and_others_are_refused(self):
        path = HERE.parent / "results/format_1.json"
        file = json.loads(path.read_text())
        names = {row["name"].partition("/manual_time")[0] for row in file["benchmarks"] + file["untimed"]}
        self.assertEqual({record["name"] for record in collrun.load_results(path)}, names)
        for text in (
            "",
            "[]",
            "{}",
            path.read_text()[:900],
            path.read_text().replace('"collrun_format": "1"', '"collrun_format": "2"'),
        ):
            with self.assertRaisesRegex(ValueError, "is no whole result file"):
                collrun.load_results(self.write("bad.json", text))

    @needs("pandas")
    def test_pandas_takes_the_records(self):
        import pandas

        frame = pandas.DataFrame(
            collrun.run("ar_lsa", algo=["auto", "vector"], sizes=[64, 4096], device="cpu", min_time=0)
        )
        self.assertEqual(frame.pivot(index="size", columns="algorithm", values="time_us").gt(0).sum().sum(), 4)

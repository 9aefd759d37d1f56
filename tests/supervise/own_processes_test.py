"""--processes and --mps: how they end, and that nothing of them is left."""

import contextlib
import os
import signal
import time
from pathlib import Path

from running import BUILD, COLLRUN, FAKE_MPS, PROGRAMS, UNRULY, Running, command

THREE = ("--processes", "3")


class OwnLaunch(Running):
    """Its processes are known by their TMPDIR."""

    def setUp(self) -> None:
        super().setUp()
        self.temporary = self.folder / "tmp"
        self.temporary.mkdir()
        self.env = ["env", f"TMPDIR={self.temporary}", f"PATH={FAKE_MPS}:{os.environ['PATH']}"]

    def tearDown(self) -> None:
        for process in self.parents():
            with contextlib.suppress(ProcessLookupError):
                os.kill(process, signal.SIGKILL)

    def parents(self) -> dict[int, int]:
        """The parent of each of its living processes."""
        found = {}
        for folder in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                if f"TMPDIR={self.temporary}\0".encode() in (folder / "environ").read_bytes():
                    found[int(folder.name)] = int((folder / "stat").read_text().rpartition(")")[2].split()[1])
        return found

    def start_hanging(self) -> dict[str, int]:
        """With --mps, and returns some of its processes by role."""
        self.start([*self.env, COLLRUN, "--plugin", UNRULY, *THREE, "--mps", "--set", "fault=hang", "--sizes", "8,4K",
                    "--min-time", "0", "--benchmark_out", "out.json"])  # fmt: skip
        self.wait_for_message("hanging")
        parents = self.parents()

        def children(parent: int) -> list[int]:
            def start_order(process: int) -> int:
                return (process - parent) % int(Path("/proc/sys/kernel/pid_max").read_text())

            return sorted((process for process in parents if parents[process] == parent), key=start_order)

        keeper, _, last_supervisor, first_worker = children(self.process.pid)
        return {
            "leader": self.process.pid,
            "first worker": first_worker,
            "last supervisor": last_supervisor,
            "last worker": children(last_supervisor)[0],
            "keeper": keeper,
            "daemon": children(keeper)[0],
        }

    def assert_nothing_is_left(self, may_take_a_moment: bool = False) -> None:
        deadline = time.monotonic() + (self.deadline_seconds if may_take_a_moment else 0)
        while self.parents() and time.monotonic() < deadline:
            time.sleep(0.02)
        self.assertEqual(self.parents(), {})
        self.assertEqual(list(self.temporary.iterdir()), [])


class KilledProcess(OwnLaunch):
    def test_one_message_names_the_rank_and_the_results_are_kept(self) -> None:
        for role, message in (
            ("first worker", "rank 0: the worker was killed"),
            ("last worker", "rank 2: the worker was killed"),
            ("last supervisor", "rank 2: the process was killed"),
        ):
            with self.subTest(role=role):
                os.kill(self.start_hanging()[role], signal.SIGKILL)
                finished = self.finish()
                self.assert_ends(finished, 1, message)
                self.assertEqual(finished.err.count("collrun:"), 1, finished)
                self.assert_kept_the_first_result("run", finished)
                self.assert_nothing_is_left()

    def test_nothing_outlives_the_first_process_or_its_whole_group(self) -> None:
        for kill in os.kill, os.killpg:
            kill(self.start_hanging()["leader"], signal.SIGKILL)
            self.assert_ends(self.finish(), -signal.SIGKILL)
            self.assert_nothing_is_left(may_take_a_moment=True)

    def test_the_rest_of_mps_goes_too(self) -> None:
        for role in "keeper", "daemon":
            os.kill(self.start_hanging()[role], signal.SIGKILL)
            self.process.terminate()
            self.assert_ends(self.finish(), 128 + signal.SIGTERM)
            self.assert_nothing_is_left()

    def test_ctrl_c_saves_the_results(self) -> None:
        os.killpg(self.start_hanging()["leader"], signal.SIGINT)
        finished = self.finish()
        self.assert_ends(finished, 128 + signal.SIGINT)
        self.assert_kept_the_first_result("run", finished)
        self.assert_nothing_is_left()

    def test_no_socket_listens_and_no_shared_memory_has_a_name(self) -> None:
        worker = self.start_hanging()["first worker"]
        own = {os.readlink(link) for link in Path(f"/proc/{worker}/fd").iterdir()}
        rows = [line.split() for line in Path("/proc/net/unix").read_text().splitlines()]
        flags = {row[3] for row in rows if f"socket:[{row[6]}]" in own}
        self.assertEqual(flags, {"00000000"})
        shared = [line for line in Path(f"/proc/{worker}/maps").read_text().splitlines() if " rw-s " in line]
        self.assertTrue(shared and all("memfd:collrun" in line for line in shared), shared)


class OwnProcesses(OwnLaunch):
    def test_every_program_ends_as_documented(self) -> None:
        for program in PROGRAMS:
            ranks = [] if program == "perf" else ["--ranks", "1"]
            for fault, status, message in (
                ("none", 0, ""),
                ("wrong", 7, ""),
                ("crash", 1, "rank 2: the worker crashed"),
                ("fail", 1, "failed in launch on rank 2: my own message"),
                ("hang", 4, "timed out"),
                ("spawn", 0, "child"),
            ):
                with self.subTest(program=program, fault=fault):
                    limit = ["-T", "3"] if fault == "hang" else []
                    finished = self.execute([*self.env, *command(program, fault, *THREE, *ranks, *limit)])
                    self.assert_ends(finished, status, message)
                    self.assertEqual(self.saved_statuses(program)[0], "passed")
                    self.assert_nothing_is_left()

    def test_tune_goes_on_after_a_crash_that_comes_while_process_0_lags(self) -> None:
        # Between two candidates, process 0 broadcasts a time as 8 bytes.
        lagging = ["env", f"LD_PRELOAD={BUILD / 'tests/plugins/libslow_sender.so'}", "SLOW_SENDER_BYTES=8"]
        self.assert_ends(self.execute(lagging + command("tune", "crash", *THREE)), 1, "--processes 3 --ranks 1")
        self.assertEqual([failure["status"] for failure in self.saved()["failed"]], ["crashed"])
        self.assertNotIn("incomplete", self.saved()["context"])
        self.assertTrue(self.saved()["calls"])

    def test_threads_in_processes_are_named_together(self) -> None:
        finished = self.execute(command("run", "crash", "--processes", "2", "--ranks", "3"))
        self.assert_ends(finished, 1, "ranks 3-5: the worker crashed")

    def test_an_mps_that_does_not_start_is_quoted(self) -> None:
        words = [COLLRUN, "--plugin", UNRULY, *THREE, "--mps"]
        self.assert_ends(self.execute([*self.env, "FAKE_MPS_REFUSES=1", *words]), 2, "daemon is already running")
        self.assert_ends(self.execute([*self.env, "PATH=/nonexistent", *words]), 2, "must be in PATH")
        self.assert_nothing_is_left()

    def test_flags_that_do_not_go_together_are_refused(self) -> None:
        for variables, flags, message in (
            ("", "--mps", "--mps is for the processes of --processes"),
            ("", "--processes 2 --mps --device cpu", "--mps is for GPUs"),
            ("", "--processes 2 --in-process", "cannot be combined"),
            ("", "--processes 1025", "from 1 to 1024"),
            ("", "--processes 1024 --ranks 65", "more than the limit"),
            ("OMPI_COMM_WORLD_SIZE=1", "--processes 2", "takes the place of a launcher"),
        ):
            self.assert_ends(self.execute(["env", *variables.split(), COLLRUN, *flags.split()]), 6, message)

    def test_under_torchrun_the_first_copy_runs_all_ranks(self) -> None:
        torchrun = ["env", "TORCHELASTIC_RUN_ID=none", "WORLD_SIZE=3", "LOCAL_WORLD_SIZE=3"]
        self.assert_ends(self.execute([*torchrun, "LOCAL_RANK=0", *command("run")]), 0)
        self.assertEqual(self.saved()["context"]["processes"], "3")
        for program in PROGRAMS:
            self.assert_ends(self.execute([*torchrun, "LOCAL_RANK=2", *command(program)]), 0, "copy 0 runs all ranks")
            self.assertFalse((self.folder / "out.json").exists())
        self.assert_ends(self.execute([*torchrun, "LOCAL_RANK=2", *command("run", "none", "--independent")]), 0)
        self.assertEqual(self.saved()["context"]["processes"], "1")
        self.assert_ends(self.execute([*torchrun, "WORLD_SIZE=6", *command("run")]), 3, "on several hosts")


class CheckInProcesses(Running):
    def ranks_checked(self, *flags: str, status: int = 0) -> dict[str, list[int]]:
        self.assert_ends(self.execute([COLLRUN, "check", "--trial", "sizes", "--sizes", "8,4K", "--device", "cpu",
                                       "--json", "out.json", *flags]), status)  # fmt: skip
        return {trial["algorithm"].split("/")[1]: trial["ranks"] for trial in self.saved()["trials"]}

    def test_an_algorithm_that_needs_its_own_process_gets_every_rank_count(self) -> None:
        plugins = ["--plugin", UNRULY, "--plugin", UNRULY.replace("libunruly", "libown_process")]
        counts = [1, 2, 3, 4, 5, 6, 7, 8]
        self.assertEqual(self.ranks_checked(*plugins), {"unruly.simple": counts, "own_process.simple": counts})
        self.assertEqual(self.saved()["skipped"], [])
        self.assertEqual(self.ranks_checked(*plugins, "--ranks", "3")["own_process.simple"], [3])
        self.assertEqual(self.ranks_checked(*plugins, "--in-process")["own_process.simple"], [1])

    def test_processes_alone_mean_every_count_up_to_that(self) -> None:
        self.assertEqual(
            self.ranks_checked("--plugin", UNRULY, "--processes", "6"), {"unruly.simple": [1, 2, 3, 4, 5, 6]}
        )
        flags = ["--plugin", UNRULY, "--processes", "2", "--rank-counts", "1,3"]
        self.assertEqual(self.ranks_checked(*flags), {"unruly.simple": [2, 6]})

    def test_the_printed_command_repeats_a_failure(self) -> None:
        self.ranks_checked("--plugin", UNRULY, "--processes", "3", "--set", "fault=wrong", status=7)
        repeat = self.saved()["trials"][0]["command"]
        self.assertIn("--processes 2 --ranks 1", repeat)
        self.assert_ends(self.execute(["sh", "-c", repeat]), 7)

"""Without a launcher: plugins that fail, exit or start processes, and signals."""

import os
import re
import signal
from pathlib import Path

from running import COLLRUN, PROGRAMS, UNRULY, Running, command, two_ranks


class FailingPlugin(Running):
    def test_its_own_message_is_reported_while_its_peers_read_its_memory(self) -> None:
        for program in PROGRAMS:
            for _ in range(20):
                finished = self.execute(command(program, "fail", *two_ranks(program)))
                self.assert_ends(finished, 1, "failed in launch on rank 1: my own message")
                self.assertNotIn("crashed", finished.out + finished.err + self.read("out.json"))
                self.assert_kept_the_first_result(program, finished)

    def test_so_is_a_failure_in_destroy(self) -> None:
        for program in PROGRAMS:
            finished = self.execute(command(program, "fail_in_destroy", *two_ranks(program)))
            self.assert_ends(finished, 1, "failed in destroy on rank 1: my own message")
            self.assertNotIn("crashed", finished.out + finished.err)

    def test_so_is_a_failure_on_the_first_thread(self) -> None:
        for more in [], ["--in-process"]:
            finished = self.execute(command("run", "fail", "--ranks", "1", *more))
            self.assert_ends(finished, 1, "failed in launch on rank 0: my own message")
            self.assert_kept_the_first_result("run", finished)

    def test_check_and_tune_call_it_an_error(self) -> None:
        self.assert_ends(self.execute(command("check", "fail", "--ranks", "2", "--junit", "out.xml")), 1)
        self.assertEqual(self.saved_statuses("check"), ["passed", "error"])
        self.assertIn('type="error"', self.read("out.xml"))
        self.assert_ends(self.execute(command("tune", "fail")), 1, "my own message")
        self.assertEqual([failure["status"] for failure in self.saved()["failed"]], ["error"])


class ExitingPlugin(Running):
    def test_an_exit_with_0_is_a_crash_with_or_without_in_process(self) -> None:
        for fault in "exit", "_exit", "errx", "pthread_exit":
            for program, more in ("run", []), *((program, ["--in-process"]) for program in PROGRAMS):
                with self.subTest(fault=fault, program=program, more=more):
                    finished = self.execute(command(program, fault, *two_ranks(program), *more))
                    self.assert_ends(finished, 1, fault if fault == "pthread_exit" else "exited with status 0")
                    self.assert_kept_the_first_result(program, finished)


class SpawningPlugin(Running):
    def test_its_children_end_with_the_worker(self) -> None:
        for fault, more, status in ("spawn", [], 0), ("spawn", ["--in-process"], 0), ("spawn_and_crash", [], 1):
            with self.subTest(fault=fault, more=more):
                finished = self.shell('"$@" | tail', command("run", fault, *more))
                self.assert_ends(finished, status)
                children = re.findall(r"child (\d+)", finished.err)
                self.assertEqual([Path("/proc", child).exists() for child in children], [False, False])

    def test_its_children_get_no_blocked_or_ignored_signal_from_collrun(self) -> None:
        def masks(text: str) -> list[int]:
            # The C library keeps the signals from 32 for itself.
            return [int(mask, 16) % 2**31 for mask in re.findall(r"Sig(?:Blk|Ign):\s*(\w+)", text)]

        inherited = masks(self.execute(["cat", "/proc/self/status"]).out)
        for more in [], ["--in-process"]:
            self.assertEqual(masks(self.execute(command("run", "spawn", *more)).err), inherited)

    def test_a_child_of_the_calling_shell_is_left_alone(self) -> None:
        script = 'exec > >(cat >copy; echo whole >>copy); exec "$@"'
        self.assert_ends(self.shell(f"({script}) | cat", command("run", "spawn")), 0)
        self.wait_until(lambda: self.read("copy").endswith("validated.\nwhole\n"))


class Signals(Running):
    def stop_with(self, number: int, program: str, *more: str, whole_group: bool = True) -> None:
        with self.subTest(signal=number, program=program, more=more):
            self.start(command(program, "hang", *two_ranks(program), *more))
            self.wait_for_message("hanging")
            (os.killpg if whole_group else os.kill)(self.process.pid, number)
            finished = self.finish()
            self.assert_ends(finished, 128 + number, "stopped by a signal")
            self.assert_kept_the_first_result(program, finished)

    def test_every_signal_that_asks_for_an_end_saves_what_was_measured(self) -> None:
        for name in "INT", "TERM", "QUIT", "USR1", "USR2", "XCPU", "ALRM", "RTMIN":
            self.stop_with(getattr(signal, "SIG" + name), "run")
        for program in PROGRAMS:
            self.stop_with(signal.SIGUSR1, program, whole_group=False)

    def test_so_it_does_with_in_process(self) -> None:
        for program in PROGRAMS:
            for number in signal.SIGINT, signal.SIGUSR1:
                self.stop_with(number, program, "--in-process")

    def test_nohup_still_protects_a_run(self) -> None:
        self.start(["nohup", *command("run", "hang", "-T", "8")])
        self.wait_for_message("hanging")
        os.killpg(self.process.pid, signal.SIGHUP)
        self.assert_ends(self.finish(), 4)


class Independent(Running):
    def test_every_program_reads_the_variable_in_the_same_way(self) -> None:
        # MPI sees no such launch, so only a process that ignores it can run.
        for value, is_on in ("1", True), ("true", True), ("yes", True), ("0", False), ("false", False), ("off", False):
            variables = ["env", "PMI_SIZE=2", "PMI_RANK=0", f"COLLRUN_INDEPENDENT={value}"]
            for program in PROGRAMS:
                with self.subTest(value=value, program=program):
                    finished = self.execute(variables + command(program, "none", *two_ranks(program)))
                    self.assert_ends(finished, 0 if is_on else 3)

    def test_a_value_that_means_neither_is_refused(self) -> None:
        for program in PROGRAMS:
            finished = self.execute(["env", "COLLRUN_INDEPENDENT=perhaps", *command(program)])
            self.assert_ends(finished, 255 if program == "perf" else 6, "perhaps")


class ManyCases(Running):
    deadline_seconds = 500

    def test_the_stated_limit_is_run_and_saved(self) -> None:
        sizes = ["-b", "4", "-e", "4000", "-i", "4", "--set", "unroll=" + ",".join(map(str, range(1, 101)))]
        plugin = UNRULY.replace("unruly", "plain_c")
        words = [COLLRUN, "--plugin", plugin, *sizes, "--ranks", "1", "--validate-only", "--benchmark_out=out.json"]
        self.assert_ends(self.execute(words), 0)
        self.assertEqual(len(self.saved()["untimed"]), 100_000)

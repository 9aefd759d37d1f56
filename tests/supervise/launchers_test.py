"""Under a real launcher, every way to end gives the documented exit code, message and file."""

import os
import signal
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

from launchers import is_mpich, mpiexec, srun, with_slurm
from running import BUILD, PROGRAMS, Finished, Running, command

RUNS = int(os.environ.get("COLLRUN_TEST_RUNS", "3"))
# The exit code, and a part of the one message.
ENDINGS = {
    "none": (0, ""),
    "wrong": (7, "wrong on rank 1"),
    "fail": (1, "unruly.simple failed in launch on rank 1: my own message"),
    "crash": (1, "the worker crashed with signal 11"),
    "hang": (4, "timed out after {} s while"),
    "bad flag": (6, "--bogus"),
    "missing plugin": (1, "cannot load ./libmissing.so"),
}
LAST_LINES = {"run": " validated", "check": " passed", "perf": "# Collective test concluded"}
CUT_OFF = "not every process can reach MPI rank 0"


def command_for(program: str, ending: str) -> list[str]:
    if ending == "bad flag":
        return command(program, "none", "--bogus")
    if ending == "missing plugin":
        return command(program, plugin="./libmissing.so")
    return command(program, ending)


def on_bad_network(fault: str) -> list[str]:
    return ["env", f"LD_PRELOAD={BUILD / 'tests/plugins/libbad_network.so'}", f"BAD_NETWORK={fault}"]


class Launched(Running):
    def assert_documented(self, program: str, ending: str, finished: Finished) -> None:
        status, message = ENDINGS[ending]
        if ending == "hang":
            message = message.format(finished.command[finished.command.index("-T") + 1])
        if program == "perf" and ending == "bad flag":
            status = 255
        if program == "perf" and ending == "wrong":
            self.assertRegex(finished.out, r"Out of bounds values : \d+ FAILED", finished)
            message = ""
        self.assert_ends(finished, status, message)
        messages = finished.err.count("collrun: ") - finished.err.count("collrun: warning: ")
        self.assertEqual(messages, 1 if message else 0, finished)
        if ending in ("fail", "crash"):
            self.assertIn("MPI rank 1 on host ", finished.err, finished)
        if ending == "none":
            self.assertEqual(set(self.saved_statuses(program)), {"passed"}, finished)
            self.assertIn(LAST_LINES[program], finished.out, finished)
        elif ending not in ("bad flag", "missing plugin"):
            self.assert_kept_the_first_result(program, finished)
        if ending == "wrong":
            self.assertEqual(len(self.saved_statuses(program)), 2, finished)
            self.assertIn(LAST_LINES[program], finished.out, finished)

    def run_to_ending(self, launcher: list[str], program: str, ending: str, can_connect: bool = True) -> Finished:
        """A short -T also bounds the steps before a hang, and the processes' time to connect. Where a busy machine
        overruns it there, the run says nothing about a hang, and is made again with a long -T."""
        words = launcher + command_for(program, ending)
        if ending != "hang":
            return self.execute(words)
        finished = self.execute([*words, "-T", "2"])
        reached_the_hang = "hanging" in finished.err and not (can_connect and CUT_OFF in finished.err)
        return finished if reached_the_hang else self.execute([*words, "-T", "30"])

    def try_every_ending(self, launcher: list[str]) -> None:
        for program in PROGRAMS:
            for ending in ENDINGS:
                right = 0
                for _ in range(RUNS):
                    with self.subTest(program=program, ending=ending):
                        finished = self.run_to_ending(launcher, program, ending)
                        self.assert_documented(program, ending, finished)
                        self.assertNotIn(CUT_OFF, finished.err)
                        right += 1
                print(f"{program}, {ending}: {right} of {RUNS}", file=sys.stderr)

    def try_without_connections(self, launcher: list[str]) -> None:
        cases = [("run", ending) for ending in ENDINGS] + [("check", "crash"), ("perf", "crash")]
        for program, ending in cases:
            with self.subTest(program=program, ending=ending):
                finished = self.run_to_ending(
                    launcher + on_bad_network("no_listen"), program, ending, can_connect=False
                )
                self.assert_documented(program, ending, finished)
                self.assertEqual(finished.err.count(CUT_OFF), 1, finished)


class Mpiexec(Launched):
    def test_every_ending_is_as_documented(self) -> None:
        self.try_every_ending(mpiexec())

    def test_endings_are_as_documented_where_no_port_can_be_opened(self) -> None:
        self.try_without_connections(mpiexec())

    def test_a_crash_is_reported_behind_a_firewall(self) -> None:
        finished = self.execute(mpiexec() + on_bad_network("no_connect") + command("run", "crash"))
        self.assert_documented("run", "crash", finished)
        self.assertIn(CUT_OFF, finished.err)

    def test_strangers_at_the_port_neither_join_nor_disturb(self) -> None:
        for ending in "none", "crash":
            finished = self.execute(mpiexec() + on_bad_network("strangers") + command("run", ending))
            self.assert_documented("run", ending, finished)
            self.assertIn("strangers have called", finished.err)
            self.assertNotIn(CUT_OFF, finished.err)

    def test_check_saves_the_crash_of_another_process_with_its_trial(self) -> None:
        self.assert_ends(self.execute(mpiexec(3) + command("check", "crash")), 1, "MPI rank 2 on host ")
        self.assertEqual(self.saved_statuses("check"), ["passed", "crashed"])

    def test_a_daemon_on_each_host_of_an_allocation_is_not_taken_for_srun(self) -> None:
        step = ["env", "SLURM_STEP_NUM_TASKS=2", "SLURM_PROCID=0"]
        for _ in range(RUNS):
            self.assert_documented("run", "wrong", self.execute(mpiexec() + step + command("run", "wrong")))

    def test_a_signal_to_the_launcher_saves_what_was_measured(self) -> None:
        for program, number in ("run", signal.SIGINT), ("check", signal.SIGTERM), ("perf", signal.SIGUSR1):
            with self.subTest(program=program, signal=number):
                self.start(mpiexec() + command(program, "hang"))
                self.wait_for_message("hanging")
                self.process.send_signal(number)
                finished = self.finish()
                # Open MPI's mpirun has a status of its own for a signal that ends it.
                self.assert_ends(finished, 128 + number if is_mpich() or number == signal.SIGUSR1 else 1)
                self.assert_kept_the_first_result(program, finished)

    def test_in_process_ends_in_the_same_ways(self) -> None:
        for ending in "none", "wrong", "fail":
            with self.subTest(ending=ending):
                self.assert_documented("run", ending, self.execute(mpiexec() + command("run", ending, "--in-process")))


def slurm_file(name: str) -> Path:
    return Path(os.environ["SLURM_CONF"]).with_name(name)


class Srun(Launched):
    def start(self, words: Sequence[str]) -> None:
        """On rare occasions Slurm's PMIx plugin fails before it starts any task, and srun exits with 0. That says
        nothing about collrun, so the step is started again."""
        started = slurm_file("task_started")
        for _ in range(3):
            started.unlink(missing_ok=True)
            super().start(words)
            self.wait_until(lambda: started.exists() or self.process.poll() is not None)
            if started.exists():
                return
            print(self.finish(), *slurm_file("slurmd.log").read_text().splitlines()[-12:], sep="\n", file=sys.stderr)
        self.fail("Slurm started no task in three tries")

    @with_slurm
    def test_a_step_that_slurm_fails_to_start_is_started_again(self) -> None:
        if is_mpich():
            self.skipTest("needs a launch through PMIx")
        # The plugin wants to make a folder of this name for the next job.
        slurm_file("tmp").joinpath("spmix_appdir_0_2.0").touch()
        self.assert_documented("run", "wrong", self.execute(srun() + command_for("run", "wrong")))
        self.assertIn("spmix_appdir_0_2.0", slurm_file("slurmd.log").read_text())

    @with_slurm
    def test_every_ending_is_as_documented(self) -> None:
        self.try_every_ending(srun())

    @with_slurm
    def test_endings_are_as_documented_where_no_port_can_be_opened(self) -> None:
        self.try_without_connections(srun())

    @with_slurm
    def test_kill_on_bad_exit_changes_nothing(self) -> None:
        for ending in "wrong", "crash", "bad flag":
            with self.subTest(ending=ending):
                finished = self.execute([*srun(), "--kill-on-bad-exit", *command_for("run", ending)])
                self.assert_documented("run", ending, finished)

    @with_slurm
    def test_a_signal_from_scancel_saves_what_was_measured(self) -> None:
        for program, name, number in ("run", "USR1", 10), ("check", "USR2", 12), ("perf", "TERM", 15):
            with self.subTest(program=program, signal=name):
                self.start([*srun(), "--job-name", name, *command(program, "hang")])
                self.wait_for_message("hanging")
                subprocess.run(["scancel", "--signal", name, "--name", name], check=True, timeout=60)
                finished = self.finish()
                self.assert_ends(finished, 128 + number)
                self.assert_kept_the_first_result(program, finished)

"""A Python file that does not import, defines nothing, raises, exits or hangs. None of this needs a package."""

import sys
import textwrap

from user import PLUGINS, UserTest

import collrun

UNRULY = PLUGINS / "unruly.py"
RIVAL = ["--plugin", "ar_lsa", "--device", "cpu"]
ONE_RANK = ["--ranks", 1, "--sizes", "8,64,128", "--min-time", 0]


class BadPythonFile(UserTest):
    def test_is_reported_with_its_traceback_and_the_other_plugins_run(self):
        for text, phrases in {
            "import no_such_package": [
                "ModuleNotFoundError",
                'bad.py", line 1, in <module>',
                f"The interpreter is {sys.executable}",
            ],
            "def f(:\n": ["SyntaxError", "def f(:"],
            "x = 1": ["it defines no algorithm"],
            "import sys; sys.exit(0)": ["it called sys.exit(0)", "line 1"],
            "import os; os._exit(0)": ["it exited with status 0 while loading"],
            "import ctypes; ctypes.string_at(8)": ["it crashed with signal 11", 'bad.py", line 1'],
            "raise ValueError('\\x1b[2J' + 'long ' * 9000)": ["ValueError: \\x1b[2Jlong"],
            "import collrun\n@collrun.algorithm\nclass A: ...": ['as in @collrun.algorithm("allreduce")', "line 2"],
            "import collrun\n@collrun.algorithm('allreduce')\nclass A: ...": ["no class with a method launch"],
            "import collrun\n@collrun.algorithm('allreduce', promises=['fast'])\nclass A:\n launch = 1": [
                "'fast' is none of the promises: in_place,"
            ],
            "import collrun\n@collrun.algorithm('allreduce', name='a b')\nclass A:\n launch = 1": [
                "the name of algorithm 0"
            ],
            "import collrun\ncollrun.check(__file__)": ["the runner imports this file again"],
        }.items():
            with self.subTest(text):
                path = self.write("bad.py", text)
                printed = self.collrun(
                    "--plugin", path, *RIVAL, "--algo", "auto", "--sizes", 64, "--validate-only", status=1
                )
                self.assert_has(printed, f"cannot load {path}: ", "1 case validated", *phrases)
                self.assertNotIn("\x1b", printed)
                self.assertNotIn("hosting", printed.partition("cannot load")[2])

    def test_an_import_that_hangs_is_cut_short_once_for_all_processes(self):
        self.write("bad.py", "import time\ntime.sleep(1000)")
        words = [
            *RIVAL,
            "--plugin",
            "bad.py",
            "--algo",
            "auto",
            "--sizes",
            64,
            "--validate-only",
            "-T",
            4,
            "--processes",
            2,
        ]
        printed = self.collrun(*words, status=1)
        self.assert_has(printed, "still being imported after 3 s", "time.sleep(1000)", "1 case validated")
        self.assertEqual(printed.count("collrun: cannot load"), 1)

    def test_an_import_that_fails_in_one_process_only_gives_its_cause(self):
        once = """
            import contextlib, os
            with contextlib.suppress(FileExistsError):
                os.mkdir("failed")
                raise OSError("only here")
        """
        plugin = self.write("once.py", UNRULY.read_text() + textwrap.dedent(once))
        printed = self.collrun("--plugin", plugin, *RIVAL, "--sizes", 64, "--processes", 2, status=1)
        self.assert_has(printed, "only here", "Another process could load more")

    def test_alone_it_ends_every_subcommand(self):
        self.write("bad.py", "1 / 0")
        for subcommand in ["run"], ["check"], ["list"], ["tune", "--output", "tuning.json"]:
            self.assertIn("ZeroDivisionError", self.collrun(*subcommand, "--plugin", "bad.py", status=1))
        self.assertIn("there is no such file", self.collrun("--plugin", "./absent.py", status=1))
        self.assertIn("ar_lsa", self.collrun("list", "--plugin", "bad.py", "--plugin", "ar_lsa", status=1))

    def test_a_missing_interpreter_is_named(self):
        self.environment["COLLRUN_PYTHON"] = "/no/python"
        self.assert_has(
            self.execute(collrun.prefix() / "bin/collrun", "--plugin", UNRULY, status=1),
            "/no/python does not start",
            "COLLRUN_PYTHON",
        )

    def test_a_class_that_no_process_can_import_is_refused(self):
        @collrun.algorithm("allreduce")
        class Local:
            def launch(self, call): ...

        with self.assertRaisesRegex(ValueError, "must be at the top level of a .py file"):
            collrun.check(Local)


class BadPythonAlgorithm(UserTest):
    def test_run_reports_it_keeps_its_results_and_goes_on_with_the_others(self):
        for fault, status, phrases in [
            (
                "raises",
                1,
                [
                    "failed in launch on rank 0: ValueError: the \\x1b[31mtile is",
                    "in launch",
                    "in misbehave",
                    "raise ValueError(",
                ],
            ),
            ("exits", 1, ["it called sys.exit(0)", "in misbehave"]),
            ("exits_at_once", 1, ["the worker exited with status 0"]),
            ("crashes", 1, ["crashed with signal 11", "in misbehave"]),
            ("hangs", 4, ["timed out after 3 s", "had not returned from launch", "Python was here", "in misbehave"]),
        ]:
            with self.subTest(fault):
                words = [
                    "--plugin",
                    UNRULY,
                    *RIVAL,
                    "--algo",
                    "copy,auto",
                    *ONE_RANK,
                    "--set",
                    f"fault={fault}",
                    "--benchmark_out",
                    "run.json",
                ]
                self.assert_has(self.collrun(*words, "-T", 3 if fault == "hangs" else 60, status=status), *phrases)
                records = collrun.load_results(self.folder / "run.json")
                self.assertEqual([one["status"] for one in records if one["plugin"] == "unruly"], ["timed", "error"])
                self.assertEqual([one["status"] for one in records if one["plugin"] == "ar_lsa"], ["timed"] * 3)

    def test_check_has_the_traceback_in_its_findings_and_goes_on(self):
        with self.assertRaises(collrun.CheckFailed) as failure:
            collrun.check(UNRULY, ranks=1, trial="sizes", set={"fault": ["raises", "raises_in_init", "none"]})
        first, second, third = failure.exception.records
        self.assert_has(first["message"], "Traceback", "in misbehave")
        self.assert_has(second["message"], "failed in create", "scratch cannot have -1 bytes", "in __init__")
        self.assertEqual((third["status"], third["paths"]), ("passed", ["the only path"]))

    def test_supports_that_raises_is_located(self):
        printed = self.collrun("--plugin", UNRULY, *ONE_RANK, "--set", "fault=raises_in_supports", status=1)
        self.assertIn("ZeroDivisionError: division by zero; in supports at unruly.py:", printed)

    def test_an_exit_is_no_success_in_process(self):
        self.assertIn(
            "exited with status 0",
            self.collrun("--plugin", UNRULY, *ONE_RANK, "--set", "fault=exits_at_once", "--in-process", status=1),
        )

    def test_a_compilation_is_no_hang_and_takes_none_of_a_trials_time(self):
        trials = collrun.check(
            UNRULY, ranks=1, trial="sizes", sizes=[8, 64, 128], set={"fault": "compiles"}, timeout=2, trial_time=4
        )
        self.assertEqual(self.statuses(trials), {"sizes": "passed"})

    def test_what_it_prints_is_not_lost(self):
        self.assertIn("said the plugin", self.collrun("--plugin", UNRULY, *ONE_RANK, "--set", "fault=prints"))

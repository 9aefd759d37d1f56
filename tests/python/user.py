"""A test case with a folder of its own, in which it uses collrun as the installed package gives it."""

import functools
import importlib.util
import os
import re
import subprocess
import sys
import tempfile
import textwrap
import unittest
from pathlib import Path

import collrun

HERE = Path(__file__).resolve().parent
PLUGINS = HERE / "plugins"
EXAMPLES = collrun.prefix() / "share/collrun/examples"
if not EXAMPLES.exists():
    EXAMPLES = HERE.parents[1] / "sdk/examples"
BUILD = Path(os.environ["COLLRUN_BUILD_DIR"])
# Limits that a loaded machine does not reach.
PATIENT = {"timeout": 120, "trial_time": 600}


def needs(*modules):
    """Where COLLRUN_TEST_ALL_PACKAGES is set, a missing one fails the test instead."""
    missing = [name for name in modules if importlib.util.find_spec(name) is None]
    return unittest.skipIf(missing and "COLLRUN_TEST_ALL_PACKAGES" not in os.environ, f"needs {', '.join(missing)}")


def manual_example(page, name):
    text = (HERE.parents[1] / "sdk/docs" / page).read_text()
    return re.search(rf"^```\w+ {re.escape(name)}\n(.*?)^```", text, re.M | re.S)[1]


@functools.cache
def has_gpu():
    return (
        subprocess.run(
            [sys.executable, "-c", "import torch; assert torch.cuda.is_available()"], capture_output=True
        ).returncode
        == 0
    )


class UserTest(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory(prefix="collrun-test-")
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)
        self.environment = {
            **os.environ,
            "PYTHONDONTWRITEBYTECODE": "1",
            "OMP_NUM_THREADS": "1",
            "GLOO_SOCKET_IFNAME": "lo",
        }

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text))
        return path

    def execute(self, *words, status=0):
        """Returns all that it printed."""
        finished = subprocess.run(
            list(map(str, words)),
            cwd=self.folder,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
            timeout=550,
        )
        self.assertEqual(finished.returncode, status, finished.stdout)
        return finished.stdout

    def collrun(self, *words, status=0):
        return self.execute(sys.executable, "-m", "collrun", *words, status=status)

    def starter(self, language, old=None, new=""):
        """Its file, with one text replaced."""
        folder = tempfile.mkdtemp(prefix="starter_", dir=self.folder)
        self.collrun("new", folder, "--language", language)
        path = Path(folder, "plugin.py")
        if old is not None:
            self.assertEqual(path.read_text().count(old), 1)
            path.write_text(path.read_text().replace(old, new))
        return path

    def assert_has(self, text, *phrases):
        for phrase in phrases:
            self.assertIn(phrase, text)

    def statuses(self, trials):
        return {trial["trial"]: trial["status"] for trial in trials}

    def on_ranks(self, module, function, ranks, *arguments, statuses=None):
        """Runs a function of a module here in a process for each rank. Returns what each printed."""
        script = f"import sys, ranks, {module}; {module}.{function}(ranks.Rank(*sys.argv[1:4]), *sys.argv[4:])"
        environment = {
            **self.environment,
            "PYTHONPATH": os.pathsep.join(filter(None, [str(HERE), self.environment.get("PYTHONPATH")])),
        }
        folder = Path(tempfile.mkdtemp(dir=self.folder))
        processes = []
        for rank in range(ranks):
            with open(folder / f"log{rank}", "w") as log:
                words = [sys.executable, "-c", script, str(rank), str(ranks), str(folder), *map(str, arguments)]
                processes.append(subprocess.Popen(words, cwd=self.folder, env=environment, stdout=log, stderr=log))
            self.addCleanup(processes[-1].wait)
            self.addCleanup(processes[-1].kill)
        ended = [process.wait(500) for process in processes]
        logs = [(folder / f"log{rank}").read_text() for rank in range(ranks)]
        self.assertEqual(ended, statuses or [0] * ranks, "\n".join(logs))
        return logs

"""`collrun check` and `collrun run` as functions. Each starts the program, so a plugin's crash or hang stays there."""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from collrun.declarations import AlgorithmDeclaration, declaration_of
from collrun.errors import CheckFailed, CommandFailed, NothingTested
from collrun.hosting.plugin_file import is_importing, plugin_name_of
from collrun.installation import prefix, program_environment
from collrun.results import load_results

Plugin = type | str | os.PathLike[str]
FLAG_NAMES = {"types": "--datatype", "ops": "--op", "graph": "-G", "timeout": "-T", "parameters": "--with"}
NOTHING_RAN = 5


def check(*plugins: Plugin, **flags: object) -> list[dict[str, Any]]:
    """Runs the trials on algorithm classes, plugin files or plugin names, and returns a record for each trial.

    Raises CheckFailed with the report, or NothingTested. A keyword is a flag, as in `rank_counts=[2, 8]`.
    """
    __tracebackhide__ = True  # pytest then shows the report without this function's source.
    with tempfile.TemporaryDirectory() as folder:
        path = Path(str(flags.pop("json", None) or Path(folder, "check.json")))
        status, text, is_written = _run_program("check", plugins, {**flags, "json": path}, path)
        trials: list[dict[str, Any]] = json.loads(path.read_bytes())["trials"] if is_written else []
    if status == NOTHING_RAN and is_written:
        raise NothingTested(text)
    if status != 0:
        raise CheckFailed(text, status, trials)
    print(text)
    return trials


def run(*plugins: Plugin, **flags: object) -> list[dict[str, Any]]:
    """Validates and times them in one run, and returns the records of `load_results`. Raises CommandFailed."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(str(flags.pop("benchmark_out", None) or Path(folder, "run.json")))
        status, text, is_written = _run_program("run", plugins, {**flags, "benchmark_out": path}, path)
        records = load_results(path) if is_written else []
    if status != 0:
        raise CommandFailed(text, status, records)
    return records


def _run_program(
    subcommand: str, plugins: Sequence[Plugin], flags: Mapping[str, object], output: Path
) -> tuple[int, str, bool]:
    """The exit status, all that it printed, and whether it wrote the output."""
    if is_importing():
        raise RuntimeError(
            'the runner imports this file again. Call collrun under `if __name__ == "__main__":`, or in a test.'
        )
    words = [str(prefix() / "bin/collrun"), subcommand, *_plugin_words(plugins, "algo" not in flags)]
    for name, value in flags.items():
        words += _flag_words(name, value)
    # The plugin's imports are found as they were here, and as they are for pytest's rootdir.
    environment = program_environment() | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
    before = output.stat().st_mtime_ns if output.exists() else None
    finished = subprocess.run(words, env=environment, stdin=subprocess.DEVNULL, capture_output=True, errors="replace")
    is_written = output.exists() and output.stat().st_mtime_ns != before
    return finished.returncode, (finished.stderr + finished.stdout).rstrip(), is_written


def _plugin_words(plugins: Sequence[Plugin], chooses_algorithms: bool) -> list[str]:
    words, globs = [], []
    for plugin in plugins:
        file = _file_of(plugin) if isinstance(plugin, type) else os.fspath(plugin)
        declaration = declaration_of(plugin)
        words += ["--plugin", file]
        globs.append(
            f"{plugin_name_of(file)}.{declaration.name if isinstance(declaration, AlgorithmDeclaration) else '*'}"
        )
    has_class = any(isinstance(plugin, type) for plugin in plugins)
    return [*words, "--algo", ",".join(globs)] if has_class and chooses_algorithms else words


def _file_of(decorated: type) -> str:
    if not isinstance(declaration_of(decorated), AlgorithmDeclaration):
        raise TypeError(f"{decorated.__name__} is no algorithm. Put @collrun.algorithm(...) before it.")
    module = sys.modules.get(decorated.__module__)
    file = getattr(module, "__file__", None) or ""
    if not file.endswith(".py") or getattr(module, decorated.__name__, None) is not decorated:
        raise ValueError(
            f"{decorated.__qualname__} must be at the top level of a .py file, which the runner's processes import."
        )
    return os.path.abspath(file)


def _flag_words(name: str, value: object) -> list[str]:
    flag = FLAG_NAMES.get(name, "--" + (name if name.startswith("benchmark_") else name.replace("_", "-")))
    if value is None or isinstance(value, bool):
        return [flag] if value else []
    if isinstance(value, Mapping):
        return [word for key, one in value.items() for word in (flag, f"{key}={_flag_text(one)}")]
    return [flag, _flag_text(value)]


def _flag_text(value: object) -> str:
    if isinstance(value, Iterable) and not isinstance(value, str):
        return ",".join(map(_flag_text, value))
    return str(value) if isinstance(value, str | os.PathLike) else str(value).removeprefix("torch.")

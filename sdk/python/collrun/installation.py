"""Where collrun's programs and libraries are, and the environment in which they start."""

from __future__ import annotations

import os
import signal
import sys
from pathlib import Path
from typing import NoReturn


def prefix() -> Path:
    """The folder with bin/, include/, lib/ and share/. Give it to CMake as collrun_ROOT."""
    # Links stay unresolved, since a build tree has one to the source.
    package = Path(os.path.abspath(__file__)).parent
    return package if (package / "bin").is_dir() else package.parents[3]


def program_environment() -> dict[str, str]:
    """This one, with this interpreter for plugins. NVIDIA's wheels come after whatever the user has chosen."""
    environment = {**os.environ, "COLLRUN_PYTHON": sys.executable}
    wheels = [Path(folder, "nvidia") for folder in sys.path if folder]
    for variable, patterns in ("LD_LIBRARY_PATH", ["nccl/lib", "nvshmem/lib"]), ("PATH", ["cu[0-9]*/bin"]):
        found = [str(folder) for root in wheels for pattern in patterns for folder in sorted(root.glob(pattern))]
        if found:
            environment[variable] = os.pathsep.join(filter(None, [environment.get(variable), *found]))
    return environment


def restore_signals() -> None:
    """Undoes what Python does to them at its start."""
    for number in signal.SIGPIPE, signal.SIGXFSZ:
        signal.signal(number, signal.SIG_DFL)
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)


def start_program(name: str | None = None) -> NoReturn:
    """Each of the wheel's commands. The program stands in for nccl-tests under those names."""
    restore_signals()
    os.execve(prefix() / "bin/collrun", [name or sys.argv[0], *sys.argv[1:]], program_environment())

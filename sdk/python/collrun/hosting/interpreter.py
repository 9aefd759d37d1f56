"""The interpreter's life as the collrun program. The runner forks it before any plugin is imported."""

from __future__ import annotations

import ctypes
import faulthandler
import io
import os
import sys
from collections.abc import Callable
from ctypes import CFUNCTYPE, POINTER, c_char_p, c_double, c_ulong, c_void_p
from pathlib import Path
from typing import Any

from collrun import compilations
from collrun.hosting.failures import import_failure_text, thread_stacks
from collrun.hosting.lasting import keep_thread_state, lasting_address, lasting_text
from collrun.hosting.plugin_file import import_plugin
from collrun.hosting.plugin_table import make_plugin_table
from collrun.hosting.program import program_library
from collrun.installation import restore_signals

Load = CFUNCTYPE(c_void_p, c_char_p, CFUNCTYPE(None, c_void_p, c_double), c_void_p, POINTER(c_void_p))
Stacks = CFUNCTYPE(c_void_p)
Interrupt = CFUNCTYPE(None, c_ulong)


class Hooks(ctypes.Structure):
    """PythonHooks of runner/supervise/python_plugins.hpp."""

    _fields_ = [("load", Load), ("stacks", Stacks), ("interrupt", Interrupt)]


def load(path: bytes, excuse: Callable[[int, float], None], context: int, error: Any) -> int | None:
    keep_thread_state()
    try:
        compilations.watch.start(lambda seconds: excuse(context, seconds))
        if not faulthandler.is_enabled():
            faulthandler.enable(all_threads=False)
        file = Path(os.fsdecode(path))
        return lasting_address(make_plugin_table(file, import_plugin(file)))
    except BaseException as failure:
        error[0] = lasting_text(import_failure_text(failure))
        return None


def interrupt(thread: int) -> None:
    ctypes.pythonapi.PyThreadState_SetAsyncExc(c_ulong(thread), ctypes.py_object(SystemExit))


def main() -> None:
    words = [os.fsencode(word) for word in sys.argv[1:]]
    del sys.argv[1:]
    restore_signals()
    # A worker ends without flushing Python's buffers.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(line_buffering=True)
    # A rank that spins in Python keeps the others from running for this long.
    sys.setswitchinterval(1e-4)
    library = program_library()
    # Under --in-process, only the runner's own _exit keeps a plugin's from passing for success.
    os._exit = library._exit
    hooks = Hooks(Load(load), Stacks(lambda: lasting_text(thread_stacks())), Interrupt(interrupt))
    status = library.collrun_python_main(len(words), (c_char_p * (len(words) + 1))(*words), ctypes.byref(hooks))
    # The interpreter's own shutdown would wait for whatever threads a plugin has left.
    ctypes.CDLL(None).exit(status)

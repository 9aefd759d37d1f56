"""lib/libcollrun_program.so, which is the collrun program as a library. See runner/python/entry.cpp."""

from __future__ import annotations

import ctypes
import functools
from ctypes import c_int, c_void_p

from collrun.installation import prefix


@functools.cache
def program_library() -> ctypes.CDLL:
    # Globally, since NCCL looks for its profiler among the program's symbols.
    library = ctypes.CDLL(str(prefix() / "lib/libcollrun_program.so"), ctypes.RTLD_GLOBAL)
    library.collrun_python_signal.argtypes = [c_void_p, c_int]
    library.collrun_python_wait.argtypes = [c_void_p, c_void_p, c_void_p, c_void_p, c_int]
    return library

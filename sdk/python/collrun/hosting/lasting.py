"""What must outlast a call from the runner: objects whose addresses it keeps, and the state of its threads."""

from __future__ import annotations

import ctypes
import functools
import threading
from typing import Any

_kept: list[Any] = []
_thread = threading.local()


def keep_thread_state() -> None:
    """Python frees a foreign thread's state after each call. pybind11 goes on using it, and CuPy's stream is there."""
    if not hasattr(_thread, "is_kept"):
        _thread.is_kept = True
        ctypes.pythonapi.PyGILState_Ensure()


def lasting_address(value: Any) -> int:
    _kept.append(value)
    return ctypes.addressof(value)


@functools.cache
def lasting_text(text: str) -> int:
    return lasting_address(ctypes.create_string_buffer(text.encode(errors="replace")))

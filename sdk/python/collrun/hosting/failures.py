"""From exceptions to statuses, messages and tracebacks. A traceback leaves out this package's own frames."""

from __future__ import annotations

import ctypes
import os
import sys
import threading
import traceback
from collections.abc import Callable, Iterable
from typing import Any

from collrun import abi
from collrun.errors import Aborted, Declined, Wrong
from collrun.hosting.lasting import keep_thread_state

PACKAGE = os.path.dirname(os.path.dirname(__file__)) + os.sep
STATUSES = {Declined: abi.DECLINED, Wrong: abi.WRONG, Aborted: abi.ABORTED}


class UnusablePlugin(Exception):
    """Its text is all that there is to say."""


def plugins_frames(frames: Iterable[traceback.FrameSummary]) -> list[traceback.FrameSummary]:
    return [frame for frame in frames if not frame.filename.startswith((PACKAGE, "<frozen ", "<string>"))]


def summary_of(error: BaseException) -> str:
    if isinstance(error, SystemExit):
        return f"it called sys.exit({'' if error.code is None else repr(error.code)})."
    lines = "".join(traceback.format_exception_only(error)).strip().splitlines()
    return lines[-1] if isinstance(error, SyntaxError) else lines[0]


def traceback_of(error: BaseException) -> str:
    whole = traceback.TracebackException.from_exception(error)
    link: traceback.TracebackException | None = whole
    while link is not None:
        link.stack[:] = plugins_frames(link.stack)
        link = link.__cause__ or link.__context__
    return "".join(whole.format()).rstrip()


def import_failure_text(error: BaseException) -> str:
    """It completes "cannot load FILE: "."""
    if isinstance(error, UnusablePlugin):
        return str(error)
    cure = (
        f"\nThe interpreter is {sys.executable}. COLLRUN_PYTHON names another."
        if isinstance(error, ImportError)
        else ""
    )
    return f"{summary_of(error)}\n{traceback_of(error)}{cure}"


def thread_stacks() -> str:
    """Each distinct stack in a plugin's code, after a line break."""
    stacks: dict[str, None] = {}
    for thread, top in sys._current_frames().items():
        frames = plugins_frames(traceback.extract_stack(top))
        is_pythons_own = bool(frames) and frames[0].filename == threading.__file__
        if frames and thread != threading.get_ident() and not is_pythons_own:
            stacks["".join(traceback.format_list(frames[-12:])).rstrip()] = None
    return "".join(f"\nPython was here (most recent call last):\n{stack}" for stack in list(stacks)[:4])


def write_message(message: Any, text: str) -> None:
    message[0].text = text.encode(errors="replace").replace(b"\0", b" ")[:511].decode(errors="ignore").encode()


def guarded(body: Callable[..., object], host_of: Callable[..., abi.Host] | None = None) -> Callable[..., int]:
    """A function of the ABI, whose last argument is its message. `body` gets the others, and may return its text.

    The traceback goes to the host that `host_of` finds among the arguments or, in short, into the message.
    """

    def call(*arguments: Any) -> int:
        keep_thread_state()
        *given, message = arguments
        try:
            if isinstance(text := body(*given), str):
                write_message(message, text)
            return abi.OK
        except BaseException as error:
            status = next((code for kind, code in STATUSES.items() if isinstance(error, kind)), abi.ERROR)
            text = summary_of(error) if status == abi.ERROR else str(error)
            if status == abi.ERROR and host_of is not None:
                host = host_of(*given)
                host.log(ctypes.addressof(host), abi.LOG_DETAIL, traceback_of(error).encode(errors="replace")[-12000:])
            elif status == abi.ERROR:
                frames = reversed(plugins_frames(traceback.extract_tb(error.__traceback__)))
                text = text[:250] + "".join(
                    f"; in {frame.name} at {os.path.basename(frame.filename)}:{frame.lineno}" for frame in frames
                )
            write_message(message, text)
            return status

    return call

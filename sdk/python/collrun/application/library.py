"""One collrun_communicator of libcollrun.so. Statuses become exceptions here."""

from __future__ import annotations

import ctypes
import functools
import logging
import os
import struct
import weakref
from collections.abc import Callable, Sequence
from ctypes import byref, c_uint64, c_void_p
from typing import Any, NoReturn

from collrun import abi
from collrun.errors import Error, PeerError
from collrun.installation import prefix

AllGather = Callable[[bytes], Sequence[bytes]]

# collrun_request. Packing it is several times as quick as filling a ctypes struct.
REQUEST = struct.Struct("=3Q2I4QiI8Q")


@functools.cache
def _library() -> ctypes.CDLL:
    return ctypes.CDLL(str(prefix() / "lib/libcollrun.so"))


def _log(_context: int, level: int, text: bytes) -> None:
    logging.getLogger("collrun").log(
        logging.WARNING if level == abi.LOG_WARNING else logging.DEBUG, "%s", text.decode(errors="replace")
    )


def _destroy(pointer: c_void_p, _settings: object) -> None:
    """The settings hold the log's C function, which must last until here."""
    _library().collrun_communicator_destroy(pointer)


_handles: weakref.WeakSet[Handle] = weakref.WeakSet()


def _disown_in_child() -> None:
    for handle in _handles:
        handle.pointer = c_void_p()


os.register_at_fork(after_in_child=_disown_in_child)


class Handle:
    """It is destroyed with its last reference, or when the interpreter exits."""

    def __init__(self, all_gather: AllGather, size: int, **settings: object) -> None:
        failures: list[BaseException] = []
        callback = [all_gather]  # Emptied below: the table outlives this object, and must not keep its owner alive.

        def gather(_context: int, mine: int, whole: int, nbytes: int) -> int:
            try:
                parts = [bytes(part) for part in callback[0](ctypes.string_at(mine, nbytes))]
                if [len(part) for part in parts] != [nbytes] * size:
                    raise ValueError(f"the all-gather must return the {nbytes} bytes of each of {size} ranks.")
                ctypes.memmove(whole, b"".join(parts), nbytes * size)
                return 0
            except BaseException as failure:
                failures.append(failure)
                return 1

        self.size = size
        self.pointer = c_void_p()
        self._message = abi.Message()
        self._message_pointer = byref(self._message)
        self._launch = _library().collrun_communicator_launch
        table = abi.filled(abi.CommunicatorSettings, size=size, all_gather=gather, log=_log, **settings)
        status = _library().collrun_communicator_create(byref(table), byref(self.pointer), self._message_pointer)
        callback.clear()
        if failures:
            raise failures[0]
        if status != abi.OK:
            self._raise(status)
        weakref.finalize(self, _destroy, self.pointer, table)
        _handles.add(self)

    def _raise(self, status: int) -> NoReturn:
        if status == abi.DECLINED and not self.pointer and self in _handles:
            raise Error("a communicator cannot be used in a forked process. Make another there.")
        kinds: dict[int, type[Exception]] = {abi.DECLINED: ValueError, abi.ERROR_COMMUNICATION: PeerError}
        raise kinds.get(status, Error)(abi.text_of(self._message))

    def call(self, name: str, *arguments: Any) -> None:
        if status := getattr(_library(), f"collrun_communicator_{name}")(
            self.pointer, *arguments, self._message_pointer
        ):
            self._raise(status)

    def launch(self, request: bytes) -> None:
        if status := self._launch(self.pointer, request, self._message_pointer):
            self._raise(status)

    def describe(self, request: bytes) -> str:
        self.call("describe", request)
        return abi.text_of(self._message)

    def all_gather(self, mine: bytes) -> list[bytes]:
        whole = ctypes.create_string_buffer(len(mine) * self.size)
        self.call("all_gather", mine, whole, c_uint64(len(mine)))
        data = whole.raw
        return [data[rank * len(mine) : (rank + 1) * len(mine)] for rank in range(self.size)]

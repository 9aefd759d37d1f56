"""Signals between ranks on the CPU. NumPy has no atomics, and a waiting rank must not hold the interpreter's lock."""

from __future__ import annotations

import ctypes
from collections.abc import Iterable
from typing import Any

from collrun.errors import Aborted
from collrun.hosting.program import program_library
from collrun.services import Setup

LINE_BYTES = 64


class Signals:
    """A counter for each pair of ranks. A rank's writes before `signal` are seen by the peer after its `wait`.

    Make it in `__init__`, on all ranks. Peers are places in the peer group, and None stands for all of them.
    """

    def __init__(self, setup: Setup) -> None:
        if setup.device != "cpu":
            raise ValueError("collrun.Signals is for the CPU. On a GPU, signal from the kernel.")
        self._team = ctypes.addressof(setup._team)
        self._place = setup.team.peer_index
        self._all = tuple(range(len(setup.team.peer_ranks)))
        self._counters = setup.allocate_scratch(LINE_BYTES * len(self._all)).peer_addresses
        self._awaited = [0] * len(self._all)
        self._tables: dict[tuple[int, ...], tuple[Any, Any, Any]] = {}
        self._library = program_library()

    def signal(self, peers: Iterable[int] | None = None) -> None:
        chosen = self._all if peers is None else tuple(peers)
        self._library.collrun_python_signal(self._tables_for(chosen)[0], len(chosen))

    def wait(self, peers: Iterable[int] | None = None) -> None:
        """For one more signal from each."""
        chosen = self._all if peers is None else tuple(peers)
        _, incoming, numbers = self._tables_for(chosen)
        for peer in chosen:
            self._awaited[peer] += 1
        wanted = (ctypes.c_uint32 * len(chosen))(*(self._awaited[peer] for peer in chosen))
        if not self._library.collrun_python_wait(self._team, incoming, numbers, wanted, len(chosen)):
            raise Aborted("the call was aborted while it waited for a peer")

    def barrier(self) -> None:
        self.signal()
        self.wait()

    def _tables_for(self, peers: tuple[int, ...]) -> tuple[Any, Any, Any]:
        if peers not in self._tables:
            if not set(peers) <= set(self._all):
                raise ValueError(f"the peers are 0 to {len(self._all) - 1}, not {peers}.")
            addresses = ctypes.c_void_p * len(peers)
            self._tables[peers] = (
                addresses(*(self._counters[peer] + LINE_BYTES * self._place for peer in peers)),
                addresses(*(self._counters[self._place] + LINE_BYTES * peer for peer in peers)),
                (ctypes.c_int32 * len(peers))(*peers),
            )
        return self._tables[peers]

"""The memory behind `Communicator.empty`.

Freeing is collective, and Python drops a tensor at a different moment on each rank. So a dropped block waits for the
next allocation, at which the ranks free what all of them have dropped.
"""

from __future__ import annotations

import weakref
from ctypes import byref, c_uint64, c_void_p

from collrun.application.frameworks import Memory
from collrun.application.library import Handle


class SymmetricMemory:
    def __init__(self, handle: Handle) -> None:
        self._handle = handle
        self._blocks: dict[int, weakref.ref[Memory]] = {}  # By address, in one order on all ranks.

    def allocate(self, nbytes: int, stream: int) -> Memory:
        dropped = self._handle.all_gather(bytes(block() is None for block in self._blocks.values()))
        for place, address in enumerate(list(self._blocks)):
            if all(of_rank[place] for of_rank in dropped):
                self._handle.call("free", c_void_p(address), c_void_p(stream))
                del self._blocks[address]
        start = c_void_p()
        self._handle.call("allocate", c_uint64(nbytes), c_void_p(stream), byref(start))
        memory = Memory(start.value or 0, nbytes, self._handle)
        self._blocks[memory.address] = weakref.ref(memory)
        return memory

"""The collrun_allocator of a function `allocate(host, nbytes)`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from collrun import abi
from collrun.declarations import Block
from collrun.hosting.devices import open_device
from collrun.hosting.failures import guarded
from collrun.hosting.process_group import join_process_group
from collrun.services import Host

ALIGNMENT = 4096


def _address_of(memory: Any) -> int:
    if isinstance(memory, int):
        return memory
    if hasattr(memory, "data_ptr"):
        return int(memory.data_ptr())
    interface = getattr(memory, "__cuda_array_interface__", None) or memory.__array_interface__
    return int(interface["data"][0])


class AllocatorBridge:
    def __init__(self, allocate: Callable[[Host, int], Any], device: str, needs_group: bool) -> None:
        self._allocate = allocate
        self._device = device
        self._needs_group = needs_group
        self._blocks: dict[int, Block] = {}  # By the address that the runner has.

        def host_of(_table: int, host: Any, *_rest: object) -> Any:
            return host[0]

        self.table = abi.filled(
            abi.Allocator, allocate=guarded(self._make_block, host_of), release=guarded(self._release, host_of)
        )

    def owner_at(self, address: int) -> Any:
        return self._blocks[address].memory

    def _make_block(self, _table: int, host_table: Any, team: Any, nbytes: int, pointer: Any) -> None:
        host = Host(host_table[0], team[0])
        device = open_device(self._device, host.team.device_index, 0)
        if self._needs_group:
            host.group = join_process_group(host, self._device)
        device.make_current()
        # The runner's buffers start on a page, and a framework's need not.
        made = self._allocate(host, nbytes + ALIGNMENT)
        device.finish_work()
        block = made if isinstance(made, Block) else Block(made)
        if getattr(block.memory, "nbytes", nbytes + ALIGNMENT) < nbytes + ALIGNMENT:
            raise ValueError(f"the allocator was asked for {nbytes + ALIGNMENT} bytes, and gave {block.memory.nbytes}.")
        start = _address_of(block.memory)
        shifts = host.all_gather(-start % ALIGNMENT)
        shown = pointer[0]
        shown.local = start + shifts[host.rank]
        if block.peers:
            for place, (rank, address) in enumerate(zip(host.team.peer_ranks, block.peers, strict=True)):
                shown.peers[place] = address + shifts[rank]
        if block.multicast and len(set(shifts)) == 1:
            shown.multicast = block.multicast + shifts[0]
        self._blocks[shown.local] = block

    def _release(self, _table: int, _host: Any, _team: Any, pointer: Any) -> None:
        if release := self._blocks.pop(pointer[0].local).release:
            release()

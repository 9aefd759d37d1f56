"""The host's services. All but `warn` and `debug` are collective, and refused inside `launch`."""

from __future__ import annotations

import ctypes
import pickle
from collections.abc import Callable
from typing import Any, TypeVar

from collrun import abi
from collrun.buffers import Buffer, Device
from collrun.calls import Team, Value
from collrun.elements import TYPES, element_type
from collrun.errors import Error

T = TypeVar("T")


def read_team(team: abi.Team) -> Team:
    lengths = {"host_of_rank": team.size, "peer_ranks": team.peer_count, "peer_group_of_rank": team.size}
    fields: dict[str, Any] = {name: getattr(team, name) for name in Team.__dataclass_fields__}
    return Team(**fields | {name: tuple(fields[name][:length]) for name, length in lengths.items()})


class Host:
    """What an allocator is given, and part of a `Setup`."""

    def __init__(self, host: abi.Host, team: abi.Team) -> None:
        self._host = host
        self._team = team
        self.team = read_team(team)
        self.rank = self.team.rank
        self.ranks = self.team.size
        # A torch.distributed group of all ranks, for an algorithm that needs "process_group".
        self.group: Any = None

    def all_gather(self, mine: T) -> list[T]:
        """Each rank's object, in rank order. It is pickled, and slow."""
        data = pickle.dumps(mine)
        longest = max(int.from_bytes(size, "little") for size in self._gather_bytes(len(data).to_bytes(8, "little")))
        return [pickle.loads(part) for part in self._gather_bytes(data.ljust(longest))]

    def barrier(self) -> None:
        """Joins the ranks' host threads. It waits for no stream."""
        self._serve(self._host.barrier)

    def warn(self, text: str) -> None:
        self._log(abi.LOG_WARNING, text)

    def debug(self, text: str) -> None:
        """Shown with --verbose."""
        self._log(abi.LOG_DEBUG, text)

    def _log(self, level: int, text: str) -> None:
        self._host.log(ctypes.addressof(self._host), level, text.encode(errors="replace"))

    def _gather_bytes(self, mine: bytes) -> list[bytes]:
        gathered = ctypes.create_string_buffer(len(mine) * self.ranks)
        self._serve(self._host.all_gather, mine, gathered, len(mine))
        whole = gathered.raw
        return [whole[start : start + len(mine)] for start in range(0, len(whole), len(mine))]

    def _serve(self, service: Callable[..., int], *arguments: object) -> None:
        message = abi.Message()
        if service(ctypes.addressof(self._host), *arguments, message) != abi.OK:
            raise Error(abi.text_of(message))


class Setup(Host):
    """What `__init__` is given. An instance may keep it."""

    def __init__(self, setup: abi.Setup, options: dict[str, Value], device: Device) -> None:
        super().__init__(setup.host[0], setup.team[0])
        self._device = device
        self.options = options
        self.device = device.kind
        self.stream: int = setup.stream or 0
        self.max_bytes: int = setup.max_bytes
        self.types = [TYPES[code].name for code in setup.types[: setup.type_count]]
        # A kernel's waits should end once the first is not 0. The second is a collrun_wait_record, for the report.
        self.abort_word = Buffer(self._team.abort_word, 1, element_type("int32"), device)
        self.wait_record = Buffer(self._team.wait_record, 8, element_type("int32"), device)
        # All that calls will use, as bytes, for a library that registers them.
        self.allocations = [self._as_buffer(each[0]) for each in setup.allocations[: setup.allocation_count]]

    def allocate_scratch(self, nbytes: int, type: object = "uint8") -> Buffer:
        """Symmetric memory of one size on all ranks, zeroed, which lasts as long as the instance."""
        if not 0 <= nbytes < 2**63:
            raise ValueError(f"scratch cannot have {nbytes} bytes.")
        allocation = ctypes.POINTER(abi.Allocation)()
        self._serve(self._host.allocate_scratch, nbytes, ctypes.byref(allocation))
        scratch = self._as_buffer(allocation[0]).view("uint8", nbytes).view(type)
        if self._device.store_table is not None:
            self._device.store_table(scratch.peer_addresses)
        return scratch

    def _as_buffer(self, allocation: abi.Allocation) -> Buffer:
        peers = tuple(allocation.peers[: self._team.peer_count]) if allocation.peers else ()
        return Buffer(
            allocation.local, allocation.bytes, element_type("uint8"), self._device, peers, allocation.multicast or 0
        )

"""From a collrun_call to a Call. Calls recur, so each is made once, with its buffers and their views."""

from __future__ import annotations

from typing import Any

from collrun import abi
from collrun.buffers import Buffer, Device
from collrun.calls import Call, Shape, Team
from collrun.elements import TYPES, ElementType, element_type
from collrun.hosting.allocators import AllocatorBridge
from collrun.hosting.collective_table import CollectiveBridge
from collrun.hosting.values import read_values, shape_fields

MAX_KNOWN_CALLS = 512
SCALAR_ON_HOST = 1
SENDS_TO_ALL = ("reducescatter", "alltoall", "scatter")
RECEIVES_FROM_ALL = ("allgather", "alltoall", "gather", "hypercube")
ARRAYS = ("send_counts", "send_displacements", "receive_counts", "receive_displacements")


def _end_of(counts: tuple[int, ...], displacements: tuple[int, ...]) -> int:
    return max(count + start for count, start in zip(counts, displacements, strict=True))


class CallReader:
    def __init__(
        self,
        name: str,
        collective: CollectiveBridge | None,
        team: Team,
        device: Device,
        allocator: AllocatorBridge | None,
    ) -> None:
        self._name = name
        self._collective = collective
        self._parameters = collective.declaration.parameters if collective else {}
        self._team = team
        self._device = device
        self._allocator = allocator
        self._known: dict[tuple[object, ...], Call] = {}

    def read(self, call: abi.Call) -> Call:
        shape = call.shape[0]
        # The parameters come last, as an address that says nothing.
        key: tuple[object, ...] = (
            bytes(shape)[:-8],
            call.send[0].local,
            call.receive[0].local,
            call.stream,
            call.scalar,
        )
        if call.operand_count:
            key += (
                *(call.operands[place][0].local for place in range(call.operand_count)),
                *read_values(self._parameters, shape.parameters).values(),
            )
        if self._name == "alltoallv":
            key += tuple(self._arrays(call).values())
        if (known := self._known.get(key)) is None:
            if len(self._known) >= MAX_KNOWN_CALLS:
                self._known.clear()
            known = self._known[key] = self._convert(call, shape)
        return known

    def _arrays(self, call: abi.Call) -> dict[str, Any]:
        return {
            name: tuple(getattr(call, name)[: self._team.size]) if self._name == "alltoallv" else () for name in ARRAYS
        }

    def _convert(self, call: abi.Call, shape: abi.Shape) -> Call:
        fields = shape_fields(shape, self._team.size, self._parameters)
        arrays = self._arrays(call)
        element = TYPES[shape.type]
        operands = self._operands(call, Shape(**fields))
        if operands:
            send, receive = (
                next(one for one in operands.values() if one.address == place[0].local)
                for place in (call.send, call.receive)
            )
            if self._collective is not None:
                receive = operands[self._collective.declaration.outputs[0]]
        else:
            sent = shape.count * (self._team.size if self._name in SENDS_TO_ALL else 1)
            received = shape.count * (self._team.size if self._name in RECEIVES_FROM_ALL else 1)
            if self._name == "alltoallv":
                sent = _end_of(arrays["send_counts"], arrays["send_displacements"])
                received = _end_of(arrays["receive_counts"], arrays["receive_displacements"])
            # An element of maxloc is two of its type.
            words = shape.element_bytes // element.size
            send = self._buffer(call.send[0], sent * words, element)
            receive = self._buffer(call.receive[0], received * words, element)
        scalar = (
            Buffer(call.scalar, 1, element, Device() if shape.scalar_place == SCALAR_ON_HOST else self._device)
            if call.scalar
            else None
        )
        return Call(
            **fields,
            **arrays,
            rank=self._team.rank,
            stream=call.stream or 0,
            send=send,
            receive=receive,
            operands=operands,
            scalar=scalar,
        )

    def _operands(self, call: abi.Call, shape: Shape) -> dict[str | int, Buffer]:
        given = [call.operands[place][0] for place in range(call.operand_count)]
        if self._collective is None:
            return {
                place: self._buffer(one, one.allocation[0].bytes - one.offset, element_type("uint8"))
                for place, one in enumerate(given)
            }
        parts = zip(self._collective.operands, given, self._collective.extents(shape, self._team.rank), strict=True)
        return {name: self._buffer(one, extent.count, TYPES[extent.type]) for name, one, extent in parts}

    def _buffer(self, given: abi.Buffer, count: int, element: ElementType) -> Buffer:
        peers = tuple(given.peers[: len(self._team.peer_ranks)]) if given.peers else ()
        owner = self._allocator.owner_at(given.allocation[0].local) if self._allocator else None
        return Buffer(given.local, count, element, self._device, peers, given.multicast or 0, owner)

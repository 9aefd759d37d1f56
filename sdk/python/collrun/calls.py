"""What the methods of an algorithm or a collective are given. collrun/plugin.h has the rules for each field."""

from __future__ import annotations

from dataclasses import dataclass

from collrun.buffers import Buffer

Value = int | float | str


@dataclass(frozen=True)
class Team:
    rank: int
    size: int
    host_count: int
    host_rank: int
    host_size: int
    process_size: int
    host_of_rank: tuple[int, ...]
    peer_index: int
    peer_ranks: tuple[int, ...]
    peer_group_of_rank: tuple[int, ...]
    device_index: int
    compute_capability: int
    processor_count: int
    ranks_per_device: int


@dataclass(frozen=True)
class Shape:
    """The part of a call that is equal on all ranks. Choose the kernel and the grid from this alone."""

    ranks: int
    type: str
    op: str
    count: int
    row_length: int
    root: int
    in_place: bool
    memory: str
    captured: bool
    send_offset: int
    receive_offset: int
    max_pair_count: int
    max_total_count: int
    parameters: dict[str, Value]


@dataclass(frozen=True)
class Query(Shape):
    """For `supports`."""

    team: Team
    options: dict[str, Value]


@dataclass(frozen=True)
class Call(Shape):
    rank: int
    stream: int  # A cudaStream_t, which is also PyTorch's and CuPy's current stream.
    send: Buffer
    receive: Buffer
    # Of a declared collective, by name. Another plugin's go by number, and are bytes up to their allocation's end.
    operands: dict[str | int, Buffer]
    scalar: Buffer | None  # For mulsum.
    send_counts: tuple[int, ...]  # These four are for alltoallv.
    send_displacements: tuple[int, ...]
    receive_counts: tuple[int, ...]
    receive_displacements: tuple[int, ...]


@dataclass(frozen=True)
class Input:
    """For a collective's `generate`, which fills `buffer`."""

    shape: Shape
    name: str
    rank: int
    kind: str  # "ordinary", "special" or "repeating".
    key: int  # The only source of chance. It is equal for all inputs and ranks of a call.
    buffer: Buffer


@dataclass(frozen=True)
class Evidence:
    """For a collective's `reference` or `verify`: the inputs of all ranks, and the outputs of `rank`."""

    shape: Shape
    rank: int
    inputs: list[dict[str, Buffer]]
    outputs: dict[str, Buffer]
    promises: frozenset[str]
    may_truncate: bool

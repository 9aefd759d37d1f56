"""The collrun_collective of a class, and the operands of the one that the runner declares."""

from __future__ import annotations

import signal
from collections.abc import Callable
from typing import Any

from collrun import abi
from collrun.buffers import Buffer
from collrun.calls import Evidence, Input, Shape
from collrun.declarations import CollectiveDeclaration, Extent, Option
from collrun.elements import TYPES, element_type
from collrun.errors import Wrong
from collrun.hosting.failures import UnusablePlugin, guarded
from collrun.hosting.values import bits_of, option_tables, shape_fields

# See runner/supervise/contained.cpp, which puts a hung verifier's thread to sleep with it.
STOP_REQUEST = signal.SIGRTMIN + 6


def _host_buffer(address: int | None, extent: abi.Extent) -> Buffer:
    return Buffer(address or 0, extent.count, TYPES[extent.type])


class CollectiveBridge:
    def __init__(self, cls: Any, declaration: CollectiveDeclaration) -> None:
        self._class = cls
        self.declaration = declaration
        self.operands = [*declaration.inputs, *declaration.outputs]

    def extents(self, shape: Shape, rank: int) -> list[abi.Extent]:
        described = self._class.describe(shape, rank)
        if set(described) != set(self.operands):
            raise ValueError(f"describe must return a count or an Extent for each of {', '.join(self.operands)}.")
        extents = [one if isinstance(one, Extent) else Extent(one) for one in map(described.get, self.operands)]
        if any(one.count < 0 for one in extents):
            raise ValueError("describe returned a negative count.")
        return [
            abi.Extent(
                one.count,
                element_type(one.type or shape.type).code,
                bits_of([flag for flag in abi.EXTENT_FLAGS if getattr(one, flag)], abi.EXTENT_FLAGS),
            )
            for one in extents
        ]

    def make_table(self) -> Any:
        declaration, cls = self.declaration, self._class
        if not hasattr(cls, "describe"):
            raise UnusablePlugin(f"the collective {declaration.name} has no static method describe(shape, rank).")
        if hasattr(cls, "bus_factor"):
            float(cls.bus_factor(2))  # Later, it has no way to fail.
        return abi.filled(
            abi.Collective,
            name=declaration.name,
            summary=declaration.summary,
            traits=int(declaration.reduces),
            operand_count=len(self.operands),
            operands=[
                abi.filled(
                    abi.Operand,
                    name=name,
                    may_alias=declaration.may_alias.get(name),
                    role=abi.OPERAND_INPUT if name in declaration.inputs else abi.OPERAND_OUTPUT,
                )
                for name in self.operands
            ],
            parameter_count=len(declaration.parameters),
            parameters=option_tables(declaration.parameters),
            row_lengths=",".join(map(str, declaration.row_lengths)) or None,
            bus_factor=getattr(cls, "bus_factor", None),
            describe=guarded(self._describe),
            generate=guarded(self._generate) if hasattr(cls, "generate") else None,
            reference=guarded(self._judge_with(cls.reference)) if hasattr(cls, "reference") else None,
            verify=guarded(self._judge_with(self._verify)) if hasattr(cls, "verify") else None,
        )

    def _shape(self, shape: Any, ranks: int) -> Shape:
        return Shape(**shape_fields(shape[0], ranks, self.declaration.parameters))

    def _describe(self, _table: int, shape: Any, ranks: int, rank: int, extents: Any) -> None:
        for place, extent in enumerate(self.extents(self._shape(shape, ranks), rank)):
            extents[place] = extent

    def _generate(self, _table: int, pointer: Any) -> None:
        given = pointer[0]
        kind = abi.DATA_KINDS.get(given.data_kind, "ordinary")
        self._class.generate(
            Input(
                self._shape(given.shape, given.ranks),
                self.operands[given.operand],
                given.rank,
                kind,
                given.key,
                _host_buffer(given.data, given.extent),
            )
        )

    def _verify(self, evidence: Evidence) -> None:
        """An `assert` or a False objects as well as Wrong does."""
        try:
            verdict = self._class.verify(evidence)
        except AssertionError as objection:
            raise Wrong(" ".join(str(objection).split()) or "an assertion of the verifier failed.") from None
        if verdict is not None and not verdict:
            raise Wrong("the verifier returned False.")

    def _judge_with(self, judge: Callable[[Evidence], object]) -> Callable[[int, Any], None]:
        def call(_table: int, pointer: Any) -> None:
            signal.pthread_sigmask(signal.SIG_BLOCK, [STOP_REQUEST])
            given, count = pointer[0], len(self.operands)
            first_output = len(self.declaration.inputs)
            inputs = [
                {
                    name: _host_buffer(given.inputs[rank * count + place], given.extents[rank * count + place])
                    for place, name in enumerate(self.declaration.inputs)
                }
                for rank in range(given.ranks)
            ]
            outputs = {
                name: _host_buffer(given.outputs[place], given.extents[given.rank * count + place])
                for place, name in enumerate(self.declaration.outputs, first_output)
            }
            promises = frozenset(name for place, name in enumerate(abi.PROMISES) if given.promises >> place & 1)
            judge(
                Evidence(
                    self._shape(given.shape, given.ranks),
                    given.rank,
                    inputs,
                    outputs,
                    promises,
                    bool(given.may_truncate),
                )
            )

        return call


class _FusedNorm:
    """As collrun/allreduce_rmsnorm.h has it."""

    @staticmethod
    def describe(shape: Shape, rank: int) -> dict[str, Extent | int]:
        rows = shape.count // shape.row_length
        if shape.parameters["residual"] == "sharded":
            share = -(-rows // shape.ranks)
            rows = max(min(share, rows - rank * share), 0)
        is_8_bit = shape.parameters["output"] == "f8e4m3"
        return {
            "input": shape.count,
            "residual": rows * shape.row_length,
            "weight": shape.row_length,
            "scale": Extent(int(is_8_bit), "float"),
            "output": Extent(shape.count, "f8e4m3" if is_8_bit else None),
            "residual_out": rows * shape.row_length,
        }


FUSED_NORM = CollectiveBridge(
    _FusedNorm,
    CollectiveDeclaration(
        "allreduce_rmsnorm",
        "",
        ["input", "residual", "weight", "scale"],
        ["output", "residual_out"],
        parameters={"eps": Option(1e-6), "bias": Option(0.0), "output": Option("same"), "residual": Option("full")},
    ),
)

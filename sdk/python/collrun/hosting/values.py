"""Options, flags and shapes, between the ABI's form and Python's."""

from __future__ import annotations

from collections.abc import Container, Mapping, Sequence
from typing import Any

from collrun import abi
from collrun.calls import Value
from collrun.declarations import Option
from collrun.elements import OPS, TYPES

KINDS = {int: abi.OPTION_INTEGER, float: abi.OPTION_REAL, str: abi.OPTION_CHOICE}


def bits_of(chosen: Container[str], names: Sequence[str]) -> int:
    return sum(1 << place for place, name in enumerate(names) if name in chosen)


def option_tables(options: Mapping[str, Option]) -> list[Any]:
    return [
        abi.filled(
            abi.Option,
            name=name,
            help=option.help,
            default_value=str(option.default),
            candidates=",".join(map(str, option.candidates))
            or (option.default if isinstance(option.default, str) else None),
            minimum=option.minimum,
            maximum=option.maximum,
            kind=KINDS[type(option.default)],
        )
        for name, option in options.items()
    ]


def read_values(options: Mapping[str, Option], values: Any) -> dict[str, Value]:
    def read(option: Option, value: abi.Value) -> Value:
        found: Value = {int: value.integer, float: value.real, str: value.text.decode()}[type(option.default)]
        return found

    return {name: read(option, values[place]) for place, (name, option) in enumerate(options.items())}


def shape_fields(shape: abi.Shape, ranks: int, parameters: Mapping[str, Option]) -> dict[str, Any]:
    """Those of calls.Shape."""
    numbers = "count", "row_length", "root", "send_offset", "receive_offset", "max_pair_count", "max_total_count"
    return {name: getattr(shape, name) for name in numbers} | {
        "ranks": ranks,
        "type": TYPES[shape.type].name,
        "op": OPS[shape.op],
        "in_place": bool(shape.in_place),
        "memory": abi.MEMORIES[shape.memory],
        "captured": bool(shape.captured),
        "parameters": read_values(parameters, shape.parameters),
    }

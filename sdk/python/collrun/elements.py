"""Element types and ops, with their codes in the ABI."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class ElementType:
    code: int
    name: str
    dtype: str  # As PyTorch and NumPy name it.
    size: int
    dlpack_code: int


TYPES = {
    row.code: row
    for row in (
        ElementType(1, "int8", "int8", 1, 0),
        ElementType(2, "uint8", "uint8", 1, 1),
        ElementType(3, "int32", "int32", 4, 0),
        ElementType(4, "uint32", "uint32", 4, 1),
        ElementType(5, "int64", "int64", 8, 0),
        ElementType(6, "uint64", "uint64", 8, 1),
        ElementType(7, "half", "float16", 2, 2),
        ElementType(8, "float", "float32", 4, 2),
        ElementType(9, "double", "float64", 8, 2),
        ElementType(10, "bfloat16", "bfloat16", 2, 4),
        ElementType(11, "f8e4m3", "float8_e4m3fn", 1, 10),
        ElementType(12, "f8e5m2", "float8_e5m2", 1, 12),
        ElementType(13, "int16", "int16", 2, 0),
        ElementType(14, "uint16", "uint16", 2, 1),
    )
}
TYPES_BY_NAME = {name: row for row in TYPES.values() for name in (row.name, row.dtype)}

# An op's code is its place.
OPS = ("none", "sum", "prod", "max", "min", "avg", "mulsum", "and", "or", "xor", "maxloc")


def dtype_name(dtype: object) -> str:
    """Of a name, or of a dtype or scalar class of PyTorch, NumPy or CuPy."""
    return str(getattr(dtype, "__name__", dtype)).removeprefix("torch.")


def element_type(dtype: object) -> ElementType:
    if (found := TYPES_BY_NAME.get(dtype_name(dtype))) is None:
        raise TypeError(f"collrun has no type {dtype}. It has {', '.join(row.name for row in TYPES.values())}.")
    return found

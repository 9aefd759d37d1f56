"""Checks the arrays of a call, and packs its collrun_request. An array that is off 16 bytes goes through a copy."""

from __future__ import annotations

import array as packed
import ctypes
import functools
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from collrun.application.frameworks import Framework
from collrun.application.library import REQUEST
from collrun.elements import OPS, element_type

T = TypeVar("T")

UINT8 = element_type("uint8").code
OP_CODES = {name: code for code, name in enumerate(OPS) if name not in ("none", "mulsum", "maxloc")} | {
    "product": OPS.index("prod")
}
_NAMES = {
    name: ctypes.create_string_buffer(name.encode())
    for name in ("allreduce", "reduce", "allgather", "reducescatter", "alltoall", "alltoallv", "allreduce_rmsnorm")
}
COLLECTIVES = {name: ctypes.addressof(text) for name, text in _NAMES.items()}
NO_TRAFFIC = (0, 0, 0, 0, 0, 0)


def op_code(op: object) -> int:
    """Of a name, or of a torch.distributed.ReduceOp."""
    name = str(getattr(op, "name", op)).lower()
    if (code := OP_CODES.get(name, OP_CODES.get(name.removeprefix("b")))) is None:
        raise ValueError(f"there is no op {op!r}. Use one of {', '.join(OP_CODES)}.")
    return code


def send_and_receive(
    act: Callable[[bytes], T],
    framework: Framework,
    collective: str,
    op: int,
    count: int,
    x: Any,
    out: Any,
    root: int = 0,
    traffic: Sequence[int] = NO_TRAFFIC,
) -> T:
    """`out` is `x`, or new, or has been checked. `op` is 0 where data is only moved.

    `traffic` is alltoallv's two bounds, and where its arrays are.
    """
    send = receive = framework.address(x, "the input", out is x)
    if out is not x:
        receive = framework.pointer(out)
        if out.dtype != x.dtype:
            raise TypeError(f"out is {out.dtype}, and the input {x.dtype}.")
    code = framework.type_code(x.dtype)
    if not code:
        if op:
            raise TypeError(f"collrun cannot reduce {x.dtype}.")
        code, count = UINT8, count * x.itemsize
    written = copy = None
    if (send | receive) % 16 and x.nbytes + out.nbytes > 0:
        send, receive, written, copy, _kept = _aligned(framework, x, out, send, receive)
    pair, total, send_counts, send_places, receive_counts, receive_places = traffic
    result = act(
        REQUEST.pack(
            REQUEST.size,
            COLLECTIVES[collective],
            0,
            code,
            op,
            count,
            0,
            pair,
            total,
            root,
            0,
            framework.stream(),
            send,
            receive,
            0,
            send_counts,
            send_places,
            receive_counts,
            receive_places,
        )
    )
    if written is not None:
        written[...] = copy
    return result


def _aligned(framework: Framework, x: Any, out: Any, send: int, receive: int) -> tuple[int, int, Any, Any, Any]:
    """The two addresses to use; an array and the copy that it is to get afterwards; and a copy of the input."""
    for whole, start, part, part_start in (out, receive, x, send), (x, send, out, receive):
        # A call in place must stay so, since other ranks' arrays may be aligned.
        if part.nbytes > 0 and start <= part_start and part_start + part.nbytes <= start + whole.nbytes:
            if start % 16 == 0:
                return send, receive, None, None, None
            copy = framework.clone(whole)
            shift = framework.address(copy, "a copy") - start
            return send + shift, receive + shift, whole, copy, None
    if max(send, receive) < min(send + x.nbytes, receive + out.nbytes):
        raise ValueError("the input and out overlap, and not as in place.")
    given = framework.clone(x) if send % 16 else x
    copy = framework.clone(out) if receive % 16 else None
    return (
        framework.address(given, "a copy"),
        receive if copy is None else framework.address(copy, "a copy"),
        None if copy is None else out,
        copy,
        given,
    )


@functools.lru_cache(maxsize=64)
def norm_parameters(eps: float, bias: float, is_8_bit: bool, is_sharded: bool) -> ctypes.Array[ctypes.c_char]:
    output, residual = "f8e4m3" if is_8_bit else "same", "sharded" if is_sharded else "full"
    return ctypes.create_string_buffer(f"eps={eps!r},bias={bias!r},output={output},residual={residual}".encode())


def fused_norm(
    act: Callable[[bytes], object],
    framework: Framework,
    operands: dict[str, Any],
    parameters: ctypes.Array[ctypes.c_char],
) -> None:
    """`operands` are as in collrun/allreduce_rmsnorm.h, where the last two are outputs. The scale may be None."""
    x = operands["x"]
    copies: dict[int, Any] = {}
    addresses = packed.array("Q")
    for place, (name, operand) in enumerate(operands.items()):
        address = 0 if operand is None else framework.address(operand, name, place >= 4)
        if address % 16 and operand.nbytes > 0:
            if id(operand) not in copies:
                copies[id(operand)] = framework.clone(operand)
            address = framework.address(copies[id(operand)], "a copy")
        addresses.append(address)
    if not (code := framework.type_code(x.dtype)):
        raise TypeError(f"collrun cannot reduce {x.dtype}.")
    act(
        REQUEST.pack(
            REQUEST.size,
            COLLECTIVES["allreduce_rmsnorm"],
            ctypes.addressof(parameters),
            code,
            OP_CODES["sum"],
            framework.count(x),
            x.shape[-1],
            0,
            0,
            0,
            0,
            framework.stream(),
            0,
            0,
            addresses.buffer_info()[0],
            0,
            0,
            0,
            0,
        )
    )
    for output in list(operands.values())[4:]:
        if id(output) in copies:
            output[...] = copies[id(output)]

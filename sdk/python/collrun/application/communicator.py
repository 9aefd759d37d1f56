"""The collectives of plugins, on an application's tensors."""

from __future__ import annotations

import array as packed
import itertools
import math
import operator
import os
import sys
from collections.abc import Iterable, Sequence
from typing import Any

from collrun import abi
from collrun.application.frameworks import Framework, framework_for
from collrun.application.library import AllGather, Handle
from collrun.application.requests import OP_CODES, fused_norm, norm_parameters, op_code, send_and_receive
from collrun.application.symmetric_memory import SymmetricMemory
from collrun.application.torch_group import gather_through_store
from collrun.elements import dtype_name

FilePath = str | os.PathLike[str]


def _never() -> bool:
    return False


def _listed(values: FilePath | Iterable[FilePath] | None) -> list[str]:
    if values is None:
        return []
    return [os.fspath(values)] if isinstance(values, str | os.PathLike) else [os.fspath(value) for value in values]


def _gpu_of(device: object) -> int | None:
    """None for the CPU."""
    if isinstance(device, int):
        return device
    torch = sys.modules.get("torch")
    has_cuda = torch is not None and device != "cpu" and torch.cuda.is_available()
    if device is None:
        device = "cuda" if has_cuda else "cpu"
    kind, _, index = str(device).partition(":")
    if kind not in ("cpu", "cuda") or not (index or "0").isdigit():
        raise ValueError(f"the device is {device!r}. Use 'cpu', 'cuda' or 'cuda:N'.")
    if kind == "cpu":
        return None
    if index:
        return int(index)
    return int(torch.cuda.current_device()) if torch and has_cuda else 0


class Communicator:
    """The ranks of one host. Making it, and every method but `algorithm_for` and `synchronize`, is collective.

    `group` is a torch.distributed group, None for the default one, or a function that takes this rank's bytes and
    returns those of all ranks. A function comes with `rank` and `size`. The device is by default PyTorch's current GPU.

    A call takes the first algorithm that supports it: the choice of `tuning`, those of `plugins` (or just the
    `algorithms` among them), and the bundled `auto`. collrun/communicator.h describes each setting.

    Wrong arguments raise TypeError or ValueError, before anything is launched. After collrun.Error, of which PeerError
    names a rank, every call on every rank raises.
    """

    def __init__(
        self,
        group: Any = None,
        *,
        rank: int | None = None,
        size: int | None = None,
        device: object = None,
        tuning: FilePath | None = None,
        plugins: FilePath | Iterable[FilePath] | None = None,
        algorithms: str | Iterable[str] | None = None,
        collectives: str | Iterable[str] | None = None,
        timeout: float = 600,
        staging_bytes: int = 0,
        guard: bool = True,
    ) -> None:
        if not 0 < timeout < math.inf or staging_bytes < 0:
            raise ValueError("the timeout must be above 0 and finite, and staging_bytes cannot be negative.")
        self._gpu = _gpu_of(device)
        all_gather: AllGather = group
        if not callable(group):
            all_gather, rank, size = gather_through_store(group, timeout)
        if rank is None or size is None:
            raise TypeError("an all-gather comes with rank and size.")
        self.rank, self.size = operator.index(rank), operator.index(size)
        self.device = "cpu" if self._gpu is None else f"cuda:{self._gpu}"
        files = _listed(plugins)
        self._handle = Handle(
            all_gather,
            self.size,
            rank=self.rank,
            device=self.device.partition(":")[0],
            device_index=self._gpu or 0,
            flags=0 if guard else abi.COMMUNICATOR_UNGUARDED,
            tuning=None if tuning is None else os.fspath(tuning),
            plugin_count=len(files),
            plugins=files,
            algorithms=",".join(_listed(algorithms)),
            collectives=",".join(_listed(collectives)),
            timeout_seconds=timeout,
            staging_bytes=staging_bytes,
        )
        self._launch = self._handle.launch
        self._memory = SymmetricMemory(self._handle)
        self._frameworks: dict[type, Framework] = {}
        self._is_closed = False
        self._is_compiling = _never
        if torch := sys.modules.get("torch"):
            from collrun.application.torch_ops import register

            # The two arguments that each of torch.ops.collrun takes after its input.
            self.order, self.name = torch.zeros(1, device=self.device), register(self)
            self._ops = torch.ops.collrun
            self._is_compiling = torch.compiler.is_compiling

    def _framework(self, array: object) -> Framework:
        if (framework := self._frameworks.get(type(array))) is None:
            framework = self._frameworks[type(array)] = framework_for(type(array), self._gpu)
        return framework

    def _output(self, framework: Framework, x: Any, out: Any, shape: tuple[int, ...]) -> Any:
        if out is None:
            return framework.empty(x, shape)
        framework.address(out, "out", True)
        if framework.count(out) != math.prod(shape):
            raise ValueError(f"out has the shape {tuple(out.shape)}, and the result {shape}.")
        return out

    def empty(self, *shape: int | Sequence[int], dtype: Any) -> Any:
        """A tensor or an array, as `dtype` is PyTorch's or not, in symmetric memory.

        A call whose input and output both come from here, at the same offsets on all ranks, needs no staging.
        """
        lengths = tuple(
            operator.index(one) for part in shape for one in (part if isinstance(part, Sequence) else [part])
        )
        if min(lengths, default=0) < 0:
            raise ValueError(f"the shape {lengths} has a negative length.")
        is_torch = type(dtype).__module__ == "torch"
        if is_torch:
            framework = self._framework(dtype)
        else:
            framework = framework_for(__import__("numpy" if self._gpu is None else "cupy").ndarray, self._gpu)
        count, item_bytes = math.prod(lengths), framework.item_bytes(dtype)
        memory = self._memory.allocate(min(max(count, 1) * item_bytes, 2**63), framework.stream())
        return framework.wrap(memory, count, lengths, dtype)

    def all_reduce(self, x: Any, op: Any = "sum", *, out: Any = None) -> Any:
        """`out=x` is in place."""
        if self._is_compiling():
            if out is x:
                self._ops.all_reduce_(x, self.order, self.name, op)
                return x
            return _traced(self._ops.all_reduce(x, self.order, self.name, op), out)
        framework = self._framework(x)
        if out is None:
            out = framework.empty_like(x)
        elif out is not x:
            out = self._output(framework, x, out, tuple(x.shape))
        send_and_receive(
            self._launch, framework, "allreduce", OP_CODES.get(op) or op_code(op), framework.count(x), x, out
        )
        return out

    def reduce(self, x: Any, root: int = 0, op: Any = "sum", *, out: Any = None) -> Any:
        """Returns None on all ranks but the root."""
        if self._is_compiling():
            result = self._ops.reduce(x, self.order, self.name, root, op)
            return _traced(result, out) if self.rank == root else None
        if not 0 <= root < self.size:
            raise ValueError(f"the root is {root}. Use 0 to {self.size - 1}.")
        framework = self._framework(x)
        out = self._output(framework, x, out, tuple(x.shape))
        send_and_receive(self._launch, framework, "reduce", op_code(op), framework.count(x), x, out, root)
        return out if self.rank == root else None

    def all_gather(self, x: Any, *, out: Any = None) -> Any:
        """All ranks' `x`, joined along the first dimension."""
        if self._is_compiling():
            return _traced(self._ops.all_gather(x, self.order, self.name), out)
        framework = self._framework(x)
        out = self._output(framework, x, out, gathered_shape(tuple(x.shape), self.size))
        send_and_receive(self._launch, framework, "allgather", 0, framework.count(x), x, out)
        return out

    def reduce_scatter(self, x: Any, op: Any = "sum", *, out: Any = None) -> Any:
        """This rank's share, along the first dimension, of the reduction."""
        if self._is_compiling():
            return _traced(self._ops.reduce_scatter(x, self.order, self.name, op), out)
        framework = self._framework(x)
        out = self._output(framework, x, out, share_shape(tuple(x.shape), self.size))
        send_and_receive(self._launch, framework, "reducescatter", op_code(op), framework.count(out), x, out)
        return out

    def all_to_all(
        self,
        x: Any,
        send_counts: Sequence[int] | None = None,
        receive_counts: Sequence[int] | None = None,
        *,
        out: Any = None,
    ) -> Any:
        """Sends each rank an equal share of the first dimension or, with `send_counts`, that many rows.

        Counts are exchanged on the host, which waits for all ranks. Only torch.compile needs `receive_counts`.
        """
        if self._is_compiling():
            return _traced(self._ops.all_to_all(x, self.order, self.name, send_counts, receive_counts), out)
        framework = self._framework(x)
        if send_counts is not None:
            return self._all_to_all_unevenly(framework, x, send_counts, receive_counts, out)
        if receive_counts is not None:
            raise ValueError("receive_counts comes with send_counts.")
        count = math.prod(share_shape(tuple(x.shape), self.size))
        out = self._output(framework, x, out, tuple(x.shape))
        send_and_receive(self._launch, framework, "alltoall", 0, count, x, out)
        return out

    def _all_to_all_unevenly(
        self, framework: Framework, x: Any, send_counts: Sequence[int], receive_counts: Sequence[int] | None, out: Any
    ) -> Any:
        framework.address(x, "the input")
        sent = [operator.index(count) for count in send_counts]
        if x.ndim == 0 or len(sent) != self.size or min(sent) < 0 or sum(sent) != x.shape[0]:
            raise ValueError(
                f"send_counts must be {self.size} counts that add up to the rows of {tuple(x.shape)}, and is {sent}."
            )
        row = math.prod(x.shape[1:]) * (1 if framework.type_code(x.dtype) else x.itemsize)
        *rows, row_lengths = zip(
            *(packed.array("Q", part) for part in self._handle.all_gather(packed.array("Q", [*sent, row]).tobytes())),
            strict=True,
        )
        if len(set(row_lengths)) > 1:
            raise ValueError(f"the ranks' rows have different lengths: {row_lengths}.")
        received = list(rows[self.rank])
        if receive_counts is not None and [operator.index(count) for count in receive_counts] != received:
            raise ValueError(f"receive_counts is {list(receive_counts)}, and the ranks send {received}.")
        out = self._output(framework, x, out, (sum(received), *x.shape[1:]))
        arrays = [
            packed.array("Q", [count * row for count in part])
            for counts in (sent, received)
            for part in (counts, itertools.accumulate(counts, initial=0))
        ]
        totals = [*map(sum, rows), *map(sum, zip(*rows, strict=True))]
        traffic = [max(map(max, rows)) * row, max(totals) * row, *(part.buffer_info()[0] for part in arrays)]
        send_and_receive(self._launch, framework, "alltoallv", 0, 0, x, out, traffic=traffic)
        return out

    def all_reduce_rmsnorm(
        self,
        x: Any,
        residual: Any,
        weight: Any,
        eps: float = 1e-6,
        *,
        bias: float = 0.0,
        scale: Any = None,
        sharded: bool = False,
        in_place: bool = False,
    ) -> tuple[Any, Any]:
        """Returns the RMSNorm of each row of z, times `bias + weight`, and z = the sum of all `x` + `residual`.

        With `scale`, one float32 on the device, the first is divided by it and is float8_e4m3fn. With `sharded`,
        `residual` and z are only this rank's `ceil(rows / size)` rows. `in_place` overwrites `x` and `residual`.
        """
        if self._is_compiling():
            y, z = self._ops.all_reduce_rmsnorm(x, self.order, self.name, residual, weight, eps, bias, scale, sharded)
            return _traced(y, x if in_place and scale is None else None), _traced(z, residual if in_place else None)
        framework = self._framework(x)
        for name, operand in ("residual", residual), ("weight", weight):
            framework.address(operand, name)
            if operand.dtype != x.dtype:
                raise TypeError(f"{name} is {operand.dtype}, and x is {x.dtype}.")
        if x.ndim == 0 or x.shape[-1] == 0 or tuple(weight.shape) != (x.shape[-1],):
            raise ValueError(
                f"weight has the shape {tuple(weight.shape)}, which is not one row of x's {tuple(x.shape)}."
            )
        hidden = x.shape[-1]
        rows = framework.count(x) // hidden
        if sharded:
            share = -(-rows // self.size)
            rows = max(min(share, rows - self.rank * share), 0)
        if framework.count(residual) != rows * hidden or tuple(residual.shape[-1:]) != (hidden,):
            raise ValueError(f"residual has the shape {tuple(residual.shape)}, and must have {rows} rows of {hidden}.")
        if scale is None:
            y = x if in_place else framework.empty_like(x)
        else:
            framework.address(scale, "scale")
            if dtype_name(scale.dtype) != "float32" or framework.count(scale) != 1:
                raise TypeError("scale must be one float32.")
            y = framework.empty(x, tuple(x.shape), "float8_e4m3fn")
        z = residual if in_place else framework.empty_like(residual)
        operands = {
            "x": x,
            "residual": residual,
            "weight": weight,
            "scale": scale,
            "the output": y,
            "the new residual": z,
        }
        fused_norm(
            self._launch,
            framework,
            operands,
            norm_parameters(float(eps), float(bias), scale is not None, bool(sharded)),
        )
        return y, z

    def algorithm_for(self, x: Any, op: Any = "sum", *, out: Any = None) -> str:
        """The algorithm and the path that `all_reduce` would take. It launches nothing."""
        framework = self._framework(x)
        out = self._output(framework, x, out, tuple(x.shape))
        return send_and_receive(self._handle.describe, framework, "allreduce", op_code(op), framework.count(x), x, out)

    def synchronize(self) -> None:
        """Waits for the device, within the timeout, and raises if any result so far may be wrong."""
        self._handle.call("synchronize")

    def close(self) -> None:
        """Waits for all ranks' calls, and frees the scratch. Tensors from `empty` stay valid."""
        if not self._is_closed:
            self._is_closed = True
            self._handle.call("close")

    def __enter__(self) -> Communicator:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_rest: object) -> None:
        # After an exception the other ranks may never come.
        if kind is None:
            self.close()


def _traced(result: Any, out: Any) -> Any:
    return result if out is None else out.copy_(result.view(out.shape))


def gathered_shape(shape: tuple[int, ...], size: int) -> tuple[int, ...]:
    return (shape[0] * size, *shape[1:]) if shape else (size,)


def share_shape(shape: tuple[int, ...], size: int) -> tuple[int, ...]:
    if not shape or shape[0] % size != 0:
        raise ValueError(f"the first dimension of {shape} is no multiple of the {size} ranks.")
    return (shape[0] // size, *shape[1:])

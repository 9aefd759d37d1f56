"""torch.ops.collrun.*, for CUDA graphs and torch.compile.

Each op takes its input, and then a communicator's `order` and `name`. It declares that it writes `order`, so a compiler
can neither drop a call nor move it past another, whatever the ranks do with their results.
"""

from __future__ import annotations

import itertools
import weakref
from collections.abc import Callable
from typing import Any

import torch

from collrun.application.communicator import Communicator, gathered_shape, share_shape

_library = torch.library.Library("collrun", "DEF")
_communicators: weakref.WeakValueDictionary[str, Communicator] = weakref.WeakValueDictionary()
_numbers = itertools.count()


def register(communicator: Communicator) -> str:
    # A compiled graph's shapes follow from the size, and PyTorch's caches know the name.
    name = f"{next(_numbers)}:{communicator.rank}/{communicator.size}"
    _communicators[name] = communicator
    return name


def _define(schema: str, run: Callable[..., Any], fake: Callable[..., Any]) -> None:
    """Both functions get the communicator and the input, and then the op's other arguments."""

    def on_communicator(function: Callable[..., Any]) -> Callable[..., Any]:
        def call(x: Any, _order: Any, name: str, *arguments: Any) -> Any:
            if name not in _communicators:
                raise ValueError(f"there is no communicator named {name!r}. Give a living one's `name`.")
            return function(_communicators[name], x, *arguments)

        return call

    name = schema.partition("(")[0]
    _library.define(schema.replace("COMMUNICATOR", "Tensor(a!) order, str communicator"))
    _library.impl(name, on_communicator(run), "CompositeExplicitAutograd")
    torch.library.register_fake(f"collrun::{name}", on_communicator(fake), lib=_library)


def _same_shape(_communicator: Communicator, x: Any, *_rest: Any) -> Any:
    return x.new_empty(x.shape)


def _all_reduce_in_place(communicator: Communicator, x: Any, op: str = "sum") -> None:
    communicator.all_reduce(x, op, out=x)


def _reduce(communicator: Communicator, x: Any, root: int = 0, op: str = "sum") -> Any:
    """Zeros on all ranks but the root."""
    result = communicator.reduce(x, root, op)
    return torch.zeros_like(x) if result is None else result


def _all_to_all_shape(_communicator: Communicator, x: Any, send_counts: Any = None, receive_counts: Any = None) -> Any:
    if send_counts is not None and receive_counts is None:
        raise ValueError("under torch.compile, all_to_all needs receive_counts beside send_counts.")
    return x.new_empty(x.shape if send_counts is None else (sum(receive_counts), *x.shape[1:]))


def _norm(
    communicator: Communicator,
    x: Any,
    residual: Any,
    weight: Any,
    eps: float = 1e-6,
    bias: float = 0.0,
    scale: Any = None,
    sharded: bool = False,
) -> Any:
    return communicator.all_reduce_rmsnorm(x, residual, weight, eps, bias=bias, scale=scale, sharded=sharded)


def _norm_shapes(
    _communicator: Communicator,
    x: Any,
    residual: Any,
    _weight: Any,
    _eps: float = 0,
    _bias: float = 0,
    scale: Any = None,
    *_rest: Any,
) -> Any:
    return x.new_empty(x.shape, dtype=x.dtype if scale is None else torch.float8_e4m3fn), residual.new_empty(
        residual.shape
    )


_define("all_reduce(Tensor x, COMMUNICATOR, str op='sum') -> Tensor", Communicator.all_reduce, _same_shape)
_define("all_reduce_(Tensor(b!) x, COMMUNICATOR, str op='sum') -> ()", _all_reduce_in_place, lambda *_: None)
_define("reduce(Tensor x, COMMUNICATOR, int root=0, str op='sum') -> Tensor", _reduce, _same_shape)
_define(
    "all_gather(Tensor x, COMMUNICATOR) -> Tensor",
    Communicator.all_gather,
    lambda communicator, x: x.new_empty(gathered_shape(tuple(x.shape), communicator.size)),
)
_define(
    "reduce_scatter(Tensor x, COMMUNICATOR, str op='sum') -> Tensor",
    Communicator.reduce_scatter,
    lambda communicator, x, *_: x.new_empty(share_shape(tuple(x.shape), communicator.size)),
)
_define(
    "all_to_all(Tensor x, COMMUNICATOR, SymInt[]? send_counts=None, SymInt[]? receive_counts=None) -> Tensor",
    Communicator.all_to_all,
    _all_to_all_shape,
)
_define(
    "all_reduce_rmsnorm(Tensor x, COMMUNICATOR, Tensor residual, Tensor weight, float eps=1e-6, float bias=0.0, "
    "Tensor? scale=None, bool sharded=False) -> (Tensor, Tensor)",
    _norm,
    _norm_shapes,
)

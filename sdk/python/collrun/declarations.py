"""The decorators that make a class an algorithm or a collective. They only note what was declared."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from collrun import abi
from collrun.calls import Value
from collrun.elements import OPS, element_type
from collrun.services import Host

Class = TypeVar("Class", bound=type)


@dataclass(frozen=True)
class Option:
    """An option of an algorithm, or a parameter of a collective. The default's type is its own.

    `candidates` are the values that `tune` and `check` try, and for text all the values that it can have.
    """

    default: Value
    candidates: Sequence[Value] = ()
    minimum: int = 0
    maximum: int = 2**63 - 1
    help: str = ""

    def __post_init__(self) -> None:
        if type(self.default) not in (int, float, str):
            raise TypeError(f"an option is an int, a float or a str, and {self.default!r} is none.")


@dataclass(frozen=True)
class Extent:
    """One operand on one rank. Without a type it has the call's."""

    count: int
    type: object = None
    equal_on_all_ranks: bool = False
    by_row: bool = False
    partly_used: bool = False


@dataclass(frozen=True)
class Block:
    """What an allocator may return in place of a bare tensor or array."""

    memory: Any  # A tensor or an array, or an address.
    peers: Sequence[int] = ()  # Its address on each rank, if the algorithm wants peer pointers.
    multicast: int = 0
    release: Callable[[], None] | None = None  # Collective. Without it, `memory` is only dropped.


@dataclass(frozen=True)
class AlgorithmDeclaration:
    name: str
    collective: str
    device: str
    summary: str
    types: frozenset[str] | None
    ops: frozenset[str] | None
    needs: frozenset[str]
    promises: frozenset[str]
    traits: frozenset[str]
    limits: dict[str, float]
    options: dict[str, Option]
    allocator: Callable[[Host, int], Any] | None
    libraries: list[str]


@dataclass(frozen=True)
class CollectiveDeclaration:
    name: str
    summary: str
    inputs: list[str]
    outputs: list[str]
    may_alias: dict[str, str] = field(default_factory=dict)
    parameters: dict[str, Option] = field(default_factory=dict)
    row_lengths: Sequence[int] = ()
    reduces: bool = False


def declaration_of(candidate: object) -> object:
    """A subclass has none of its own until it is decorated too."""
    return vars(candidate).get("__collrun__") if isinstance(candidate, type) else None


def _listed(names: Any) -> list[Any]:
    return list(names) if isinstance(names, Iterable) and not isinstance(names, str) else [names]


def _known(names: str | Iterable[str], known: Sequence[str], noun: str) -> frozenset[str]:
    chosen = frozenset(str(name).lower() for name in _listed(names))
    if unknown := sorted(chosen - set(known)):
        raise ValueError(f"'{unknown[0]}' is none of the {noun}: {', '.join(known)}.")
    return chosen


def _options(given: Mapping[str, Option | Value] | None) -> dict[str, Option]:
    return {name: one if isinstance(one, Option) else Option(one) for name, one in (given or {}).items()}


def _summary(decorated: type) -> str:
    return (decorated.__doc__ or "").strip().partition("\n")[0]


def _require_name(name: object, decorator: str) -> None:
    if not isinstance(name, str):
        raise TypeError(f'write the collective\'s name after it, as in @collrun.{decorator}("allreduce").')


def algorithm(
    collective: str,
    *,
    name: str | None = None,
    device: str = "cuda",
    types: Iterable[object] | None = None,
    ops: Iterable[str] | None = ("sum",),
    needs: Iterable[str] | None = None,
    promises: Iterable[str] = (),
    traits: Iterable[str] = (),
    count_multiple: int = 0,
    alignment_bytes: int = 0,
    max_bytes: int = 0,
    error_bound: float = 0,
    options: Mapping[str, Option | Value] | None = None,
    allocator: Callable[[Host, int], Any] | None = None,
    libraries: Iterable[str | os.PathLike[str]] = (),
) -> Callable[[Class], Class]:
    """Makes a class with `launch(self, call)` an algorithm, named after the class in snake case.

    None for `types` or `ops` stands for all. Without `needs` or an allocator, it needs peer pointers.
    """
    _require_name(collective, "algorithm")
    if needs is None:
        needs = () if allocator else ("peer_pointers",)
    all_needs = _known(needs, [*abi.NEEDS[:-1], "process_group"], "needs")
    if "process_group" in all_needs:
        all_needs |= {"own_process"}
    if min(count_multiple, alignment_bytes, max_bytes) < 0:
        raise ValueError("count_multiple, alignment_bytes and max_bytes cannot be negative.")

    def declare(decorated: Class) -> Class:
        if not isinstance(decorated, type) or not hasattr(decorated, "launch"):
            raise TypeError(f"{decorated!r} is no class with a method launch(self, call).")
        declaration = AlgorithmDeclaration(
            name=name or re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", decorated.__name__).lower(),
            collective=collective,
            device=min(_known(device, ["cuda", "cpu"], "devices")),
            summary=_summary(decorated),
            types=None if types is None else frozenset(element_type(one).name for one in _listed(types)),
            ops=None if ops is None else _known(ops, OPS[1:], "ops"),
            needs=all_needs | ({"own_allocator"} if allocator else set()),
            promises=_known(promises, abi.PROMISES, "promises"),
            traits=_known(traits, abi.TRAITS, "traits"),
            limits={
                "count_multiple": count_multiple,
                "alignment_bytes": alignment_bytes,
                "max_bytes": max_bytes,
                "error_bound": error_bound,
            },
            options=_options(options),
            allocator=allocator,
            libraries=[os.path.abspath(path) for path in _listed(libraries)],
        )
        type.__setattr__(decorated, "__collrun__", declaration)
        return decorated

    return declare


def collective(
    name: str,
    *,
    inputs: Iterable[str],
    outputs: Iterable[str],
    may_alias: Mapping[str, str] | None = None,
    parameters: Mapping[str, Option | Value] | None = None,
    row_lengths: Sequence[int] = (),
    reduces: bool = False,
) -> Callable[[Class], Class]:
    """Declares a collective. The class has static methods: `describe`, `reference` or `verify`, and perhaps `generate`.

    `may_alias` gives, for an output, the input that it is in place.
    """
    _require_name(name, "collective")

    def declare(decorated: Class) -> Class:
        declaration = CollectiveDeclaration(
            name,
            _summary(decorated),
            _listed(inputs),
            _listed(outputs),
            dict(may_alias or {}),
            _options(parameters),
            row_lengths,
            reduces,
        )
        type.__setattr__(decorated, "__collrun__", declaration)
        return decorated

    return declare

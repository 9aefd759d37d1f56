"""The collrun_algorithm of a class."""

from __future__ import annotations

import itertools
import traceback
from collections.abc import Callable
from typing import Any

from collrun import abi
from collrun.calls import Query
from collrun.declarations import AlgorithmDeclaration
from collrun.errors import Declined
from collrun.hosting.allocators import AllocatorBridge
from collrun.hosting.call_reader import CallReader
from collrun.hosting.collective_table import CollectiveBridge
from collrun.hosting.devices import open_device
from collrun.hosting.failures import guarded
from collrun.hosting.instances import Instance
from collrun.hosting.lasting import lasting_address, lasting_text
from collrun.hosting.process_group import join_process_group
from collrun.hosting.triton_ptx import triton_ptx_of
from collrun.hosting.values import bits_of, option_tables, read_values, shape_fields
from collrun.services import Setup, read_team


class AlgorithmBridge:
    def __init__(
        self,
        cls: Any,
        declaration: AlgorithmDeclaration,
        collective: CollectiveBridge | None,
        allocator: AllocatorBridge | None,
    ) -> None:
        self._class = cls
        self._declaration = declaration
        self._collective = collective
        self._allocator = allocator
        self._instances: dict[int, Instance] = {}
        self._handles = itertools.count(1)

    def make_table(self) -> Any:
        declaration = self._declaration
        libraries = declaration.libraries
        ptx = lasting_address(
            abi.filled(abi.Ptx, ptx_of=self._ptx_of, library_count=len(libraries), libraries=libraries)
        )
        optional = {
            name: self._on_instance(lambda instance, name=name: instance.call_method(name))
            for name in ("after_capture", "group_begin", "group_end")
            if hasattr(self._class, name)
        }
        if declaration.device == "cuda" or hasattr(self._class, "prepare"):
            optional["prepare"] = self._on_instance(Instance.prepare)
        return abi.filled(
            abi.Algorithm,
            name=declaration.name,
            collective=declaration.collective,
            device=declaration.device,
            summary=declaration.summary,
            needs=bits_of(declaration.needs, abi.NEEDS),
            promises=bits_of(declaration.promises, abi.PROMISES),
            traits=bits_of(declaration.traits, abi.TRAITS),
            option_count=len(declaration.options),
            options=option_tables(declaration.options),
            supports=guarded(self._supports),
            create=guarded(self._create, lambda _table, setup, _handle: setup[0].host[0]),
            launch=self._on_instance(Instance.launch),
            destroy=guarded(self._destroy, lambda handle: self._instances[handle].host),
            get_extension=lambda _table, name: ptx if name == b"ptx/1" else None,
            **declaration.limits,
            **optional,
        )

    def _on_instance(self, method: Callable[..., None]) -> Callable[..., int]:
        return guarded(
            lambda handle, *rest: method(self._instances[handle], *rest),
            lambda handle, *_: self._instances[handle].host,
        )

    def _supports(self, _table: int, team: Any, values: Any, shape: Any) -> object:
        declaration = self._declaration
        fields = shape_fields(
            shape[0], team[0].size, self._collective.declaration.parameters if self._collective else {}
        )
        if declaration.types is not None and fields["type"] not in declaration.types:
            raise Declined(f"it takes only {', '.join(sorted(declaration.types))}")
        if declaration.ops is not None and fields["op"] not in {"none", *declaration.ops}:
            raise Declined(f"its only ops are {', '.join(sorted(declaration.ops))}")
        if self._allocator is not None and fields["memory"] != "symmetric":
            raise Declined("it takes only its own allocator's memory, which is --memory symmetric")
        if not hasattr(self._class, "supports"):
            return None
        answer = self._class.supports(
            Query(**fields, team=read_team(team[0]), options=read_values(declaration.options, values))
        )
        if answer is not None and not isinstance(answer, str) and not answer:
            raise Declined("its supports returned False")
        return answer

    def _create(self, _table: int, pointer: Any, handle: Any) -> None:
        declaration, given = self._declaration, pointer[0]
        device = open_device(declaration.device, given.team[0].device_index, given.stream or 0)
        setup = Setup(given, read_values(declaration.options, given.values), device.view)
        if "process_group" in declaration.needs:
            setup.group = join_process_group(setup, declaration.device)
        reader = CallReader(declaration.collective, self._collective, setup.team, device.view, self._allocator)
        number = next(self._handles)
        self._instances[number] = Instance(self._class, declaration, setup, device, reader)
        handle[0] = number

    def _destroy(self, handle: int) -> None:
        self._instances[handle].destroy()
        del self._instances[handle]

    def _ptx_of(self, _table: int, function: int, name: bytes) -> int | None:
        try:
            text = self._class.kernel_ptx(name.decode()) if hasattr(self._class, "kernel_ptx") else None
            text = text or triton_ptx_of(function)
        except Exception:
            # The extension has no way to fail. The trial then says that it lacks the PTX.
            traceback.print_exc()
            return None
        return lasting_text(text) if text else None

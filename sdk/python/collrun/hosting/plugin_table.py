"""The collrun_plugin of a module: a table for each algorithm and collective among its top-level names."""

from __future__ import annotations

import ctypes
from pathlib import Path
from types import ModuleType
from typing import Any

from collrun import abi
from collrun.declarations import AlgorithmDeclaration, CollectiveDeclaration, declaration_of
from collrun.hosting.algorithm_table import AlgorithmBridge
from collrun.hosting.allocators import AllocatorBridge
from collrun.hosting.collective_table import FUSED_NORM, CollectiveBridge
from collrun.hosting.failures import UnusablePlugin
from collrun.hosting.plugin_file import plugin_name_of


def make_plugin_table(file: Path, module: ModuleType) -> Any:
    declared = {value: declaration_of(value) for value in vars(module).values() if declaration_of(value)}
    own = [CollectiveBridge(cls, one) for cls, one in declared.items() if isinstance(one, CollectiveDeclaration)]
    algorithms = {cls: one for cls, one in declared.items() if isinstance(one, AlgorithmDeclaration)}
    if not declared:
        raise UnusablePlugin("it defines no algorithm. Put @collrun.algorithm(...) before a class at its top level.")

    collectives = {bridge.declaration.name: bridge for bridge in (FUSED_NORM, *own)}
    allocators: dict[object, AllocatorBridge] = {}
    tables = []
    for cls, declaration in algorithms.items():
        allocator = None
        if declaration.allocator is not None:
            key = declaration.allocator, declaration.device, "process_group" in declaration.needs
            allocator = allocators.setdefault(key, AllocatorBridge(*key))
        table = AlgorithmBridge(cls, declaration, collectives.get(declaration.collective), allocator).make_table()
        if allocator is not None:
            table.allocator = ctypes.pointer(allocator.table)
        tables.append(table)
    return abi.filled(
        abi.Plugin,
        abi_major=abi.ABI_MAJOR,
        abi_minor=abi.ABI_MINOR,
        name=plugin_name_of(file),
        version=str(getattr(module, "__version__", "")),
        algorithm_count=len(tables),
        algorithms=tables,
        collective_count=len(own),
        collectives=[bridge.make_table() for bridge in own],
    )

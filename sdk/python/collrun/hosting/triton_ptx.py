"""The PTX of Triton's kernels, for the trial memory-order. Specialisations share a name, so they go by CUfunction."""

from __future__ import annotations

import gc
import sys

_by_function: dict[int, str | None] = {}
_kept: list[object] = []  # A kernel that was unloaded could leave its handle to another.


def triton_ptx_of(function: int) -> str | None:
    compiler = sys.modules.get("triton.compiler.compiler")
    if compiler is not None and function not in _by_function:
        # Triton has no list of its loaded kernels, and its caches differ from version to version.
        for kernel in gc.get_objects():
            if (
                type(kernel) is compiler.CompiledKernel
                and getattr(kernel, "function", None)
                and kernel.function not in _by_function
            ):
                _by_function[kernel.function] = kernel.asm["ptx"]
                _kept.append(kernel)
    return _by_function.setdefault(function, None)

"""Keeps a compilation from being taken for a hang."""

from __future__ import annotations

import contextlib
import sys
import threading
import time
import traceback
from collections.abc import Callable, Iterator

# A thread is compiling while it has a frame in one of these files.
COMPILERS = (
    "/triton/compiler/compiler.py",
    "/triton/runtime/build.py",
    "/torch/utils/cpp_extension.py",
    "/torch/_dynamo/convert_frame.py",
    "/cupy/cuda/compiler.py",
    "/cutlass/base_dsl/compiler.py",
    "/numba/core/compiler.py",
    "/flashinfer/jit/core.py",
)
LOOK_SECONDS = 0.2
# A compiler may keep the interpreter's lock, and so the watcher from running, for this long.
GRANTED_SECONDS = 600


class CompilationWatch:
    def __init__(self) -> None:
        self._excuse: Callable[[float], None] | None = None
        self._lock = threading.Lock()
        self._declared = 0
        self._granted_at: float | None = None

    def start(self, excuse: Callable[[float], None]) -> None:
        if self._excuse is None:
            self._excuse = excuse
            threading.Thread(target=self._keep_looking, daemon=True).start()

    def count_declared(self, change: int) -> None:
        with self._lock:
            self._declared += change
        self._look()

    def _keep_looking(self) -> None:
        while True:
            time.sleep(LOOK_SECONDS)
            self._look()

    def _look(self) -> None:
        if self._excuse is None:
            return
        with self._lock:
            frames = (frame for top in sys._current_frames().values() for frame, _ in traceback.walk_stack(top))
            if self._declared > 0 or any(frame.f_code.co_filename.endswith(COMPILERS) for frame in frames):
                if self._granted_at is None or time.monotonic() - self._granted_at > 5:
                    self._granted_at = time.monotonic()
                    self._excuse(GRANTED_SECONDS)
            elif self._granted_at is not None:
                self._granted_at = None
                self._excuse(0)


watch = CompilationWatch()


@contextlib.contextmanager
def compiling() -> Iterator[None]:
    """No rank times out inside it, for up to an hour. Triton, CuPy and PyTorch's compilers need no such block."""
    watch.count_declared(1)
    try:
        yield
    finally:
        watch.count_declared(-1)

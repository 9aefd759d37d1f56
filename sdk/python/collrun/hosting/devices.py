"""What an instance needs of its device: tables of addresses in its memory and, on CUDA, the current stream."""

from __future__ import annotations

import contextlib
import ctypes
import functools
import sys
import threading
from collections.abc import Iterator
from ctypes import byref, c_size_t, c_uint64, c_void_p

from collrun.buffers import Device
from collrun.errors import Error

TABLE_CHUNK_BYTES = 1 << 20
CAPTURE_MODE_RELAXED = 2

_thread = threading.local()


class CpuDevice:
    def __init__(self, kind: str = "cpu", index: int = 0) -> None:
        self.view = Device(kind, index, self.store_table)
        self._tables: dict[tuple[int, ...], int] = {}
        self._arrays: list[ctypes.Array[c_uint64]] = []

    def store_table(self, addresses: tuple[int, ...]) -> int:
        if addresses not in self._tables:
            self._tables[addresses] = self._upload((c_uint64 * len(addresses))(*addresses))
        return self._tables[addresses]

    def _upload(self, array: ctypes.Array[c_uint64]) -> int:
        self._arrays.append(array)
        return ctypes.addressof(array)

    def make_current(self) -> None:
        """Makes the rank's device and stream those of PyTorch and CuPy on this thread, if they are imported."""

    def finish_work(self) -> None:
        """Only while no rank's kernel waits."""

    def discarded_capture(self) -> contextlib.AbstractContextManager[None]:
        raise NotImplementedError("the CPU has no graphs")

    def close(self) -> None:
        self._tables.clear()


@functools.cache
def _driver() -> ctypes.CDLL:
    return ctypes.CDLL("libcuda.so.1")


def _call_driver(name: str, *arguments: object) -> None:
    if status := getattr(_driver(), name)(*arguments):
        raise Error(f"{name} gave the CUDA error {status}.")


class CudaDevice(CpuDevice):
    """The runner has made the GPU's primary context current."""

    def __init__(self, index: int, stream: int) -> None:
        super().__init__("cuda", index)
        self._stream = stream
        self._chunks: list[int] = []
        self._used_bytes = TABLE_CHUNK_BYTES

    def _upload(self, array: ctypes.Array[c_uint64]) -> int:
        nbytes = ctypes.sizeof(array)
        if self._used_bytes + nbytes > TABLE_CHUNK_BYTES:
            chunk = c_uint64()
            _call_driver("cuMemAlloc_v2", byref(chunk), c_size_t(TABLE_CHUNK_BYTES))
            self._chunks.append(chunk.value)
            self._used_bytes = 0
        address = self._chunks[-1] + self._used_bytes
        # Triton compiles a kernel anew for a pointer that is off 16 bytes.
        self._used_bytes += -(-nbytes // 16) * 16
        _call_driver("cuMemcpyHtoDAsync_v2", c_uint64(address), array, c_size_t(nbytes), c_void_p(self._stream))
        _call_driver("cuStreamSynchronize", c_void_p(self._stream))
        return address

    def make_current(self) -> None:
        torch, cupy = sys.modules.get("torch"), sys.modules.get("cupy")
        state = self.view.index, self._stream, torch, cupy
        if getattr(_thread, "state", None) == state:
            return
        if torch is not None and torch.cuda.is_available():
            torch.cuda.set_device(self.view.index)
            torch.cuda.set_stream(
                torch.cuda.ExternalStream(self._stream) if self._stream else torch.cuda.default_stream()
            )
        if cupy is not None:
            cupy.cuda.Device(self.view.index).use()
            cupy.cuda.ExternalStream(self._stream, self.view.index).use()
        _thread.state = state

    def finish_work(self) -> None:
        _call_driver("cuCtxSynchronize")

    @contextlib.contextmanager
    def discarded_capture(self) -> Iterator[None]:
        _call_driver("cuStreamBeginCapture_v2", c_void_p(self._stream), CAPTURE_MODE_RELAXED)
        try:
            yield
        finally:
            graph = c_void_p()
            _driver().cuStreamEndCapture(c_void_p(self._stream), byref(graph))
            if graph:
                _call_driver("cuGraphDestroy", graph)

    def close(self) -> None:
        super().close()
        while self._chunks:
            _call_driver("cuMemFree_v2", c_uint64(self._chunks.pop()))


def open_device(kind: str, index: int, stream: int) -> CpuDevice:
    return CudaDevice(index, stream) if kind == "cuda" else CpuDevice()

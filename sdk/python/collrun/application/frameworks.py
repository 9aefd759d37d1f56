"""The tensors and arrays that a communicator takes: PyTorch's, NumPy's on the CPU, and CuPy's on a GPU."""

from __future__ import annotations

import ctypes
import importlib
from typing import Any

from collrun.elements import TYPES_BY_NAME, dtype_name


class Memory:
    """Bytes that a framework can wrap, and that live as long as any of its views."""

    def __init__(self, address: int, nbytes: int, owner: object) -> None:
        self.address = address
        self.nbytes = nbytes
        self.owner = owner
        self.__cuda_array_interface__ = {"version": 2, "shape": (nbytes,), "typestr": "|u1", "data": (address, False)}

    def on_host(self) -> Any:
        view = (ctypes.c_byte * self.nbytes).from_address(self.address)
        view.__dict__["memory"] = self
        return view


class Framework:
    """NumPy or CuPy."""

    def __init__(self, module: Any, gpu: int | None) -> None:
        self.module = module
        self.gpu = gpu
        self._codes: dict[object, int] = {}

    def type_code(self, dtype: object) -> int:
        """0 for a type that collrun can only move."""
        if (code := self._codes.get(dtype)) is None:
            found = TYPES_BY_NAME.get(dtype_name(dtype))
            code = self._codes[dtype] = found.code if found else 0
        return code

    def address(self, array: Any, name: str, is_output: bool = False) -> int:
        """Raises unless a kernel can take it as it is."""
        if not isinstance(array, self.module.ndarray):
            raise TypeError(
                f"{name} is a {type(array).__name__}, and the first argument a {self.module.__name__} array."
            )
        if not array.flags.c_contiguous:
            raise ValueError(f"{name} is not contiguous: its strides are {array.strides}.")
        if self.gpu is not None:
            if array.device.id != self.gpu:
                raise ValueError(f"{name} is on GPU {array.device.id}, and the communicator on GPU {self.gpu}.")
        elif array.dtype.hasobject or (is_output and not array.flags.writeable):
            raise ValueError(f"{name} is read-only, or holds Python objects.")
        return self.pointer(array)

    def pointer(self, array: Any) -> int:
        """The same without the checks."""
        return int(array.__array_interface__["data"][0] if self.gpu is None else array.data.ptr)

    def count(self, array: Any) -> int:
        return int(array.size)

    def stream(self) -> int:
        return 0 if self.gpu is None else int(self.module.cuda.get_current_stream(self.gpu).ptr)

    def empty_like(self, array: Any) -> Any:
        return self.module.empty_like(array)

    def empty(self, like: Any, shape: tuple[int, ...], dtype: str | None = None) -> Any:
        return self.module.empty_like(like, dtype=dtype, shape=shape, order="C")

    def clone(self, array: Any) -> Any:
        return array.copy()

    def item_bytes(self, dtype: Any) -> int:
        return int(self.module.dtype(dtype).itemsize)

    def wrap(self, memory: Memory, count: int, shape: tuple[int, ...], dtype: Any) -> Any:
        flat = self.module.frombuffer(memory.on_host(), "uint8") if self.gpu is None else self.module.asarray(memory)
        return flat.view(dtype)[:count].reshape(shape)


class Torch(Framework):
    def __init__(self, module: Any, gpu: int | None) -> None:
        super().__init__(module, gpu)
        self.device = module.device("cpu") if gpu is None else module.device("cuda", gpu)
        self._tensor, self._strided = module.Tensor, module.strided

    def address(self, array: Any, name: str, is_output: bool = False) -> int:
        if not isinstance(array, self._tensor):
            raise TypeError(f"{name} is a {type(array).__name__}, and the first argument a tensor.")
        if array.device != self.device:
            raise ValueError(f"{name} is on {array.device}, and the communicator on {self.device}.")
        if array.layout is not self._strided or not array.is_contiguous() or array.is_conj() or array.is_neg():
            raise ValueError(f"{name} is not contiguous. Call .contiguous() on it.")
        if array.requires_grad and self.module.is_grad_enabled():
            raise ValueError(
                f"{name} requires a gradient, and collrun has no backward pass. Detach it, or use torch.no_grad()."
            )
        return array.data_ptr() or self.pointer(array)

    def pointer(self, array: Any) -> int:
        # An empty view has no pointer of its own, but may still lie in symmetric memory.
        address: int = (
            array.data_ptr() or array.untyped_storage().data_ptr() + array.storage_offset() * array.element_size()
        )
        return address

    def count(self, array: Any) -> int:
        count: int = array.numel()
        return count

    def stream(self) -> int:
        # torch.cuda.current_stream takes several microseconds. Triton and Inductor call this too.
        stream: int = 0 if self.gpu is None else self.module._C._cuda_getCurrentRawStream(self.gpu)
        return stream

    def empty(self, like: Any, shape: tuple[int, ...], dtype: str | None = None) -> Any:
        return like.new_empty(shape, dtype=getattr(self.module, dtype) if dtype else None)

    def clone(self, array: Any) -> Any:
        return array.clone()

    def item_bytes(self, dtype: Any) -> int:
        return int(dtype.itemsize)

    def wrap(self, memory: Memory, count: int, shape: tuple[int, ...], dtype: Any) -> Any:
        torch = self.module
        flat = (
            torch.frombuffer(memory.on_host(), dtype=torch.uint8)
            if self.gpu is None
            else torch.as_tensor(memory, device=self.device)
        )
        return flat.view(dtype)[:count].view(shape)


def framework_for(kind: type, gpu: int | None) -> Framework:
    """Of a class of tensors, arrays or dtypes."""
    packages = {base.__module__.partition(".")[0] for base in kind.__mro__}
    if "torch" in packages:
        return Torch(importlib.import_module("torch"), gpu)
    package = "numpy" if gpu is None else "cupy"
    if package not in packages:
        where = "the CPU" if gpu is None else "a GPU"
        raise TypeError(
            f"a communicator on {where} takes tensors and {package}'s arrays, not a {kind.__module__}.{kind.__name__}."
        )
    return Framework(importlib.import_module(package), gpu)

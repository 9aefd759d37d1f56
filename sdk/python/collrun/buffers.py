"""A piece of the host's memory, as an algorithm or a collective sees it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from types import SimpleNamespace
from typing import Any

from collrun.dlpack import DEVICE_CODES, make_capsule
from collrun.elements import ElementType, element_type


@dataclass(frozen=True)
class Device:
    kind: str = "cpu"
    index: int = 0
    # Puts addresses into the device's memory, for as long as the instance lives, and returns where.
    store_table: Callable[[tuple[int, ...]], int] | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Buffer:
    """`count` elements in a row. No view of it copies, and none may outlive the instance.

    It goes into `torch.from_dlpack`, `cupy.from_dlpack` and `numpy.from_dlpack`, and into a Triton kernel as it is.
    """

    address: int
    count: int
    element: ElementType
    device: Device = Device()
    peer_addresses: tuple[int, ...] = ()  # Its address on each rank, in symmetric memory.
    multicast_address: int = 0  # Or 0.
    owner: Any = None  # What an algorithm's own allocator returned for the memory around it.

    def __repr__(self) -> str:
        return f"Buffer({self.count} {self.type} at {self.address:#x} on {self.device.kind})"

    def __len__(self) -> int:
        return self.count

    @property
    def type(self) -> str:
        return self.element.name

    @property
    def dtype(self) -> str:
        return self.element.dtype

    @property
    def nbytes(self) -> int:
        return self.count * self.element.size

    def data_ptr(self) -> int:
        return self.address

    def view(self, type: object, count: int | None = None) -> Buffer:
        """The same memory as another type: all of it, or the first `count` elements."""
        element = element_type(type)
        most = self.nbytes // element.size
        if count is not None and not 0 <= count <= most:
            raise ValueError(f"{self} has no room for {count} {element.name}.")
        return replace(self, element=element, count=most if count is None else count)

    @cached_property
    def peers(self) -> list[Buffer]:
        """The same place on each rank of the peer group, this one included."""
        return [Buffer(address, self.count, self.element, self.device) for address in self._symmetric_addresses()]

    @cached_property
    def peer_table(self) -> Buffer:
        """Those addresses as int64 in the device's memory, for a kernel."""
        addresses = self._symmetric_addresses()
        assert self.device.store_table is not None
        return Buffer(self.device.store_table(addresses), len(addresses), element_type("int64"), self.device)

    def _symmetric_addresses(self) -> tuple[int, ...]:
        if not self.peer_addresses:
            raise ValueError(f'{self} has no peer pointers. Add "peer_pointers" to the needs, to get only such calls.')
        return self.peer_addresses

    def numpy(self) -> Any:
        return self._array

    def torch(self) -> Any:
        """With an own allocator that returned a tensor, this is a view of that tensor."""
        return self._tensor

    @cached_property
    def _array(self) -> Any:
        import numpy

        if self.device.kind != "cpu":
            raise ValueError(f"{self} is not in the host's memory. Use PyTorch or CuPy.")
        if self.element.dlpack_code > 2:
            raise TypeError(
                f'NumPy has no {self.type}. Use .torch(), or .view("uint{8 * self.element.size}") for the bits.'
            )
        if self.count == 0:
            return numpy.empty(0, self.dtype)
        interface = {
            "version": 3,
            "shape": (self.count,),
            "typestr": numpy.dtype(self.dtype).str,
            "data": (self.address, False),
        }
        return numpy.asarray(SimpleNamespace(__array_interface__=interface))

    @cached_property
    def _tensor(self) -> Any:
        import torch

        if not isinstance(self.owner, torch.Tensor):
            return torch.from_dlpack(self)
        start = self.address - self.owner.data_ptr()
        return self.owner.view(-1).view(torch.uint8)[start : start + self.nbytes].view(getattr(torch, self.dtype))

    def __dlpack_device__(self) -> tuple[int, int]:
        return DEVICE_CODES[self.device.kind], self.device.index

    def __dlpack__(
        self,
        *,
        stream: object = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> object:
        """The consumer's stream is the call's, so there is nothing to wait for."""
        device = self.__dlpack_device__()
        if copy or (dl_device is not None and tuple(dl_device) != device):
            raise BufferError("a collrun buffer is exported only where it is, without a copy.")
        return make_capsule(
            self.address, self.count, self.element, device, max_version is not None and max_version[0] >= 1
        )

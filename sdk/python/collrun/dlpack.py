"""DLPack capsules of the host's memory. Their deleter is the C library's `free`, which needs no interpreter."""

from __future__ import annotations

import ctypes
from ctypes import Structure, c_int32, c_int64, c_uint8, c_uint16, c_uint32, c_uint64, c_void_p

from collrun.elements import ElementType

DEVICE_CODES = {"cpu": 1, "cuda": 2}

_libc = ctypes.CDLL(None)
_calloc = ctypes.CFUNCTYPE(c_void_p, ctypes.c_size_t, ctypes.c_size_t)(("calloc", _libc))
_new_capsule = ctypes.PYFUNCTYPE(ctypes.py_object, c_void_p, ctypes.c_char_p, c_void_p)(
    ("PyCapsule_New", ctypes.pythonapi)
)


class _Tensor(Structure):
    _fields_ = [
        ("data", c_void_p),
        ("device", c_int32 * 2),
        ("ndim", c_int32),
        ("code", c_uint8),
        ("bits", c_uint8),
        ("lanes", c_uint16),
        ("shape", c_void_p),
        ("strides", c_void_p),
        ("byte_offset", c_uint64),
    ]


# Each has the tensor's one length and one stride after DLPack's own fields.
_OWN_FIELDS = [("length", c_int64), ("stride", c_int64)]


class _Managed(Structure):
    _fields_ = [("tensor", _Tensor), ("context", c_void_p), ("deleter", c_void_p), *_OWN_FIELDS]


class _Versioned(Structure):
    _fields_ = [
        ("version", c_uint32 * 2),
        ("context", c_void_p),
        ("deleter", c_void_p),
        ("flags", c_uint64),
        ("tensor", _Tensor),
        *_OWN_FIELDS,
    ]


def make_capsule(address: int, count: int, element: ElementType, device: tuple[int, int], is_versioned: bool) -> object:
    kind: type[Structure] = _Versioned if is_versioned else _Managed
    start = _calloc(1, ctypes.sizeof(kind))
    managed = kind.from_address(start)
    shape = start + ctypes.sizeof(kind) - 16
    managed.length, managed.stride = count, 1
    managed.tensor = _Tensor(address, device, 1, element.dlpack_code, 8 * element.size, 1, shape, shape + 8)
    managed.deleter = ctypes.cast(_libc.free, c_void_p)
    if is_versioned:
        managed.version = (1, 0)
    return _new_capsule(start, b"dltensor_versioned" if is_versioned else b"dltensor", None)

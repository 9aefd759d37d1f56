"""The structs and constants of collrun/plugin.h and collrun/communicator.h, for ctypes. A test holds them to those."""

from __future__ import annotations

import ctypes
from ctypes import CFUNCTYPE, POINTER, Structure, c_char_p, c_double, c_int32, c_int64, c_uint32, c_uint64, c_void_p
from typing import Any

ABI_MAJOR, ABI_MINOR = 1, 1
OK, DECLINED, ERROR, ERROR_DEVICE, ERROR_COMMUNICATION, ABORTED, WRONG = range(7)
LOG_DEBUG, LOG_WARNING, LOG_DETAIL = 1, 2, 3
OPTION_INTEGER, OPTION_REAL, OPTION_CHOICE = 1, 2, 3
OPERAND_INPUT, OPERAND_OUTPUT = 1, 2
COMMUNICATOR_UNGUARDED = 1

MEMORIES = {1: "symmetric", 2: "plain", 3: "managed"}
DATA_KINDS = {1: "ordinary", 2: "special", 3: "repeating"}
# A flag's bit is its place.
NEEDS = (
    "peer_pointers",
    "peer_scratch",
    "multicast",
    "unregistered",
    "own_device",
    "own_process",
    "only_instance",
    "own_allocator",
)
PROMISES = (
    "in_place",
    "graph_capture",
    "same_bits_on_all_ranks",
    "same_bits_in_every_run",
    "same_bits_at_every_size",
    "fp32_accumulation",
    "nan_and_zero_rules",
)
TRAITS = ("baseline", "blocks_in_launch", "uses_multicast")
EXTENT_FLAGS = ("equal_on_all_ranks", "by_row", "partly_used")


def _fields(*groups: tuple[Any, str]) -> list[tuple[str, Any]]:
    return [(name, kind) for kind, names in groups for name in names.split()]


class Message(Structure):
    _fields_ = [("text", ctypes.c_char * 512)]


def _function(*parameters: Any) -> Any:
    """One that returns a status, and takes a message last."""
    return CFUNCTYPE(c_int32, *parameters, POINTER(Message))


class Team(Structure):
    _fields_ = _fields(
        (c_uint64, "struct_size"),
        (c_int32, "rank size host_count host_rank host_size process_size"),
        (POINTER(c_int32), "host_of_rank"),
        (c_int32, "peer_index peer_count"),
        (POINTER(c_int32), "peer_ranks peer_group_of_rank"),
        (c_int32, "device_index compute_capability processor_count ranks_per_device"),
        (c_void_p, "abort_word wait_record"),
    )


class Allocation(Structure):
    _fields_ = _fields(
        (c_uint64, "struct_size bytes"),
        (c_void_p, "local"),
        (POINTER(c_void_p), "peers"),
        (c_void_p, "multicast"),
        (c_uint32, "memory reserved"),
    )


class Buffer(Structure):
    _fields_ = _fields(
        (c_uint64, "struct_size"),
        (POINTER(Allocation), "allocation"),
        (c_uint64, "offset"),
        (c_void_p, "local"),
        (POINTER(c_void_p), "peers"),
        (c_void_p, "multicast"),
    )


class Value(Structure):
    _fields_ = _fields((c_int64, "integer"), (c_double, "real"), (c_char_p, "text"))


class Shape(Structure):
    _fields_ = _fields(
        (c_uint64, "struct_size"),
        (c_uint32, "type op"),
        (c_uint64, "element_bytes count max_pair_count max_total_count send_offset receive_offset"),
        (c_int32, "root"),
        (c_uint32, "in_place memory scalar_place captured reserved"),
        (c_uint64, "row_length"),
        (POINTER(Value), "parameters"),
    )


class Call(Structure):
    _fields_ = _fields(
        (c_uint64, "struct_size"),
        (POINTER(Shape), "shape"),
        (POINTER(Buffer), "send receive"),
        (c_void_p, "stream scalar"),
        (POINTER(c_uint64), "send_counts send_displacements receive_counts receive_displacements"),
        (c_uint64, "operand_count"),
        (POINTER(POINTER(Buffer)), "operands"),
    )


class Option(Structure):
    _fields_ = _fields(
        (c_uint64, "struct_size"),
        (c_char_p, "name help default_value candidates"),
        (c_int64, "minimum maximum"),
        (c_uint32, "kind reserved"),
    )


class Operand(Structure):
    _fields_ = _fields((c_uint64, "struct_size"), (c_char_p, "name may_alias"), (c_uint32, "role reserved"))


class Extent(Structure):
    _fields_ = _fields((c_uint64, "count"), (c_uint32, "type flags"))


class Input(Structure):
    _fields_ = _fields(
        (c_uint64, "struct_size"),
        (POINTER(Shape), "shape"),
        (c_int32, "ranks rank"),
        (c_uint32, "operand data_kind"),
        (c_uint64, "key"),
        (Extent, "extent"),
        (c_void_p, "data"),
    )


class Evidence(Structure):
    _fields_ = _fields(
        (c_uint64, "struct_size"),
        (POINTER(Shape), "shape"),
        (c_int32, "ranks rank"),
        (c_uint64, "operand_count"),
        (POINTER(Extent), "extents"),
        (POINTER(c_void_p), "inputs outputs"),
        (c_uint64, "promises"),
        (c_uint32, "may_truncate reserved"),
        (POINTER(c_double), "worst_error"),
    )


class Collective(Structure):
    _fields_ = _fields(
        (c_uint64, "struct_size"),
        (c_char_p, "name summary"),
        (c_void_p, "data"),
        (c_uint64, "traits operand_count"),
        (POINTER(POINTER(Operand)), "operands"),
        (c_uint64, "parameter_count"),
        (POINTER(POINTER(Option)), "parameters"),
        (c_char_p, "row_lengths"),
        (CFUNCTYPE(c_double, c_int32), "bus_factor"),
        (_function(c_void_p, POINTER(Shape), c_int32, c_int32, POINTER(Extent)), "describe"),
        (_function(c_void_p, POINTER(Input)), "generate"),
        (_function(c_void_p, POINTER(Evidence)), "reference verify"),
    )


class Host(Structure):
    _fields_ = _fields(
        (c_uint32, "abi_major abi_minor"),
        (c_uint64, "struct_size"),
        (c_void_p, "context"),
        (_function(c_void_p, c_uint64, POINTER(POINTER(Allocation))), "allocate_scratch"),
        (_function(c_void_p, c_void_p, c_void_p, c_uint64), "all_gather"),
        (_function(c_void_p), "barrier"),
        (CFUNCTYPE(None, c_void_p, c_uint32, c_char_p), "log"),
        (c_void_p, "get_extension heartbeat"),
    )


class Block(Structure):
    _fields_ = _fields(
        (c_uint64, "struct_size"), (c_void_p, "local"), (POINTER(c_void_p), "peers"), (c_void_p, "multicast handle")
    )


class Allocator(Structure):
    _fields_ = _fields(
        (c_uint64, "struct_size"),
        (c_void_p, "data"),
        (_function(c_void_p, POINTER(Host), POINTER(Team), c_uint64, POINTER(Block)), "allocate"),
        (_function(c_void_p, POINTER(Host), POINTER(Team), POINTER(Block)), "release"),
    )


class Setup(Structure):
    _fields_ = _fields(
        (c_uint64, "struct_size"),
        (POINTER(Host), "host"),
        (POINTER(Team), "team"),
        (POINTER(Value), "values"),
        (c_void_p, "stream"),
        (c_uint64, "max_bytes type_count"),
        (POINTER(c_uint32), "types"),
        (c_uint64, "allocation_count"),
        (POINTER(POINTER(Allocation)), "allocations"),
        (c_uint64, "later_memory"),
    )


class Algorithm(Structure):
    _fields_ = _fields(
        (c_uint64, "struct_size"),
        (c_char_p, "name collective device summary"),
        (c_void_p, "data"),
        (c_uint64, "needs"),
        (c_char_p, "needed_extensions"),
        (c_uint64, "promises traits"),
        (c_char_p, "emulates"),
        (c_uint64, "count_multiple alignment_bytes max_bytes"),
        (c_double, "error_bound"),
        (c_uint64, "option_count"),
        (POINTER(POINTER(Option)), "options"),
        (_function(c_void_p, POINTER(Team), POINTER(Value), POINTER(Shape)), "supports"),
        (_function(c_void_p, POINTER(Setup), POINTER(c_void_p)), "create"),
        (_function(c_void_p, POINTER(Call)), "launch"),
        (_function(c_void_p), "destroy"),
        (_function(c_void_p, POINTER(Call)), "prepare"),
        (_function(c_void_p), "after_capture group_begin group_end"),
        (CFUNCTYPE(c_void_p, c_void_p, c_char_p), "get_extension"),
        (POINTER(Allocator), "allocator"),
        (c_void_p, "add_allocation remove_allocation"),
    )


class Plugin(Structure):
    _fields_ = _fields(
        (c_uint32, "abi_major abi_minor"),
        (c_uint64, "struct_size"),
        (c_char_p, "name version"),
        (c_uint64, "algorithm_count"),
        (POINTER(POINTER(Algorithm)), "algorithms"),
        (c_uint64, "collective_count"),
        (POINTER(POINTER(Collective)), "collectives"),
    )


class Ptx(Structure):
    _fields_ = _fields(
        (c_uint64, "struct_size"),
        (CFUNCTYPE(c_void_p, c_void_p, c_void_p, c_char_p), "ptx_of"),
        (c_uint64, "library_count"),
        (POINTER(c_char_p), "libraries"),
    )


class CommunicatorSettings(Structure):
    _fields_ = _fields(
        (c_uint64, "struct_size"),
        (c_int32, "rank size"),
        (c_void_p, "context"),
        (CFUNCTYPE(c_int32, c_void_p, c_void_p, c_void_p, c_uint64), "all_gather"),
        (CFUNCTYPE(None, c_void_p, c_uint32, c_char_p), "log"),
        (c_char_p, "device"),
        (c_int32, "device_index"),
        (c_uint32, "flags"),
        (c_char_p, "tuning"),
        (c_uint64, "plugin_count"),
        (POINTER(c_char_p), "plugins"),
        (c_char_p, "algorithms collectives"),
        (c_double, "timeout_seconds"),
        (c_uint64, "staging_bytes"),
    )


def filled(struct: type[Structure], **values: Any) -> Any:
    """With its size set. Text is encoded, a function becomes a C one, and a list an array that the struct owns."""
    kinds = {field[0]: field[1] for field in struct._fields_}
    made = struct(struct_size=ctypes.sizeof(struct))
    for name, value in values.items():
        kind: Any = kinds[name]
        if isinstance(value, list):
            items = [encoded(item) if isinstance(item, str) else ctypes.pointer(item) for item in value]
            value = (kind._type_ * len(items))(*items)
        elif isinstance(value, str):
            value = encoded(value)
        elif callable(value):
            value = kind(value)
        if value is not None:
            setattr(made, name, value)
    return made


def encoded(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def text_of(message: Message) -> str:
    text: bytes = message.text
    return text.decode(errors="replace")

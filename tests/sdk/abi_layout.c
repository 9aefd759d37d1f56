/* Where each field of the ABI lies, and its size. This compiles against today's headers and the frozen ones, as C and
 * as C++, with -Wpadded: a later field could hide in padding. Lines are only ever added. */
#include <collrun/extensions/mpi.h>
#include <collrun/extensions/nccl.h>
#include <collrun/plugin.h>

/* NOLINTBEGIN(bugprone-sizeof-expression,bugprone-macro-parentheses) */
#define FIELD(type, field, offset, bytes) \
  typedef char type##_keeps_##field[offsetof(type, field) == (offset) && sizeof(((type*)0)->field) == (bytes) ? 1 : -1]
#define FINAL(type, bytes) typedef char type##_never_grows[sizeof(type) == (bytes) ? 1 : -1]

FIELD(collrun_located, value, 0, 8);
FIELD(collrun_located, index, 8, 8);
FINAL(collrun_located, 16);

FIELD(collrun_message, text, 0, 512);
FINAL(collrun_message, 512);

FIELD(collrun_wait_record, recorded, 0, 4);
FIELD(collrun_wait_record, block, 4, 4);
FIELD(collrun_wait_record, peer, 8, 4);
FIELD(collrun_wait_record, wanted, 12, 4);
FIELD(collrun_wait_record, seen, 16, 4);
FIELD(collrun_wait_record, reserved, 20, 12);
FINAL(collrun_wait_record, 32);

FIELD(collrun_team, struct_size, 0, 8);
FIELD(collrun_team, rank, 8, 4);
FIELD(collrun_team, size, 12, 4);
FIELD(collrun_team, host_count, 16, 4);
FIELD(collrun_team, host_rank, 20, 4);
FIELD(collrun_team, host_size, 24, 4);
FIELD(collrun_team, process_size, 28, 4);
FIELD(collrun_team, host_of_rank, 32, 8);
FIELD(collrun_team, peer_index, 40, 4);
FIELD(collrun_team, peer_count, 44, 4);
FIELD(collrun_team, peer_ranks, 48, 8);
FIELD(collrun_team, peer_group_of_rank, 56, 8);
FIELD(collrun_team, device_index, 64, 4);
FIELD(collrun_team, compute_capability, 68, 4);
FIELD(collrun_team, processor_count, 72, 4);
FIELD(collrun_team, ranks_per_device, 76, 4);
FIELD(collrun_team, abort_word, 80, 8);
FIELD(collrun_team, wait_record, 88, 8);

FIELD(collrun_allocation, struct_size, 0, 8);
FIELD(collrun_allocation, bytes, 8, 8);
FIELD(collrun_allocation, local, 16, 8);
FIELD(collrun_allocation, peers, 24, 8);
FIELD(collrun_allocation, multicast, 32, 8);
FIELD(collrun_allocation, memory, 40, 4);
FIELD(collrun_allocation, reserved, 44, 4);

FIELD(collrun_buffer, struct_size, 0, 8);
FIELD(collrun_buffer, allocation, 8, 8);
FIELD(collrun_buffer, offset, 16, 8);
FIELD(collrun_buffer, local, 24, 8);
FIELD(collrun_buffer, peers, 32, 8);
FIELD(collrun_buffer, multicast, 40, 8);

FIELD(collrun_shape, struct_size, 0, 8);
FIELD(collrun_shape, type, 8, 4);
FIELD(collrun_shape, op, 12, 4);
FIELD(collrun_shape, element_bytes, 16, 8);
FIELD(collrun_shape, count, 24, 8);
FIELD(collrun_shape, max_pair_count, 32, 8);
FIELD(collrun_shape, max_total_count, 40, 8);
FIELD(collrun_shape, send_offset, 48, 8);
FIELD(collrun_shape, receive_offset, 56, 8);
FIELD(collrun_shape, root, 64, 4);
FIELD(collrun_shape, in_place, 68, 4);
FIELD(collrun_shape, memory, 72, 4);
FIELD(collrun_shape, scalar_place, 76, 4);
FIELD(collrun_shape, captured, 80, 4);
FIELD(collrun_shape, reserved, 84, 4);

FIELD(collrun_call, struct_size, 0, 8);
FIELD(collrun_call, shape, 8, 8);
FIELD(collrun_call, send, 16, 8);
FIELD(collrun_call, receive, 24, 8);
FIELD(collrun_call, stream, 32, 8);
FIELD(collrun_call, scalar, 40, 8);
FIELD(collrun_call, send_counts, 48, 8);
FIELD(collrun_call, send_displacements, 56, 8);
FIELD(collrun_call, receive_counts, 64, 8);
FIELD(collrun_call, receive_displacements, 72, 8);

FIELD(collrun_option, struct_size, 0, 8);
FIELD(collrun_option, name, 8, 8);
FIELD(collrun_option, help, 16, 8);
FIELD(collrun_option, default_value, 24, 8);
FIELD(collrun_option, candidates, 32, 8);
FIELD(collrun_option, minimum, 40, 8);
FIELD(collrun_option, maximum, 48, 8);
FIELD(collrun_option, kind, 56, 4);
FIELD(collrun_option, reserved, 60, 4);

FIELD(collrun_value, integer, 0, 8);
FIELD(collrun_value, real, 8, 8);
FIELD(collrun_value, text, 16, 8);
FINAL(collrun_value, 24);

FIELD(collrun_host, abi_major, 0, 4);
FIELD(collrun_host, abi_minor, 4, 4);
FIELD(collrun_host, struct_size, 8, 8);
FIELD(collrun_host, context, 16, 8);
FIELD(collrun_host, allocate_scratch, 24, 8);
FIELD(collrun_host, all_gather, 32, 8);
FIELD(collrun_host, barrier, 40, 8);
FIELD(collrun_host, log, 48, 8);
FIELD(collrun_host, get_extension, 56, 8);

FIELD(collrun_setup, struct_size, 0, 8);
FIELD(collrun_setup, host, 8, 8);
FIELD(collrun_setup, team, 16, 8);
FIELD(collrun_setup, values, 24, 8);
FIELD(collrun_setup, stream, 32, 8);
FIELD(collrun_setup, max_bytes, 40, 8);
FIELD(collrun_setup, type_count, 48, 8);
FIELD(collrun_setup, types, 56, 8);
FIELD(collrun_setup, allocation_count, 64, 8);
FIELD(collrun_setup, allocations, 72, 8);

FIELD(collrun_algorithm, struct_size, 0, 8);
FIELD(collrun_algorithm, name, 8, 8);
FIELD(collrun_algorithm, collective, 16, 8);
FIELD(collrun_algorithm, device, 24, 8);
FIELD(collrun_algorithm, summary, 32, 8);
FIELD(collrun_algorithm, data, 40, 8);
FIELD(collrun_algorithm, needs, 48, 8);
FIELD(collrun_algorithm, needed_extensions, 56, 8);
FIELD(collrun_algorithm, promises, 64, 8);
FIELD(collrun_algorithm, traits, 72, 8);
FIELD(collrun_algorithm, emulates, 80, 8);
FIELD(collrun_algorithm, count_multiple, 88, 8);
FIELD(collrun_algorithm, alignment_bytes, 96, 8);
FIELD(collrun_algorithm, max_bytes, 104, 8);
FIELD(collrun_algorithm, error_bound, 112, 8);
FIELD(collrun_algorithm, option_count, 120, 8);
FIELD(collrun_algorithm, options, 128, 8);
FIELD(collrun_algorithm, supports, 136, 8);
FIELD(collrun_algorithm, create, 144, 8);
FIELD(collrun_algorithm, launch, 152, 8);
FIELD(collrun_algorithm, destroy, 160, 8);
FIELD(collrun_algorithm, prepare, 168, 8);
FIELD(collrun_algorithm, after_capture, 176, 8);
FIELD(collrun_algorithm, group_begin, 184, 8);
FIELD(collrun_algorithm, group_end, 192, 8);
FIELD(collrun_algorithm, get_extension, 200, 8);

FIELD(collrun_plugin, abi_major, 0, 4);
FIELD(collrun_plugin, abi_minor, 4, 4);
FIELD(collrun_plugin, struct_size, 8, 8);
FIELD(collrun_plugin, name, 16, 8);
FIELD(collrun_plugin, version, 24, 8);
FIELD(collrun_plugin, algorithm_count, 32, 8);
FIELD(collrun_plugin, algorithms, 40, 8);

FIELD(collrun_mpi, struct_size, 0, 8);
FIELD(collrun_mpi, communicator, 8, 8);

FIELD(collrun_nccl, struct_size, 0, 8);
FIELD(collrun_nccl, communicator, 8, 8);
FIELD(collrun_nccl, version, 16, 4);
FIELD(collrun_nccl, reserved, 20, 4);

FIELD(collrun_nccl_windows, struct_size, 0, 8);
FIELD(collrun_nccl_windows, window_of, 8, 8);

#if COLLRUN_ABI_MINOR >= 1
#include <collrun/communicator.h>
#include <collrun/extensions/emulated_multicast.h>
#include <collrun/extensions/ptx.h>

FIELD(collrun_shape, row_length, 88, 8);
FIELD(collrun_shape, parameters, 96, 8);

FIELD(collrun_call, operand_count, 80, 8);
FIELD(collrun_call, operands, 88, 8);

FIELD(collrun_operand, struct_size, 0, 8);
FIELD(collrun_operand, name, 8, 8);
FIELD(collrun_operand, may_alias, 16, 8);
FIELD(collrun_operand, role, 24, 4);
FIELD(collrun_operand, reserved, 28, 4);

FIELD(collrun_extent, count, 0, 8);
FIELD(collrun_extent, type, 8, 4);
FIELD(collrun_extent, flags, 12, 4);
FINAL(collrun_extent, 16);

FIELD(collrun_input, struct_size, 0, 8);
FIELD(collrun_input, shape, 8, 8);
FIELD(collrun_input, ranks, 16, 4);
FIELD(collrun_input, rank, 20, 4);
FIELD(collrun_input, operand, 24, 4);
FIELD(collrun_input, data_kind, 28, 4);
FIELD(collrun_input, key, 32, 8);
FIELD(collrun_input, extent, 40, 16);
FIELD(collrun_input, data, 56, 8);

FIELD(collrun_evidence, struct_size, 0, 8);
FIELD(collrun_evidence, shape, 8, 8);
FIELD(collrun_evidence, ranks, 16, 4);
FIELD(collrun_evidence, rank, 20, 4);
FIELD(collrun_evidence, operand_count, 24, 8);
FIELD(collrun_evidence, extents, 32, 8);
FIELD(collrun_evidence, inputs, 40, 8);
FIELD(collrun_evidence, outputs, 48, 8);
FIELD(collrun_evidence, promises, 56, 8);
FIELD(collrun_evidence, may_truncate, 64, 4);
FIELD(collrun_evidence, reserved, 68, 4);
FIELD(collrun_evidence, worst_error, 72, 8);

FIELD(collrun_collective, struct_size, 0, 8);
FIELD(collrun_collective, name, 8, 8);
FIELD(collrun_collective, summary, 16, 8);
FIELD(collrun_collective, data, 24, 8);
FIELD(collrun_collective, traits, 32, 8);
FIELD(collrun_collective, operand_count, 40, 8);
FIELD(collrun_collective, operands, 48, 8);
FIELD(collrun_collective, parameter_count, 56, 8);
FIELD(collrun_collective, parameters, 64, 8);
FIELD(collrun_collective, row_lengths, 72, 8);
FIELD(collrun_collective, bus_factor, 80, 8);
FIELD(collrun_collective, describe, 88, 8);
FIELD(collrun_collective, generate, 96, 8);
FIELD(collrun_collective, reference, 104, 8);
FIELD(collrun_collective, verify, 112, 8);

FIELD(collrun_host, heartbeat, 64, 8);

FIELD(collrun_block, struct_size, 0, 8);
FIELD(collrun_block, local, 8, 8);
FIELD(collrun_block, peers, 16, 8);
FIELD(collrun_block, multicast, 24, 8);
FIELD(collrun_block, handle, 32, 8);

FIELD(collrun_allocator, struct_size, 0, 8);
FIELD(collrun_allocator, data, 8, 8);
FIELD(collrun_allocator, allocate, 16, 8);
FIELD(collrun_allocator, release, 24, 8);

FIELD(collrun_setup, later_memory, 80, 8);

FIELD(collrun_algorithm, allocator, 208, 8);
FIELD(collrun_algorithm, add_allocation, 216, 8);
FIELD(collrun_algorithm, remove_allocation, 224, 8);

FIELD(collrun_plugin, collective_count, 48, 8);
FIELD(collrun_plugin, collectives, 56, 8);

FIELD(collrun_emulated_multicast, struct_size, 0, 8);
FIELD(collrun_emulated_multicast, context, 8, 8);
FIELD(collrun_emulated_multicast, map, 16, 8);

FIELD(collrun_ptx, struct_size, 0, 8);
FIELD(collrun_ptx, ptx_of, 8, 8);
FIELD(collrun_ptx, library_count, 16, 8);
FIELD(collrun_ptx, libraries, 24, 8);

FIELD(collrun_communicator_settings, struct_size, 0, 8);
FIELD(collrun_communicator_settings, rank, 8, 4);
FIELD(collrun_communicator_settings, size, 12, 4);
FIELD(collrun_communicator_settings, context, 16, 8);
FIELD(collrun_communicator_settings, all_gather, 24, 8);
FIELD(collrun_communicator_settings, log, 32, 8);
FIELD(collrun_communicator_settings, device, 40, 8);
FIELD(collrun_communicator_settings, device_index, 48, 4);
FIELD(collrun_communicator_settings, flags, 52, 4);
FIELD(collrun_communicator_settings, tuning, 56, 8);
FIELD(collrun_communicator_settings, plugin_count, 64, 8);
FIELD(collrun_communicator_settings, plugins, 72, 8);
FIELD(collrun_communicator_settings, algorithms, 80, 8);
FIELD(collrun_communicator_settings, collectives, 88, 8);
FIELD(collrun_communicator_settings, timeout_seconds, 96, 8);
FIELD(collrun_communicator_settings, staging_bytes, 104, 8);

FIELD(collrun_request, struct_size, 0, 8);
FIELD(collrun_request, collective, 8, 8);
FIELD(collrun_request, parameters, 16, 8);
FIELD(collrun_request, type, 24, 4);
FIELD(collrun_request, op, 28, 4);
FIELD(collrun_request, count, 32, 8);
FIELD(collrun_request, row_length, 40, 8);
FIELD(collrun_request, max_pair_count, 48, 8);
FIELD(collrun_request, max_total_count, 56, 8);
FIELD(collrun_request, root, 64, 4);
FIELD(collrun_request, reserved, 68, 4);
FIELD(collrun_request, stream, 72, 8);
FIELD(collrun_request, send, 80, 8);
FIELD(collrun_request, receive, 88, 8);
FIELD(collrun_request, operands, 96, 8);
FIELD(collrun_request, send_counts, 104, 8);
FIELD(collrun_request, send_displacements, 112, 8);
FIELD(collrun_request, receive_counts, 120, 8);
FIELD(collrun_request, receive_displacements, 128, 8);
#endif
/* NOLINTEND(bugprone-sizeof-expression,bugprone-macro-parentheses) */

// What the plain kernels of the faulty plugins are given. Each fault is a line or two in them, behind `work.has(...)`.
#pragma once

#include <collrun/plugin.h>

#include <cstddef>
#include <cstdint>

#include "collrun/kernels/primitives/compiler.hpp"
#include "collrun/kernels/primitives/watch.hpp"

namespace collrun::faulty {

/// Numbered as in catalogue.txt.
enum class Fault : std::uint8_t {
  none,
  no_entry_barrier,
  no_exit_barrier,
  only_block_0_waits,
  epoch_is_an_argument,
  one_scratch_buffer,
  tail_dropped,
  head_is_misalignment,
  short_count_underflows,
  one_pack_past_the_end,
  count_in_32_bits,
  rank_left_out,
  chunks_swapped,
  send_clobbered,
  wrong_in_place,
  powers_of_two_only,
  max_from_zero,
  signed_as_unsigned,
  bytes_carry,
  bfloat16_precision,
  own_fold_order,
  writes_to_non_root,
  hangs_on_zero_count,
  adds_to_receive,
  first_call_only,
  once_in_1000,
  never_returns,
  crashes,
  other_stream,
  reads_before_wait,
  negative_zero_is_flag,
  vector_path_by_length,
  vector_path_no_entry,
  large_owner_folds_first,
  small_path_overflows,
  beyond_workspace_dropped,
  one_extra_rank_only,
  last_load_is_a_tile,
  tail_wrong_at_a_candidate,
  group_takes_first_type,
  hidden_option_many_tokens,
  named_path_wrong,
  lossy_scale_overflows,
  stale_after_a_gap,
  // These are in gpu_one_shot.hpp.
  relaxed_flag,
  gpu_scope_flag,
  gpu_scope_fence,
  no_sync_before_signal,
  noncoherent_load,
  block_0_counts_for_all,
  ordinary_store_to_multicast,
  grid_too_large,
  // These are no faults, and `check` must not accuse them.
  picky = 100,
  quantising,
  // Further mistakes, on the CPU.
  clears_flags_after_create,
  shares_state_between_instances,
  truncates,
  // The two sound forms of gpu_one_shot.hpp.
  sound_flags,
  sound_multimem,
};
static_assert(static_cast<int>(Fault::grid_too_large) == 51);

constexpr bool is_lossy(Fault fault) { return fault == Fault::quantising || fault == Fault::lossy_scale_overflows; }

enum class Kernel : std::uint8_t { two_shot, one_shot, alltoallv, gpu_one_shot };

inline constexpr int max_team = 16;
inline constexpr int max_blocks = 4;

/// The start of each rank's scratch holds one of these for each block. The one-shot's slots follow.
struct alignas(128) BlockState {
  kernels::Word arrived[max_team];
  std::uint64_t send_displacements[max_team];  ///< Alltoallv: where each peer keeps what it has for me.
  std::uint32_t epoch;
};

struct Work {
  Fault fault;
  Kernel kernel;
  int rank;
  int ranks;
  collrun_shape shape;
  std::byte* send[max_team];
  std::byte* receive[max_team];
  std::byte* scratch[max_team];
  std::byte* multicast_scratch;
  unsigned blocks;  ///< On a GPU.
  std::uint64_t slot_bytes;
  bool drops_tail;
  std::uint32_t launches;  ///< Before this one, as the host counts them.
  kernels::Watch watch;
  std::uint64_t send_counts[max_team];
  std::uint64_t send_displacements[max_team];
  std::uint64_t receive_counts[max_team];
  std::uint64_t receive_displacements[max_team];

  [[nodiscard]] constexpr bool has(Fault which) const { return fault == which; }
};

inline kernels::Watch watch_of(const collrun_team& team) {
  return {.abort = team.abort_word,
          .record = reinterpret_cast<kernels::WaitRecord*>(team.wait_record),
          .spins = kernels::spins_for(team.ranks_per_device, team.processor_count) / 10};
}

// In launch.cu. Each throws a collrun::Error.
void launch_on_gpu(const Work& work, void* stream, bool as_dependent);
void* create_stream();
void destroy_stream(void* stream);
/// Starts this library's copy of the CUDA runtime, which must not happen while another rank's kernel waits.
void load_kernel();

}  // namespace collrun::faulty

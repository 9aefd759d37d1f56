// The options that algorithms built on these headers share, and the grids that follow from them.
#pragma once

#include <collrun/plugin.hpp>

#include <algorithm>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "collrun/kernels/primitives/peers.hpp"
#include "collrun/kernels/primitives/spans.hpp"
#include "collrun/support/device.hpp"

namespace collrun::support {

inline constexpr std::uint64_t kib = 1024;
inline constexpr std::uint64_t mib = 1024 * kib;

/// 64 blocks is NCCL's limit for its symmetric kernels.
inline constexpr collrun_option blocks_option = integer_option(
    "blocks", "the most blocks per rank; lowered to the rank's share of the SMs", "64", 1, 256, "4,8,16,32,64");
inline constexpr collrun_option first_epoch_option =
    integer_option("first_epoch", "where the call counters start, to test their wrap at 2^32", "0", 0, 0xfffffffe);
inline constexpr collrun_option wide_from_option =
    integer_option("wide_from", "from this many bytes, kernels that need many threads take 512 a block", "8M", 0,
                   INT64_MAX, "1M,8M,32M,1024G");
inline constexpr collrun_option threads_option =
    integer_option("threads", "of each block, in whole warps, where buffers are read in place; 0 goes by the size", "0",
                   0, wide_threads, "128,256,512");
inline constexpr collrun_option block_bytes_option = integer_option(
    "block_bytes", "the least bytes that are worth a block of a low-latency kernel", "1K", 64, 4096, "256,512,1K,2K");
inline constexpr collrun_option staging_bytes_option = integer_option(
    "staging_bytes", "scratch for plain and managed buffers; 0 for the device's default", "0", 0, 32 * mib);

/// Why the kernels of collrun/kernels cannot serve this team; empty if they can.
inline std::string why_not_for_team(Device device, const collrun_team& team) {
  if (team.size > kernels::max_ranks) {
    return "it serves up to " + std::to_string(kernels::max_ranks) + " ranks; ar_hier spans more";
  }
  if (resident_blocks(device, team) == 0) {
    return "ranks that share a GPU need an SM each; use at most " + std::to_string(team.processor_count) + " per GPU";
  }
  return {};
}

/// The option's value, or `undeclared` for an algorithm that does not have it.
inline std::uint64_t value_or(const Options& options, const collrun_option& option, std::uint64_t undeclared) {
  return options.has(option.name) ? options.integer(option.name) : undeclared;
}

/// How a push kernel's blocks share a message.
struct Sharing {
  Grid grid;
  std::uint32_t block_bytes;
};

/// Equal on all ranks. An option that an algorithm does not declare keeps its default.
struct Settings {
  Settings(const Description& description, const collrun_team& team, const Options& options)
      : device(device_named(description.device)),
        ranks(team.size),
        shares_device(team.ranks_per_device > 1),
        processors(resident_blocks(device, team)),
        blocks(std::min(processors, static_cast<int>(value_or(options, blocks_option, 64)))),
        threads(static_cast<int>(kernels::slice_length(value_or(options, threads_option, 0), 1, 32))),
        wide_from(value_or(options, wide_from_option, 8 * mib)),
        least_block_bytes(kernels::slice_length(value_or(options, block_bytes_option, kib), 1, 64)),
        staging_bytes(kernels::slice_length(value_or(options, staging_bytes_option, 0), 1, kernels::line_bytes)),
        first_epoch(static_cast<std::uint32_t>(value_or(options, first_epoch_option, 0))) {
    // A CPU's chunk should stay in its second-level cache. A GPU's should outlast the launches around it.
    if (staging_bytes == 0) staging_bytes = device == Device::cpu ? 256 * kib : 32 * mib;
  }

  /// For `work` bytes of this rank, of which a lane takes at least `lane_bytes`, in a call of `call_bytes`.
  [[nodiscard]] Grid grid_for(std::uint64_t work, std::uint64_t lane_bytes, std::uint64_t call_bytes,
                              bool needs_few_threads = false) const {
    if (device == Device::cpu) return {};
    const std::uint64_t wanted =
        std::max<std::uint64_t>((work + saturating_threads * lane_bytes - 1) / (saturating_threads * lane_bytes), 1);
    const auto grid_blocks = static_cast<int>(std::min<std::uint64_t>(wanted, blocks));
    if (threads != 0) return {grid_blocks, threads};
    if (call_bytes >= wide_from && !needs_few_threads) return {grid_blocks, wide_threads};
    // Fewer blocks than SMs make up for it with more threads.
    const auto width = static_cast<int>(std::min<std::uint64_t>(wanted, processors)) / grid_blocks;
    return {grid_blocks, std::min(width * saturating_threads, wide_threads)};
  }

  /// For a kernel whose time is that of a few trips to memory: a lane for each `lane_bytes`, as far as blocks go that
  /// leave room for the next call's.
  [[nodiscard]] Grid low_latency_grid(std::uint64_t work, std::uint64_t lane_bytes,
                                      bool needs_many_registers = false) const {
    if (device == Device::cpu) return {};
    const std::uint64_t lanes = std::max<std::uint64_t>((work + lane_bytes - 1) / lane_bytes, 1);
    const int most = needs_many_registers && shares_device ? saturating_threads : narrow_threads;
    const std::uint64_t each =
        threads != 0 ? threads : std::clamp<std::uint64_t>(kernels::slice_length(lanes, blocks, 32), 64, most);
    return {static_cast<int>(std::min<std::uint64_t>((lanes + each - 1) / each, blocks)), static_cast<int>(each)};
  }

  /// `block_bytes` never falls as `bytes` grows, so an area that serves one size serves all smaller ones.
  [[nodiscard]] Sharing share(std::uint64_t bytes, std::uint64_t lane_bytes) const {
    if (device == Device::cpu) return {{}, static_cast<std::uint32_t>(kernels::slice_length(bytes, 1, 64))};
    const std::uint64_t each = std::max(least_block_bytes, kernels::slice_length(bytes, blocks, kernels::line_bytes));
    const std::uint64_t lanes = kernels::slice_length(std::min(each, bytes), lane_bytes, 32);
    return {
        {static_cast<int>((bytes + each - 1) / each), static_cast<int>(std::min<std::uint64_t>(lanes, narrow_threads))},
        static_cast<std::uint32_t>(each)};
  }

  Device device;
  int ranks;
  bool shares_device;
  int processors;  ///< This rank's share of the SMs.
  int blocks;      ///< No grid is larger, and scratch holds state for this many. An algorithm may lower it.
  int threads;     ///< 0 unless the user has fixed them.
  std::uint64_t wide_from;
  std::uint64_t least_block_bytes;
  std::uint64_t staging_bytes;
  std::uint32_t first_epoch;
};

/// For `create`. It declines a team that the kernels cannot serve.
inline Settings accepted_settings(const Setup& setup) {
  const Settings settings(setup.description, setup.team, setup.options);
  if (const std::string reason = why_not_for_team(settings.device, setup.team); !reason.empty()) {
    throw Error(COLLRUN_DECLINED, reason);
  }
  return settings;
}

/// Adds an algorithm once for each device, with the options that all algorithms have.
template <class Algorithm>
void add_for_devices(Plugin& plugin, Description description, const std::vector<collrun_option>& cpu_options = {}) {
  description.needs |= COLLRUN_NEEDS_PEER_SCRATCH;
  description.options.insert(description.options.end(), {blocks_option, first_epoch_option});
  for (const Device device : built_devices) {
    Description on_device = description;
    on_device.device = name_of(device);
    if (device == Device::cpu)
      on_device.options.insert(on_device.options.end(), cpu_options.begin(), cpu_options.end());
    plugin.add<Algorithm>(std::move(on_device));
  }
}

}  // namespace collrun::support

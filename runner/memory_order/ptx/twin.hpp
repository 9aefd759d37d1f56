// A twin is a copy of a kernel's PTX that logs each access, fence and barrier, and has a loop over the ranks in place
// of each multimem instruction. It takes the kernel's own arguments. Each rank loads a copy, and fills its settings.
#pragma once

#include <optional>

#include "memory_order/ptx/reader.hpp"
#include "memory_order/site.hpp"

namespace collrun::runner::memory_order {

/// The twin's variable of this name holds a TwinSettings.
inline constexpr const char* settings_variable = "collrun_settings";
/// A kernel of every twin, for one thread and with no arguments, that logs a `step_marker`.
inline constexpr const char* marker_kernel = "collrun_mark_step";

/// The addresses are the device's.
struct TwinSettings {
  std::uint64_t event_count =
      0;  ///< Of a 64-bit counter that all ranks share. It goes on counting when the log is full.
  std::uint64_t events = 0;
  std::uint64_t capacity = 0;
  std::uint64_t rank = 0;
  /// Of 64-bit words. For each multicast range: its address, its bytes, and its address on each peer. Then a 0.
  std::uint64_t multicast_table = 0;
  std::uint64_t peer_count = 0;
};

/// One warp sleeps for about a millisecond each time that it comes to a site.
struct Stall {
  std::uint32_t site = 0;
  std::uint32_t block = 0;
  std::uint32_t warp = 0;
};

struct TwinOptions {
  bool logs = true;  ///< Without a log, a multimem instruction with a bad address traps.
  bool spans_gpus = false;
  /// The GPU has multicast, so an address that the table lacks may be the plugin's own, and gets the real instruction.
  bool has_multicast = false;
  std::uint32_t max_registers = 0;  ///< Of a thread, in place of the kernel's own bounds. With 0 those stay.
  std::optional<Stall> stall;
  /// The addresses of the original's variables in global memory. The twin uses its own copy of any other.
  std::map<std::string, std::uint64_t, std::less<>> variables;
};

struct Twin {
  std::string ptx;
  std::vector<Site> sites;  ///< They are the same with any options.
};

/// The most registers for a thread with which that many blocks fit on one SM.
std::uint32_t registers_to_fit(std::uint32_t blocks, std::uint32_t threads);

/// The kernels, with the functions and variables that they use, in the module's order.
std::vector<const Declaration*> needed_by(const Module& module, const std::vector<std::string_view>& kernels);

/// Throws a PtxError if the module lacks a kernel, or it cannot be read.
Twin make_twin(const Module& module, const std::vector<std::string_view>& kernels, const TwinOptions& options);

}  // namespace collrun::runner::memory_order

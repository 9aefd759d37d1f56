// What all algorithms share that go through a switch: their grid, and an emulated namesake.
#pragma once

#include "collrun/support/settings.hpp"

namespace collrun::support {

inline constexpr collrun_option multicast_blocks_option = integer_option(
    "multicast_blocks", "the most blocks of a kernel that uses multicast hardware; 0 for 64 / ranks, but at least 8",
    "0", 0, 256, "2,4,8,16,32");

/// A few wide blocks fill the links, and more only contend for the switch. At 8 ranks NCCL launches 2 or 4, PyTorch 8
/// and MSCCL++ 8 or 16.
inline Settings for_multicast_hardware(Settings settings, const Options& options) {
  const auto chosen = static_cast<int>(value_or(options, multicast_blocks_option, 0));
  settings.blocks = std::min(settings.blocks, chosen != 0 ? chosen : std::max(64 / settings.ranks, 8));
  return settings;
}

inline constexpr const char* cpu_lacks_multicast =
    "a CPU has no multicast; the emulated algorithms run the same kernels";

/// Adds a multicast algorithm, and its emulation under another name.
template <class Hardware, class Emulated>
void add_with_emulation(Plugin& plugin, const char* emulated_name, Description description,
                        std::uint64_t emulated_promises) {
  Description emulation = description;
  emulation.name = emulated_name;
  emulation.emulates = description.name;
  emulation.promises = emulated_promises;
  description.needs = COLLRUN_NEEDS_MULTICAST;
  description.options.push_back(multicast_blocks_option);
  add_for_devices<Hardware>(plugin, std::move(description));
  add_for_devices<Emulated>(plugin, std::move(emulation));
}

}  // namespace collrun::support

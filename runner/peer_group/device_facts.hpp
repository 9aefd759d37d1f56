// What ranks tell each other of their devices, and the owner of a piece of memory on one.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

namespace collrun::runner {

using Memory = std::unique_ptr<void, std::function<void(void*)>>;

/// Plain data, so that ranks can exchange it.
struct DeviceFacts {
  std::array<char, 96> model{};
  std::array<char, 32> pci_id{};    ///< Empty on the CPU.
  std::array<char, 16> identity{};  ///< Equal on one host just if the device is the same.
  std::int32_t index = 0;
  std::int32_t compute_capability = 0;
  std::int32_t processor_count = 0;  ///< SMs. The CPU's cores are counted over a host's processes.
  std::int32_t has_multicast = 0;
  std::int32_t is_mps_client = 0;
  std::uint64_t cache_bytes = 0;  ///< Of its last level.
  std::uint64_t free_bytes = 0;
  std::uint64_t total_bytes = 0;                  ///< Of a GPU.
  std::uint64_t process_free_bytes = UINT64_MAX;  ///< What the limits of the rank's own process leave.
};

/// The processes that are to map each other's device memory.
struct PeerGroupPlan {
  int group = 0;          ///< Equal for those processes.
  std::vector<int> gpus;  ///< Of this process's ranks.
  bool try_multicast = false;
};

/// Copies what fits, with a NUL.
template <std::size_t size>
void set_text(std::array<char, size>& field, const std::string& text) {
  field[text.copy(field.data(), size - 1)] = '\0';
}

}  // namespace collrun::runner

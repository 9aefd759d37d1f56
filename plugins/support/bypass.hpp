// When a CPU rank's stores to its peers' receive buffers bypass the cache.
#pragma once

#include "support/settings.hpp"

namespace collrun::support {

inline constexpr collrun_option bypass_from_option = limit_option(
    "bypass_from", "from this many bytes for one peer, stores to its buffer bypass the cache", "0,2K,64K,1M");

class BypassRule {
 public:
  /// Ranks that take turns on a core find each other's lines in its cache, so by default they bypass nothing.
  explicit BypassRule(const Setup& setup) {
    if (!kernels::can_bypass || !setup.options.has(bypass_from_option.name)) return;
    const bool shares_cores = setup.team.ranks_per_device > setup.team.processor_count;
    const std::uint64_t from = limit_or(setup.options, bypass_from_option.name, shares_cores ? 0 : 2 * kib);
    if (from != 0) from_bytes_ = from;
  }

  /// Equal on all ranks.
  [[nodiscard]] bool applies_to(std::uint64_t bytes) const { return bytes >= from_bytes_; }

  [[nodiscard]] kernels::Bypass for_call(const collrun_call& call) const {
    return {from_bytes_, call.receive->allocation->local, call.receive->allocation->bytes};
  }

 private:
  std::uint64_t from_bytes_ = UINT64_MAX;
};

}  // namespace collrun::support

// When a CPU rank's stores to its peers' receive buffers bypass the cache.
#pragma once

#include "support/size_limits.hpp"

namespace collrun::support {

inline constexpr collrun_option bypass_from_option =
    limit_option("bypass_from", "from this size, stores to a peer's buffer bypass the cache", "0,4K,256K,4M");

/// A rank's two buffers of this size are more than a core's share of a last-level cache. The size is a constant, and
/// not read from the processor, because cores can differ and ranks must agree.
inline constexpr std::uint64_t beyond_cache_bytes = 4 * mib;

class BypassRule {
 public:
  /// Without the option, nothing bypasses the cache.
  BypassRule(const Setup& setup, std::uint64_t automatic)
      : from_(kernels::can_bypass && setup.options.has(bypass_from_option.name)
                  ? limit_or(setup.options, bypass_from_option.name, automatic)
                  : 0) {}

  [[nodiscard]] bool applies_to(std::uint64_t call_bytes) const { return from_ != 0 && call_bytes >= from_; }

  [[nodiscard]] kernels::Bypass for_call(const collrun_call& call, std::uint64_t call_bytes) const {
    if (!applies_to(call_bytes)) return {};
    // By now the start of my own result will have left the cache before I read it.
    if (call_bytes >= 4 * beyond_cache_bytes) return {.from_bytes = kib};
    return {.from_bytes = kib, .own = call.receive->allocation->local, .own_bytes = call.receive->allocation->bytes};
  }

 private:
  std::uint64_t from_;
};

}  // namespace collrun::support

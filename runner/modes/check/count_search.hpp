// Learns from an algorithm's `supports` which counts it takes, and at which counts it changes its path.
#pragma once

#include <array>
#include <functional>
#include <optional>

#include "host/abi_call.hpp"

namespace collrun::runner {

using Counts = std::vector<std::uint64_t>;

/// Of models in use, in elements.
inline constexpr std::array<std::uint64_t, 3> hidden_sizes{2880, 5120, 7168};

class CountSearch {
 public:
  /// `ask` answers for one call at any count. It is asked only for multiples of `multiple`.
  CountSearch(std::function<Support(std::uint64_t)> ask, std::uint64_t multiple)
      : ask_(std::move(ask)), multiple_(multiple) {}

  /// A count that it takes. It tries powers of two, and small and large multiples of each of `hints`.
  [[nodiscard]] std::optional<std::uint64_t> find_any(const Counts& hints) const;
  /// The same, among the multiples of 8 up to the largest hidden sizes. That is thousands of questions.
  [[nodiscard]] std::optional<std::uint64_t> scan() const;
  /// The least distance from `taken` to another count that it takes, among the divisors of `taken`.
  [[nodiscard]] std::uint64_t step_at(std::uint64_t taken) const;

  /// A multiple of `step` that it takes, as near to `count` as it finds one. It is at most twice that, or `taken`.
  [[nodiscard]] std::uint64_t nearest(std::uint64_t count, std::uint64_t step, std::uint64_t taken, int ranks) const;

  /// The multiples of `step` on both sides of each change of the label, or between taking and declining, as far as it
  /// takes them. It looks at eight counts in each doubling, up to `largest`.
  [[nodiscard]] Counts path_edges(std::uint64_t step, std::uint64_t largest) const;

 private:
  [[nodiscard]] bool takes(std::uint64_t count) const { return count > 0 && ask_(count).is_supported; }

  std::function<Support(std::uint64_t)> ask_;
  std::uint64_t multiple_;
};

}  // namespace collrun::runner

#include "modes/check/count_search.hpp"

#include <algorithm>
#include <bit>
#include <numeric>

namespace collrun::runner {

std::optional<std::uint64_t> CountSearch::find_any(const Counts& hints) const {
  Counts counts{1, 1U << 10U, 1U << 14U, 1U << 18U, 1U << 22U};
  for (const std::uint64_t hint : hints) counts.insert(counts.end(), {hint, 64 * hint});
  for (const std::uint64_t count : counts) {
    if (takes(std::lcm(count, multiple_))) return std::lcm(count, multiple_);
  }
  return std::nullopt;
}

std::optional<std::uint64_t> CountSearch::scan() const {
  const std::uint64_t step = std::lcm<std::uint64_t>(multiple_, 8);
  for (std::uint64_t count = step; count <= 32'768; count += step) {
    if (takes(count)) return count;
  }
  return std::nullopt;
}

std::uint64_t CountSearch::step_at(std::uint64_t taken) const {
  std::uint64_t step = taken;
  std::uint64_t unfactored = taken / multiple_;
  for (std::uint64_t factor = 2; unfactored > 1; ++factor) {
    if (factor * factor > unfactored) factor = unfactored;
    for (; unfactored % factor == 0; unfactored /= factor) {
      if (takes(taken + step / factor) || takes(taken - step / factor)) step /= factor;
    }
  }
  return step;
}

std::uint64_t CountSearch::nearest(std::uint64_t count, std::uint64_t step, std::uint64_t taken, int ranks) const {
  Counts candidates;
  for (const std::uint64_t factor :
       {std::uint64_t{1}, static_cast<std::uint64_t>(ranks), hidden_sizes[0], hidden_sizes[1], hidden_sizes[2]}) {
    for (std::uint64_t coarse = std::lcm(step, factor); coarse <= 2 * count; coarse *= 2) {
      candidates.insert(candidates.end(), {count / coarse * coarse, (count / coarse + 1) * coarse});
    }
  }
  // Below those lies what a limit on the size leaves.
  for (std::uint64_t units = std::bit_floor(count / step); units > 0; units /= 2) candidates.push_back(units * step);
  const auto distance = [count](std::uint64_t other) { return other > count ? other - count : count - other; };
  std::ranges::stable_sort(candidates, {}, distance);
  const auto found =
      std::ranges::find_if(candidates, [&](std::uint64_t other) { return other <= 2 * count && takes(other); });
  return found != candidates.end() ? *found : taken;
}

Counts CountSearch::path_edges(std::uint64_t step, std::uint64_t largest) const {
  const auto path_at = [&](std::uint64_t units) {
    Support support = ask_(units * step);
    return support.is_supported ? std::optional(std::move(support.text)) : std::nullopt;
  };
  const auto next_after = [](std::uint64_t units) {
    return units + std::max<std::uint64_t>(std::bit_floor(units) / 8, 1);
  };
  Counts edges;
  std::uint64_t low = 1;
  std::optional<std::string> path = path_at(low);
  for (std::uint64_t next = 2; next <= largest / step; low = next, next = next_after(next)) {
    // Up to three changes between two counts that it looks at.
    for (int found = 0; found < 3 && path_at(next) != path; ++found) {
      std::uint64_t high = next;
      while (high - low > 1) {
        const std::uint64_t middle = std::midpoint(low, high);
        (path_at(middle) == path ? low : high) = middle;
      }
      if (path) edges.push_back(low * step);
      path = path_at(high);
      if (path) edges.push_back(high * step);
      low = high;
    }
    path = path_at(next);
  }
  edges.erase(std::unique(edges.begin(), edges.end()), edges.end());
  return edges;
}

}  // namespace collrun::runner

#include "link_model/model.hpp"

#include <algorithm>
#include <cmath>

#include "link_model/published.hpp"

namespace collrun::link_model {

std::uint64_t busiest(const std::vector<LinkBytes>& links) {
  std::uint64_t most = 0;
  for (const LinkBytes& link : links) most = std::max({most, link.in, link.out});
  return most;
}

Curve::Curve(const Protocol& protocol, int ranks) : protocol_(&protocol), ranks_(ranks) {
  // Slices are whole lines of 128 bytes, and these sizes cut evenly. A reduce may leave its root out of the slicing.
  const bool spares_root = protocol.collective == "reduce" && protocol.name == "sliced";
  const std::uint64_t slices = protocol.cut == Cut::message ? 1 : spares_root ? ranks - 1 : ranks;
  const std::uint64_t step = 128 * slices;
  const auto once = static_cast<double>(busiest(protocol.count({ranks, step})));
  const auto twice = static_cast<double>(busiest(protocol.count({ranks, 2 * step})));
  slope_ = (twice - once) / static_cast<double>(step);
  per_block_ = 2 * once - twice;
}

double Curve::microseconds(std::uint64_t bytes) const {
  // The plugins' defaults: up to 64 blocks, each with at least 1 KiB.
  const double shared = static_cast<double>(bytes) / (protocol_->cut == Cut::message ? 1 : ranks_);
  const double blocks = std::clamp(std::ceil(shared / 1024), 1.0, 64.0);
  const Cost& cost = cost_of(protocol_->waits);
  return cost.base_microseconds +
         (slope_ * static_cast<double>(bytes) + per_block_ * blocks) / (cost.gigabytes_per_second * 1e3);
}

std::uint64_t crossover(const Curve& small, const Curve& large) {
  std::uint64_t low = 0;
  for (std::uint64_t high = std::uint64_t{1} << 40U; low < high;) {
    const std::uint64_t middle = (low + high + 1) / 2;
    if (small.microseconds(middle) <= large.microseconds(middle)) {
      low = middle;
    } else {
      high = middle - 1;
    }
  }
  return low;
}

}  // namespace collrun::link_model

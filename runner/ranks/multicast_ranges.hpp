// Which memory each of a rank's multicast addresses stands for. Twins need that to replace multimem instructions.
#pragma once

#include <list>
#include <vector>

#include "ranks/device.hpp"

namespace collrun::runner {

struct MulticastRange {
  std::uint64_t address = 0;
  std::uint64_t bytes = 0;
  std::vector<void*> peers;
};

class MulticastRanges {
 public:
  /// The range is listed for as long as the result lives.
  [[nodiscard]] Memory add(MulticastRange range) {
    const auto place = ranges_.insert(ranges_.end(), std::move(range));
    return {&*place, [this, place](void* /*range*/) { ranges_.erase(place); }};
  }

  /// An address at which no memory can be mapped, with room for `max_unmapped_bytes`.
  std::uint64_t next_unmapped_address() { return (4096 + unmapped_count_++ % 4096) * max_unmapped_bytes; }
  static constexpr std::uint64_t max_unmapped_bytes = std::uint64_t{1} << 40U;

  [[nodiscard]] const std::list<MulticastRange>& all() const { return ranges_; }

 private:
  std::list<MulticastRange> ranges_;
  std::uint64_t unmapped_count_ = 0;
};

}  // namespace collrun::runner

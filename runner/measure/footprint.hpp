// The memory that an algorithm takes on each rank, beyond the buffers and whatever was there before its `create`.
#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "measure/stage.hpp"

namespace collrun::runner {

struct Footprint {
  std::uint64_t scratch_bytes = 0;  ///< What it asked of the host.
  /// On a GPU, how far the driver's free memory has fallen during its `create` and its visits so far.
  std::optional<std::int64_t> device_bytes;
};

/// It looks at this process's first rank, and involves no other process.
class Footprints {
 public:
  explicit Footprints(Stage& stage) : stage_(stage) {}

  /// Right before a visit.
  void open() { free_before_ = free_bytes(); }
  /// Right after it. The variant must be admitted.
  Footprint close(const Variant& variant);

 private:
  std::int64_t free_bytes();

  Stage& stage_;
  std::int64_t free_before_ = 0;
  std::map<const Variant*, std::int64_t> taken_;
};

}  // namespace collrun::runner

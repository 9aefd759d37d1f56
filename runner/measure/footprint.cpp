#include "measure/footprint.hpp"

namespace collrun::runner {

Footprint Footprints::close(const Variant& variant) {
  Footprint footprint;
  stage_.each_rank(variant, [&](Workbench& workbench, const Instance& instance) {
    if (workbench.rank().member == 0) footprint.scratch_bytes = instance.scratch_bytes();
  });
  if (stage_.world().on_gpu()) {
    taken_[&variant] += free_before_ - free_bytes();
    footprint.device_bytes = taken_[&variant] / stage_.world().team().ranks_per_device;
  }
  return footprint;
}

std::int64_t Footprints::free_bytes() {
  std::uint64_t bytes = 0;
  stage_.world().each_rank([&](const Rank& rank) {
    if (rank.member == 0) bytes = rank.device->facts().free_bytes;
  });
  return static_cast<std::int64_t>(bytes);
}

}  // namespace collrun::runner

// One call as a test states it, and the bytes that each rank must hold before and after.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "team/reference.hpp"

namespace collrun::kernels::team::testing {

/// Where the destination lies, or which buffer is invalid.
enum class Placement {
  separate,
  in_place,
  same_region,
  unregistered_destination,
  null_source,
  null_destination,
  foreign_source,
  foreign_destination
};

struct Step {
  Kind kind = Kind::allreduce;
  int pair = float_sum;
  std::uint64_t count = 0;
  Settings settings{};  ///< Its sizes are replaced by the trial's.
  Placement placement = Placement::separate;
  std::uint64_t source_offset = 0;  ///< Bytes from a multiple of 128.
  std::uint64_t destination_offset = 0;
  Data data = Data::exact;
  Tiling tiling{};
  int late_rank = -1;
  bool missing_team = false;
  Status status = Status::ok;  ///< What the call must return.
  /// What must run. Where this is empty, it is the forced algorithm, if there is one.
  std::optional<Algorithm> runs{};
  std::optional<MaxlocAlgorithm> maxloc_runs{};
};

std::string describe(const Step& step);

/// A window is two regions of `region_bytes`. The source lies in the first.
struct Window {
  std::uint64_t region_bytes;

  static Window holding(const std::vector<Step>& steps);
  std::uint64_t bytes() const { return 2 * region_bytes; }
  static std::uint64_t source_at(const Step& step);
  std::uint64_t destination_at(const Step& step) const;
};

using Image = std::vector<std::byte>;

/// Puts inputs into one team's windows, which are given by team rank, and returns what they must hold after the call.
std::vector<Image> fill_and_predict(const Step& step, const Window& window, const std::vector<Image*>& members,
                                    std::mt19937_64& random);

}  // namespace collrun::kernels::team::testing

// The calls of a *_perf run, all admitted before the first is launched.
#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "perf/kernel_choice.hpp"
#include "perf/options.hpp"
#include "plan/variant.hpp"
#include "validate/workbench.hpp"

namespace collrun::runner {

/// One half of a row.
struct PerfCall {
  CallSpec call;
  const Variant* kernel = nullptr;
  bool checked = false;
};

class PerfPlan {
 public:
  /// Collective over `job`, which holds the processes of every group. With `all`, a type or op that the kernel lacks is
  /// left out with a warning. Anything else that it lacks is a failure.
  PerfPlan(const PerfOptions& options, const Selection& selection, KernelChoice& kernels, World& world, Processes& job);

  /// The call out of place, or the one that stands for in place, for a swept size.
  [[nodiscard]] PerfCall sized(CallSpec call, std::uint64_t bytes, bool in_place) const;
  [[nodiscard]] bool admits(const CallSpec& call, const Variant& kernel) const;
  [[nodiscard]] Demand demand() const;

  std::uint64_t max_bytes;  ///< -e, or less where memory is short.
  std::vector<std::uint64_t> sizes;
  std::vector<std::uint64_t> warm_up_sizes;
  std::vector<CallSpec> series;  ///< One for each type, op and root, without a size.

 private:
  void read_matrix_traffic();
  void add_series(int roots);
  /// Empty if the kernel takes the call at every size.
  [[nodiscard]] std::string refusal_of(const CallSpec& unsized) const;

  const PerfOptions& options_;
  const Selection& selection_;
  KernelChoice& kernels_;
  World& world_;
  std::shared_ptr<const Traffic> matrix_traffic_;
};

}  // namespace collrun::runner

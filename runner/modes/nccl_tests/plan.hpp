// The calls of a *_perf run, all known to be supported before the first is launched.
#pragma once

#include "modes/nccl_tests/kernel_choice.hpp"
#include "modes/nccl_tests/records.hpp"
#include "session/mode.hpp"
#include "verify/rank_buffers.hpp"

namespace collrun::runner {

/// One half of a row.
struct PerfCall {
  CallSpec call;
  const Variant* kernel = nullptr;
  bool checked = false;
};

class PerfPlan {
 public:
  /// Collective over the processes of every group. With `all`, a type or op that the kernel lacks is
  /// left out with a warning. Anything else that it lacks is a failure.
  PerfPlan(const PerfOptions& options, const Session& session, KernelChoice& kernels);

  /// The call out of place, or the one that stands for in place, for a swept size.
  [[nodiscard]] PerfCall sized(CallSpec call, std::uint64_t bytes, bool in_place) const;
  [[nodiscard]] bool supports(const CallSpec& call, const Variant& kernel) const {
    return session_.support_for(call, kernel).is_supported;
  }
  /// Gives `use` the out-of-place call of every row and every warm-up.
  void for_each_call(const std::function<void(const PerfCall&)>& use) const;
  [[nodiscard]] BufferSizes buffer_sizes() const;

  std::uint64_t max_bytes;  ///< -e, or less where memory is short.
  std::vector<std::uint64_t> sizes;
  std::vector<std::uint64_t> warm_up_sizes;
  std::vector<CallSpec> series;  ///< One for each type, op and root, without a size.
  int unfit_ranks = 0;  ///< A rank count that is not the power of two which the collective needs. Nothing runs then.

 private:
  void add_series(int roots);
  /// Empty if the kernel takes the call at every size.
  [[nodiscard]] std::string refusal_of(const CallSpec& unsized) const;

  const PerfOptions& options_;
  const Session& session_;
  const CallSelection& selection_ = session_.selection.calls;
  const World& world_ = session_.world;
  KernelChoice& kernels_;
};

/// Collective over the processes of every group.
void run_perf_sweep(const PerfOptions& options, const PerfPlan& plan, Session& session, const Send<PerfRecord>& send);

}  // namespace collrun::runner

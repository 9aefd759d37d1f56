#include "modes/check/residency.hpp"

#include <algorithm>

#include "twins/plugin_ptx.hpp"

namespace collrun::runner {
namespace {

/// Empty if it fits.
std::string why_not_resident(const CapturedKernel& kernel, const collrun_team& team, const CallSpec& call) {
  const auto room =
      static_cast<std::uint64_t>(kernel.blocks_per_processor) * static_cast<std::uint64_t>(team.processor_count);
  const auto grids = static_cast<std::uint64_t>(team.ranks_per_device) * (kernel.is_dependent_launch ? 2 : 1);
  if (grids * kernel.blocks <= room) return {};
  return fmt::format(
      "Its blocks cannot all be resident at once. For {}, {} ranks on one GPU each launch {} of {}, and the GPU holds "
      "{}.{}\n"
      "If those blocks wait for a peer, that alone is a hang, which a GPU for each rank would not have. At most {} for "
      "each rank "
      "would fit. Size the grid by the team's ranks_per_device, or need COLLRUN_NEEDS_OWN_DEVICE.",
      exact_size(size_of(call)), team.ranks_per_device, counted(kernel.blocks, "block"),
      readable_kernel_name(kernel.name), room,
      kernel.is_dependent_launch ? " Under dependent launch, each rank's next grid is resident too." : "",
      counted(room / grids, "block"));
}

}  // namespace

bool has_grids_to_measure(const World& world, const Algorithm& algorithm) {
  return world.ranks_per_gpu() > 1 && !world.topology().processes_take_turns() && algorithm.can_be_captured() &&
         algorithm.needed_extensions.empty();
}

void plan_grid_measurement(CaseGenerator& cases) {
  const CallSpec& kind = cases.kinds().front();
  Counts counts = cases.path_edges(kind, 8 * mebibyte);
  for (std::uint64_t bytes = 2 * kibibyte; bytes <= 8 * mebibyte; bytes *= 4)
    counts.push_back(cases.round_count_for(kind, bytes));
  for (const std::uint64_t count : cases.counts(kind, counts)) cases.add(kind, {.count = count});
}

void measure_grids(TrialContext& trial) {
  for (PlannedCall& call : trial.calls()) {
    trial.instance->prepare(call.call());
    std::string mine;
    for (const CapturedStep& step :
         trial.twins().capture_steps(trial.algorithm(), [&] { trial.instance->launch(call.call()); })) {
      if (step.kernel && mine.empty()) mine = why_not_resident(*step.kernel, trial.rank().team, call.spec());
    }
    trial.result.text = std::ranges::max(trial.rank().all_gather_text(mine));
    if (!trial.result.text.empty()) return;
  }
}

}  // namespace collrun::runner

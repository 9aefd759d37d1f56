#include "timing/measurement.hpp"

#include <algorithm>
#include <utility>

#include "timing/rank_measurement.hpp"
#include "timing/speed_limits.hpp"

namespace collrun::runner {

Batch Batch::of(const CallSpec& call, const Session& session) {
  return {session.world.device().calls_per_sample(std::max<std::uint64_t>(moved_bytes(call), 1), call.graph),
          call.graph ? session.selection.timing.graph_replays : 1};
}

Measurer::Measurer(Pool& pool) : pool_(pool) {}

Measurer::~Measurer() noexcept(false) { drop_graphs(); }

Measurement Measurer::measure(const Case& one, std::uint64_t samples, std::uint64_t number) {
  if (one.call != call_) drop_graphs();
  call_ = one.call;
  World& world = pool_.world;
  world.watchdog().step("running " + one.name);
  std::vector<std::unique_ptr<RankMeasurement>>& ranks = kept_[one.name];
  ranks.resize(static_cast<std::size_t>(world.team().process_size));
  const bool has_buffers = std::exchange(latest_case_, one.name) == one.name;
  Measurement result;
  pool_.each_rank(*one.variant, [&](RankBuffers& buffers, RankInstance& instance) {
    std::unique_ptr<RankMeasurement>& mine = ranks[buffers.rank().slot()];
    const bool is_first = !mine;
    if (is_first) mine = std::make_unique<RankMeasurement>(pool_, buffers, instance, one, number);
    if (!is_first || mine->open()) mine->time_and_check(samples, is_first || has_buffers);
    if (buffers.rank().thread == 0) result = mine->result();
  });
  if (result.error.empty() && samples > 0) {
    result.error = why_too_fast(one.call, world, result.seconds / static_cast<double>(samples),
                                Batch::of(one.call, pool_.session).size());
  }
  return result;
}

void Measurer::drop_graphs() {
  if (kept_.empty()) return;
  pool_.world.each_rank([&](const Rank& rank) {
    for (auto& entry : kept_) entry.second[rank.slot()].reset();
    rank.barrier();  // Every graph is destroyed before anyone launches again.
  });
  kept_.clear();
}

}  // namespace collrun::runner

#include "ranks/rank.hpp"

#include <algorithm>
#include <thread>

#include "base/text.hpp"

namespace collrun::runner {
namespace {

const char* phase_text(Phase phase) {
  switch (phase) {
    case Phase::in_runner: return "had not entered the plugin";
    case Phase::in_create: return "had not returned from create";
    case Phase::in_prepare: return "had not returned from prepare";
    case Phase::in_launch: return "had not returned from launch";
    case Phase::awaiting_device: return "had unfinished work on the stream";
    case Phase::finished: return "had finished";
    case Phase::in_destroy: return "had not returned from destroy";
  }
  return "";
}

bool has_recorded(Rank& rank) {
  return std::atomic_ref(rank.device->signals().wait_record.recorded).load(std::memory_order_acquire) != 0;
}

}  // namespace

std::vector<std::string> Rank::all_gather_text(std::string mine) const {
  const std::vector<std::size_t> lengths = all_gather(mine.size());
  std::vector<std::string> texts(lengths.size());
  const std::size_t longest = std::ranges::max(lengths);
  if (longest == 0) return texts;
  mine.resize(longest);
  std::string all(longest * lengths.size(), '\0');
  threads->all_gather(thread, mine.data(), all.data(), longest);
  for (std::size_t rank = 0; rank < texts.size(); ++rank) texts[rank] = all.substr(rank * longest, lengths[rank]);
  return texts;
}

std::string stop_ranks(std::deque<Rank>& ranks, const Topology& topology) {
  std::map<std::pair<Phase, std::string>, std::vector<int>> groups;
  std::vector<Rank*> unfinished;
  for (Rank& rank : ranks) {
    const Phase phase = rank.phase.load(std::memory_order_relaxed);
    groups[{phase, topology.place_of(rank.team.rank)}].push_back(rank.team.rank);
    if (phase != Phase::finished) unfinished.push_back(&rank);
  }
  for (Rank& rank : ranks) std::atomic_ref(rank.device->signals().abort_word).store(1, std::memory_order_release);

  const auto deadline = std::chrono::steady_clock::now() + std::chrono::milliseconds(500);
  while (!std::all_of(unfinished.begin(), unfinished.end(), [](Rank* rank) { return has_recorded(*rank); }) &&
         std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }

  std::string text;
  for (const auto& [where, members] : groups) {
    text += fmt::format("\n{} ({}) {}.", rank_list(members), where.second, phase_text(where.first));
  }
  constexpr int max_records = 16;
  int shown = 0;
  for (Rank* rank : unfinished) {
    if (!has_recorded(*rank) || shown++ >= max_records) continue;
    const collrun_wait_record& record = rank->device->signals().wait_record;
    text += fmt::format("\nrank {}, block {} waited for the value {} from peer {}, and saw {}.", rank->team.rank,
                        record.block, record.wanted, record.peer, record.seen);
  }
  return text;
}

}  // namespace collrun::runner

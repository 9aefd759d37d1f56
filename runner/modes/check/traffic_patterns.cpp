#include "modes/check/traffic_patterns.hpp"

#include "base/mix.hpp"
#include "spec/collective.hpp"

namespace collrun::runner {
namespace {

/// Beyond this, a table for each call would take too much memory.
constexpr int max_tabulated_ranks = 256;

/// `chosen` is the rank that the pattern singles out.
bool has_traffic(TrafficPattern pattern, int sender, int receiver, int chosen, std::uint64_t noise) {
  switch (pattern) {
    case TrafficPattern::ragged:
    case TrafficPattern::even: return true;
    case TrafficPattern::sparse: return noise % 2 == 0;
    case TrafficPattern::one_sender: return sender == chosen;
    case TrafficPattern::one_receiver: return receiver == chosen;
    case TrafficPattern::one_pair: return sender == chosen && receiver == (chosen == 0 ? 1 : 0);
    case TrafficPattern::own_only: return sender == receiver;
    case TrafficPattern::silent_rank: return sender != chosen && receiver != chosen;
    case TrafficPattern::none: break;
  }
  return false;
}

}  // namespace

std::shared_ptr<const Traffic> make_traffic(const CallSpec& call, TrafficPattern pattern, std::uint64_t multiple,
                                            const CallSelection& selection) {
  const auto ranks = static_cast<std::uint64_t>(call.ranks);
  if (selection.matrix) return selection.matrix_traffic(call.ranks);
  if (call.spread != 1 || call.ranks > max_tabulated_ranks) {
    const double spread = call.spread == 1 && pattern == TrafficPattern::even ? 0 : call.spread;
    return std::make_shared<Traffic>(Traffic::generated(call.ranks, size_of(call), spread));
  }

  const std::uint64_t key = mix(mix(selection.seed, call.count), static_cast<std::uint64_t>(pattern));
  const auto chosen = static_cast<int>(key % ranks);
  const std::uint64_t units = call.count / multiple;
  std::vector<std::uint64_t> bytes;
  for (int sender = 0; sender < call.ranks; ++sender) {
    for (int receiver = 0; receiver < call.ranks; ++receiver) {
      const std::uint64_t noise = mix(key, bytes.size());
      const bool is_full =
          pattern == TrafficPattern::even || units == 0 || (sender == chosen && receiver == (chosen + 1) % call.ranks);
      const std::uint64_t count = is_full ? call.count : (1 + (noise >> 1U) % units) * multiple;
      bytes.push_back(has_traffic(pattern, sender, receiver, chosen, noise) ? count * call.element_bytes() : 0);
    }
  }
  return std::make_shared<Traffic>(Traffic::from_table(call.ranks, std::move(bytes)));
}

}  // namespace collrun::runner

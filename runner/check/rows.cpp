#include "check/rows.hpp"

#include <vector>

#include "base/mix.hpp"

namespace collrun::runner {
namespace {

/// Beyond this, a table for each call would take too much memory.
constexpr int max_tabulated_ranks = 256;

/// `chosen` is the rank that the pattern singles out.
bool has_traffic(Rows rows, int sender, int receiver, int chosen, std::uint64_t noise) {
  switch (rows) {
    case Rows::ragged:
    case Rows::even: return true;
    case Rows::sparse: return noise % 2 == 0;
    case Rows::one_sender: return sender == chosen;
    case Rows::one_receiver: return receiver == chosen;
    case Rows::one_pair: return sender == chosen && receiver == (chosen == 0 ? 1 : 0);
    case Rows::own_only: return sender == receiver;
    case Rows::silent_rank: return sender != chosen && receiver != chosen;
    case Rows::none: break;
  }
  return false;
}

}  // namespace

std::shared_ptr<const Traffic> make_traffic(const CallSpec& call, Rows rows, std::uint64_t multiple,
                                            const Selection& selection) {
  const TrafficChoice& choice = selection.traffic;
  const auto ranks = static_cast<std::uint64_t>(call.ranks);
  if (choice.matrix) {
    return std::make_shared<Traffic>(Traffic::from_matrix(call.ranks, *choice.matrix, choice.matrix_scale));
  }
  const double given = choice.spreads.front();
  if (given != 1 || call.ranks > max_tabulated_ranks) {
    const double spread = given == 1 && rows == Rows::even ? 0 : given;
    return std::make_shared<Traffic>(Traffic::generated(call.ranks, call.count * ranks * call.element_bytes(), spread));
  }

  const std::uint64_t key = mix(mix(selection.seed, call.count), static_cast<std::uint64_t>(rows));
  const auto chosen = static_cast<int>(key % ranks);
  const std::uint64_t units = call.count / multiple;
  std::vector<std::uint64_t> bytes;
  for (int sender = 0; sender < call.ranks; ++sender) {
    for (int receiver = 0; receiver < call.ranks; ++receiver) {
      const std::uint64_t noise = mix(key, bytes.size());
      const bool is_full =
          rows == Rows::even || units == 0 || (sender == chosen && receiver == (chosen + 1) % call.ranks);
      const std::uint64_t count = is_full ? call.count : (1 + (noise >> 1U) % units) * multiple;
      bytes.push_back(has_traffic(rows, sender, receiver, chosen, noise) ? count * call.element_bytes() : 0);
    }
  }
  return std::make_shared<Traffic>(Traffic::from_table(call.ranks, std::move(bytes)));
}

}  // namespace collrun::runner

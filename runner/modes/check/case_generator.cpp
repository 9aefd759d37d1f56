#include "modes/check/case_generator.hpp"

#include <algorithm>
#include <bit>
#include <set>
#include <span>

#include "verify/call_pattern.hpp"
#include "verify/rank_buffers.hpp"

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

std::uint64_t bytes_per_count(const CallSpec& call) {
  return call.element_bytes() * static_cast<std::uint64_t>(call.collective->count_is_share ? call.ranks : 1);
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

CaseGenerator::CaseGenerator(const Session& session, const Variant& variant, const CallSelection& selection,
                             bool thorough)
    : session_(session), variant_(variant), selection_(selection), thorough_(thorough) {
  std::vector<collrun_type> types{COLLRUN_TYPE_FLOAT};
  for (const TypeInfo& type : type_table) {
    if (type.code != COLLRUN_TYPE_FLOAT) types.push_back(type.code);
  }
  std::vector<collrun_op> ops;
  for (const OpInfo& op : std::span(op_table).subspan(COLLRUN_OP_SUM)) ops.push_back(op.code);
  const bool reduces = find_collective(algorithm().collective)->reduces;
  for (const collrun_op op :
       reduces ? selection.chosen("op", &CallSpec::op, ops) : std::vector<collrun_op>{COLLRUN_OP_NONE}) {
    for (const collrun_type type : selection.chosen("type", &CallSpec::type, types)) add_kind(type, op);
  }
  if (!kinds_.empty()) why_empty.clear();
}

void CaseGenerator::add_kind(collrun_type type, collrun_op op) {
  CallSpec kind{.collective = find_collective(algorithm().collective),
                .ranks = ranks(),
                .type = type,
                .op = op,
                .is_one_of_many = !thorough_};
  if (const std::string reason = why_undefined(compose(kind, {})); !reason.empty()) {
    if (why_empty.empty()) why_empty = reason;
    return;
  }
  const std::vector<collrun_memory> memories{COLLRUN_MEMORY_SYMMETRIC, COLLRUN_MEMORY_PLAIN};
  for (const collrun_memory memory : selection_.chosen("memory", &CallSpec::memory, memories)) {
    for (const bool in_place : selection_.chosen("placement", &CallSpec::in_place, {false, true})) {
      kind.memory = memory;
      kind.in_place = in_place;
      for (const std::uint64_t count : counts_for(kind, {1, 4 * kibibyte, mebibyte})) {
        if (supports(compose(kind, {.count = count, .traffic = TrafficPattern::even}))) return kinds_.push_back(kind);
      }
    }
  }
}

Calls CaseGenerator::kinds_by_width() const {
  Calls first;
  std::set<std::uint64_t> widths;
  for (const CallSpec& kind : kinds_) {
    if (widths.insert(kind.element_bytes()).second) first.push_back(kind);
  }
  return first;
}

std::uint64_t CaseGenerator::count_multiple() const {
  return std::max<std::uint64_t>(algorithm().table.count_multiple, 1);
}

std::uint64_t CaseGenerator::count_for(const CallSpec& kind, std::uint64_t bytes) const {
  const std::uint64_t limit = algorithm().table.max_bytes;
  const std::uint64_t unit_bytes = bytes_per_count(kind) * count_multiple();
  const std::uint64_t units = (limit > 0 ? std::min(bytes, limit) : bytes) / unit_bytes;
  const std::uint64_t odd = (std::max<std::uint64_t>(units, 1) - 1) | 1U;
  // Some algorithms take only round counts, and say so in `supports` alone.
  for (const std::uint64_t rounded : {odd, (odd / 16 | 1U) * 16, std::bit_ceil(std::max<std::uint64_t>(odd, 1024))}) {
    const CallSpec call = compose(kind, {.count = rounded * count_multiple(), .traffic = TrafficPattern::even});
    if (call.root >= call.ranks || session_.support_for(call, variant_).is_supported) return call.count;
  }
  return odd * count_multiple();
}

std::uint64_t CaseGenerator::modest_count_for(const CallSpec& kind, std::uint64_t bytes) const {
  const bool is_costly = device().uses_host_cores && !thorough_ && ranks() > 2;
  return count_for(kind, is_costly ? std::min(bytes, 600'000 / static_cast<std::uint64_t>(ranks())) : bytes);
}

std::vector<std::uint64_t> CaseGenerator::counts(const CallSpec& kind, std::vector<std::uint64_t> requested) const {
  if (!selection_.sizes.empty()) {
    requested = selection_.sizes;
    for (std::uint64_t& size : requested) size /= bytes_per_count(kind);
  }
  std::sort(requested.begin(), requested.end());
  requested.erase(std::unique(requested.begin(), requested.end()), requested.end());
  if (kind.collective->has_traffic && selection_.matrix) requested.resize(std::min<std::size_t>(requested.size(), 1));
  return requested;
}

std::vector<std::uint64_t> CaseGenerator::counts_for(const CallSpec& kind, std::vector<std::uint64_t> bytes) const {
  if (has_chosen_sizes()) bytes.clear();
  for (std::uint64_t& size : bytes) size = modest_count_for(kind, size);
  return counts(kind, std::move(bytes));
}

CallSpec CaseGenerator::compose(CallSpec call, const CaseRequest& request) const {
  call.count = request.count;
  call.in_place = request.in_place.value_or(call.in_place);
  call.memory = request.memory.value_or(call.memory);
  call.graph = request.graph;
  call.send_offset = request.offset_bytes.first / call.element_bytes();
  call.receive_offset = request.offset_bytes.second / call.element_bytes();
  const int next_root = static_cast<int>(plan_.size() % static_cast<std::size_t>(ranks()));
  if (call.collective->rooted) call.root = request.root.value_or(next_root);
  call.scalar_on_device = call.op == COLLRUN_OP_MULSUM && request.scalar_on_device;
  call.gap = call.collective->has_traffic && request.scattered ? 1 : 0;  // Its length is set below.
  for (const auto& [key, values] : selection_.values) {
    const Axis& axis = axis_of(key);
    if (axis.in_trials != InTrials::filtered && !selection_.allows(call, axis)) axis.values.set(call, values.front());
  }
  if (call.in_place) call.receive_offset = call.send_offset;
  if (call.gap != 0) call.gap = 3 * count_multiple();
  if (call.collective->has_traffic) call.traffic = make_traffic(call, request.traffic, count_multiple(), selection_);
  return call;
}

bool CaseGenerator::supports(const CallSpec& call) {
  const auto rules_out = [&](const Axis& axis) {
    return axis.in_trials == InTrials::filtered && !selection_.allows(call, axis);
  };
  if (std::ranges::any_of(all_axes(), rules_out)) return false;
  const std::uint64_t needed = (buffer_bytes(call) + call.send_offset * call.element_bytes()) * (call.in_place ? 1 : 2);
  Support support;
  if (call.in_place && !call.collective->has_in_place) {
    support.text = fmt::format("{} has no in-place form", call.collective->name);
  } else if (call.root >= call.ranks) {
    support.text = fmt::format("the root {} is not among the ranks", call.root);
  } else if (needed > world().topology().free_bytes_per_rank() / 2) {
    support.text = "the buffers would take over half of the device's free memory";
  } else {
    support = session_.support_for(call, variant_);
  }
  if (support.is_supported) return true;
  if (why_empty.empty()) why_empty = support.text;
  last_refusal = support.text;
  return false;
}

void CaseGenerator::add(const CallSpec& kind, const CaseRequest& request) {
  if (CallSpec call = compose(kind, request); supports(call)) plan_.push_back(std::move(call));
}

void CaseGenerator::add_apart(const CallSpec& kind, const CaseRequest& request) {
  CallSpec call = compose(kind, request);
  const std::uint64_t reach =
      std::max(call.send_offset, call.receive_offset) * call.element_bytes() + buffer_bytes(call);
  call.send_offset += used_bytes_ / call.element_bytes();
  call.receive_offset += used_bytes_ / call.element_bytes();
  // A rank has one place for a scalar on the device, which calls in flight together would share.
  const bool shares_scalar = call.scalar_on_device && std::ranges::any_of(plan_, &CallSpec::scalar_on_device);
  if (shares_scalar || plan_.size() == max_calls_in_flight || !supports(call)) return;
  plan_.push_back(std::move(call));
  used_bytes_ += (reach / margin_bytes + 2) * margin_bytes;
}

}  // namespace collrun::runner

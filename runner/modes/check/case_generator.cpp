#include "modes/check/case_generator.hpp"

#include <algorithm>
#include <bit>
#include <numeric>
#include <set>
#include <span>
#include <utility>

#include "base/lists.hpp"
#include "spec/parameters.hpp"
#include "verify/call_pattern.hpp"
#include "verify/rank_buffers.hpp"

namespace collrun::runner {
namespace {

std::uint64_t bytes_per_count(const CallSpec& call) {
  return call.element_bytes() * static_cast<std::uint64_t>(call.collective->count_is_share ? call.ranks : 1);
}

}  // namespace

std::uint64_t count_multiple_of(const Algorithm& algorithm, const CallSpec& call) {
  return std::lcm(std::max<std::uint64_t>(algorithm.table.count_multiple, 1), std::max<std::uint64_t>(call.hidden, 1));
}

bool are_of_one_kind(const CallSpec& left, const CallSpec& right) {
  return left.type == right.type && left.op == right.op && left.hidden == right.hidden &&
         left.parameters == right.parameters;
}

CaseGenerator::CaseGenerator(const Session& session, const Variant& variant, const CallSelection& selection,
                             Effort effort)
    : session_(session), variant_(variant), selection_(selection), effort_(std::move(effort)) {
  std::vector<collrun_type> types{COLLRUN_TYPE_FLOAT};
  for (const TypeInfo& type : type_table) {
    if (type.code != COLLRUN_TYPE_FLOAT) types.push_back(type.code);
  }
  std::vector<collrun_op> ops;
  for (const OpInfo& op : std::span(op_table).subspan(COLLRUN_OP_SUM)) ops.push_back(op.code);
  const bool reduces = algorithm().definition->reduces;
  ops = reduces ? selection.chosen("op", &CallSpec::op, ops) : std::vector<collrun_op>{COLLRUN_OP_NONE};
  types = selection.chosen("type", &CallSpec::type, types);
  const auto add_kinds = [&] {
    for (const collrun_op op : ops) {
      for (const collrun_type type : types) add_kinds_of(type, op, Search::likely_counts);
    }
  };
  add_kinds();
  // One that a scan finds tells the others which counts to try.
  for (std::size_t place = 0; kinds_.empty() && !has_chosen_sizes() && place < types.size(); ++place) {
    if (!find_type(types[place])->is_float() && types.size() > 1) continue;
    add_kinds_of(types[place], ops.front(), Search::scan);
    if (!kinds_.empty()) add_kinds();
  }
  if (!kinds_.empty()) why_empty.clear();
}

/// Besides powers of two, an algorithm may take only multiples of the ranks, of a hidden size or of an option's value.
Counts CaseGenerator::likely_multiples() const {
  Counts multiples{16 * static_cast<std::uint64_t>(ranks())};
  if (!kinds_.empty()) multiples.push_back(kinds_.front().count);
  multiples.insert(multiples.end(), hidden_sizes.begin(), hidden_sizes.end());
  for (const OptionValue& value : variant_.option_values()) {
    if (value.integer > 2 && value.integer < 100'000) add_once(multiples, static_cast<std::uint64_t>(value.integer));
  }
  return multiples;
}

CountSearch CaseGenerator::search(const CallSpec& kind, CaseRequest request) const {
  return {[this, kind, request](std::uint64_t count) mutable {
            request.count = count;
            return support_for(compose(kind, request));
          },
          count_multiple(kind)};
}

/// Not every combination: the hidden sizes take the choices of parameters in turn.
void CaseGenerator::add_kinds_of(collrun_type type, collrun_op op, Search how) {
  const Collective& collective = *algorithm().definition;
  const Declaration* const declared = collective.declaration;
  const Counts hiddens =
      selection_.chosen("hidden", &CallSpec::hidden, needs_rows(collective) ? declared->row_lengths : Counts{0});
  std::vector<Parameters> choices = declared != nullptr ? declared->parameters_to_check() : std::vector<Parameters>(1);
  if (declared != nullptr && has_chosen("with")) {
    choices.clear();
    for (const std::string& text : selection_.chosen("with")) add_once(choices, parameters_for(*declared, text));
  }
  std::set<Parameters> covered;
  const auto takes = [&](std::uint64_t hidden, const Parameters& parameters) {
    const bool is_taken = add_kind({.collective = &collective,
                                    .ranks = ranks(),
                                    .type = type,
                                    .op = op,
                                    .is_one_of_many = !thorough(),
                                    .hidden = hidden,
                                    .parameters = parameters},
                                   how);
    if (is_taken) covered.insert(parameters);
    return is_taken;
  };
  for (std::size_t place = 0; place < hiddens.size(); ++place) {
    const std::size_t turn = place == 0 ? 0 : (place + type + seed()) % choices.size();
    if (!takes(hiddens[place], choices[turn]) && turn != 0) takes(hiddens[place], choices.front());
  }
  for (const Parameters& parameters : choices) {
    for (std::size_t place = 0; choices.size() > 1 && place < hiddens.size() && !covered.contains(parameters);
         ++place) {
      takes(hiddens[place], parameters);
    }
  }
}

bool CaseGenerator::add_kind(CallSpec kind, Search how) {
  if (std::ranges::any_of(kinds_, [&](const CallSpec& other) { return are_of_one_kind(kind, other); })) return true;
  if (const std::string reason = why_undefined(compose(kind, {})); !reason.empty()) {
    note_refusal(reason);
    return false;
  }
  const std::vector<collrun_memory> memories{COLLRUN_MEMORY_SYMMETRIC, COLLRUN_MEMORY_PLAIN};
  for (const collrun_memory memory : selection_.chosen("memory", &CallSpec::memory, memories)) {
    for (const bool in_place : selection_.chosen("placement", &CallSpec::in_place, {false, true})) {
      kind.memory = memory;
      kind.in_place = in_place;
      const CaseRequest even{.traffic = TrafficPattern::even};
      std::optional<std::uint64_t> taken;
      if (!has_chosen_sizes())
        taken = how == Search::scan ? search(kind, even).scan() : search(kind, even).find_any(likely_multiples());
      for (const std::uint64_t count : counts(kind, {taken.value_or(count_multiple(kind))})) {
        kind.count = count;
        const Support support = support_for(compose(kind, {.count = count, .traffic = TrafficPattern::even}));
        if (support.is_supported) {
          kinds_.push_back(kind);
          return true;
        }
        note_refusal(support.text);
      }
      if (how == Search::scan) return false;
    }
  }
  return false;
}

Calls CaseGenerator::kinds_by_width() const {
  Calls first;
  std::set<std::uint64_t> widths;
  for (const CallSpec& kind : kinds_) {
    if (widths.insert(kind.element_bytes()).second) first.push_back(kind);
  }
  for (const CallSpec& kind : kinds_with_other_parameters()) add_once(first, kind);
  return first;
}

Calls CaseGenerator::kinds_with_other_parameters() const {
  Calls first;
  std::set<Parameters> seen{kinds_.front().parameters};
  // From another place at each rank count, so that the types and the hidden sizes take turns.
  for (std::size_t place = 0; place < kinds_.size(); ++place) {
    const CallSpec& kind =
        kinds_[(place + mix(seed(), static_cast<std::uint64_t>(ranks())) % kinds_.size()) % kinds_.size()];
    if (seen.insert(kind.parameters).second) first.push_back(kind);
  }
  return first;
}

std::uint64_t CaseGenerator::count_multiple(const CallSpec& kind) const { return count_multiple_of(algorithm(), kind); }

std::uint64_t CaseGenerator::count_for(const CallSpec& kind, std::uint64_t bytes) const {
  const std::uint64_t limit = algorithm().table.max_bytes;
  const std::uint64_t unit_bytes = bytes_per_count(kind) * count_multiple(kind);
  const std::uint64_t units = (limit > 0 ? std::min(bytes, limit) : bytes) / unit_bytes;
  return ((std::max<std::uint64_t>(units, 1) - 1) | 1U) * count_multiple(kind);
}

std::uint64_t CaseGenerator::round_count_for(const CallSpec& kind, std::uint64_t bytes) const {
  const std::uint64_t wanted = count_for(kind, bytes);
  const std::uint64_t pack = std::lcm(count_multiple(kind), 16 / kind.element_bytes());
  const std::uint64_t draw = mix(mix(seed(), bytes), static_cast<std::uint64_t>(ranks())) % 6;
  const std::array<std::uint64_t, 3> factors{1, 3, static_cast<std::uint64_t>(ranks())};
  std::uint64_t step =
      draw < factors.size() ? pack * factors[draw] : std::lcm(pack, hidden_sizes[draw - factors.size()]);
  if (step > wanted) step = pack;
  const std::uint64_t steps = std::max<std::uint64_t>(wanted / step, 1);
  if (draw >= factors.size() && step != pack) return steps * step;
  const std::uint64_t count = std::bit_ceil(steps - steps / 3) * step;
  const std::uint64_t limit = algorithm().table.max_bytes;
  return limit > 0 && count * bytes_per_count(kind) > limit ? std::bit_floor(steps) * step : count;
}

std::uint64_t CaseGenerator::modest_count_for(const CallSpec& kind, std::uint64_t bytes) const {
  const bool is_round =
      bytes >= 16 && (mix(mix(kind.type, kind.op), bytes) + seed() + static_cast<std::uint64_t>(ranks())) % 2 == 0;
  if (device().uses_host_cores && is_brief()) bytes = std::min(bytes, 600'000 / static_cast<std::uint64_t>(ranks()));
  return is_round ? round_count_for(kind, bytes) : count_for(kind, bytes);
}

Counts CaseGenerator::counts(const CallSpec& kind, Counts requested) const {
  if (has_chosen_sizes()) {
    requested = selection_.sizes_for(kind);
    for (std::uint64_t& size : requested) size /= bytes_per_count(kind);
  }
  std::sort(requested.begin(), requested.end());
  requested.erase(std::unique(requested.begin(), requested.end()), requested.end());
  if (kind.collective->has_traffic && selection_.matrix) requested.resize(std::min<std::size_t>(requested.size(), 1));
  return requested;
}

Counts CaseGenerator::counts_for(const CallSpec& kind, const std::vector<std::uint64_t>& bytes) const {
  const bool gets_both = !is_brief() && are_of_one_kind(kind, kinds_.front());
  Counts requested;
  for (const std::uint64_t size : bytes) {
    if (gets_both && (size <= 64 * kibibyte || thorough())) {
      requested.insert(requested.end(), {count_for(kind, size), round_count_for(kind, size)});
    } else {
      requested.push_back(modest_count_for(kind, size));
    }
  }
  return counts(kind, std::move(requested));
}

Counts CaseGenerator::path_edges(const CallSpec& kind, std::uint64_t largest_bytes) const {
  if (has_chosen_sizes() || largest_bytes == 0) return {};
  const CountSearch counts = search(kind, {.traffic = TrafficPattern::even});
  Counts edges = counts.path_edges(counts.step_at(kind.count), largest_bytes / bytes_per_count(kind));
  // A label may hold a number, such as that of the blocks, which changes at many sizes.
  const std::size_t most = thorough() ? 64 : 12;
  for (std::uint64_t key = mix(seed(), static_cast<std::uint64_t>(ranks())); edges.size() > most; key = mix(key, 0)) {
    edges.erase(edges.begin() + static_cast<std::ptrdiff_t>(key % edges.size()));
  }
  return edges;
}

CallSpec CaseGenerator::compose(CallSpec call, const CaseRequest& request) const {
  call.count = request.count;
  if (needs_rows(*call.collective) && call.count > 0)
    call.count = std::max(call.count / call.hidden * call.hidden, call.hidden);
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
  if (call.gap != 0) call.gap = 3 * count_multiple(call);
  const TrafficPattern pattern = request.ends_at_page ? TrafficPattern::even : request.traffic;
  if (call.collective->has_traffic) call.traffic = make_traffic(call, pattern, count_multiple(call), selection_);
  if (request.ends_at_page && !has_chosen("offset")) {
    const std::uint64_t page = allocation_alignment / call.element_bytes();
    call.send_offset = call.receive_offset = (page - call.collective->layout(call, 0).send_count % page) % page;
  }
  return call;
}

bool CaseGenerator::is_selected(const CallSpec& call) const {
  return std::ranges::all_of(all_axes(), [&](const Axis& axis) {
    return axis.in_trials != InTrials::filtered || selection_.allows(call, axis);
  });
}

Support CaseGenerator::support_for(const CallSpec& call) const {
  const std::uint64_t needed =
      (footprint_bytes(call) + call.send_offset * call.element_bytes()) * (call.collective->declaration != nullptr ? 7
                                                                           : call.in_place                         ? 1
                                                                                                                   : 2);
  if (call.in_place && !call.collective->has_in_place) {
    return {false, fmt::format("{} has no in-place form", call.collective->name)};
  }
  if (call.root >= call.ranks) return {false, fmt::format("the root {} is not among the ranks", call.root)};
  if (needed > world().topology().free_bytes_per_rank() / 2) {
    return {false, "the buffers would take over half of the device's free memory"};
  }
  return session_.support_for(call, variant_);
}

void CaseGenerator::note_refusal(const std::string& reason) {
  if (why_empty.empty()) why_empty = reason;
  last_refusal = reason;
}

std::optional<CallSpec> CaseGenerator::call_for(const CallSpec& kind, CaseRequest request) {
  const CallSpec call = compose(kind, request);
  if (!is_selected(call) || (call.in_place && !call.collective->has_in_place)) return std::nullopt;
  const Support support = support_for(call);
  if (support.is_supported) return call;
  note_refusal(support.text);
  ++declined_;
  const std::uint64_t wanted = std::exchange(request.count, kind.count);
  // A count that overflows 32 bits has no substitute. And one is of no use where the count was not the reason.
  if (has_chosen_sizes() || wanted == 0 || wanted > INT32_MAX || !support_for(compose(kind, request)).is_supported) {
    return std::nullopt;
  }
  const CountSearch counts = search(kind, request);
  request.count = counts.nearest(wanted, counts.step_at(kind.count), kind.count, ranks());
  return compose(kind, request);
}

void CaseGenerator::add(const CallSpec& kind, const CaseRequest& request) {
  if (const std::optional<CallSpec> call = call_for(kind, request)) add_once(plan_, *call);
}

void CaseGenerator::add_apart(const CallSpec& kind, const CaseRequest& request) {
  const std::optional<CallSpec> found = call_for(kind, request);
  if (!found) return;
  CallSpec call = *found;
  const std::uint64_t reach =
      std::max(call.send_offset, call.receive_offset) * call.element_bytes() + footprint_bytes(call);
  call.send_offset += used_bytes_ / call.element_bytes();
  call.receive_offset += used_bytes_ / call.element_bytes();
  // A rank has one place for a scalar on the device, which calls in flight together would share.
  const bool shares_scalar = call.scalar_on_device && std::ranges::any_of(plan_, &CallSpec::scalar_on_device);
  if (shares_scalar || plan_.size() == max_calls_in_flight || !support_for(call).is_supported) return;
  plan_.push_back(std::move(call));
  used_bytes_ += (reach / margin_bytes + 2) * margin_bytes;
}

std::optional<CallSpec> CaseGenerator::plain_form(CallSpec call) const {
  const auto kind = std::ranges::find_if(kinds_, [&](const CallSpec& one) { return are_of_one_kind(one, call); });
  call.in_place = kind->in_place;
  call.memory = kind->memory;
  call.send_offset = call.receive_offset = 0;
  call.scalar_on_device = false;
  return support_for(call).is_supported ? std::optional(call) : std::nullopt;
}

Coverage CaseGenerator::coverage_of(const Calls& calls) const {
  Coverage coverage{.declined = declined_};
  for (const CallSpec& call : calls) coverage.add({size_of(call), size_of(call), {support_for(call).text}});
  return coverage;
}

}  // namespace collrun::runner

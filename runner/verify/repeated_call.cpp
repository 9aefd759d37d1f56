#include "verify/repeated_call.hpp"

#include <algorithm>

#include "base/lists.hpp"
#include "verify/reduction.hpp"

namespace collrun::runner {
namespace {

constexpr std::uint64_t most_probes = 16;

std::vector<Span> holding(std::vector<Span> spans, std::uint64_t bits) {
  for (Span& span : spans) {
    span.content = Content::constant;
    span.bits = bits;
    span.source = 0;
  }
  return spans;
}

/// The elements numbered `index` among these segments. Each of alltoallv's segments counts from 0.
std::vector<Segment> elements_at(const std::vector<Segment>& segments, std::uint64_t index, const CallSpec& call) {
  std::vector<Segment> found;
  for (const Segment& segment : segments) {
    const std::uint64_t offset = index - (call.collective->has_traffic ? 0 : segment.index);
    if (offset < segment.count) found.push_back({segment.first + offset, 1, segment.source, segment.index + offset});
  }
  return found;
}

/// Whether reducing a result once more with the same inputs leaves it as it is.
bool is_idempotent(collrun_op op) {
  return op == COLLRUN_OP_MAX || op == COLLRUN_OP_MIN || op == COLLRUN_OP_MAXLOC || op == COLLRUN_OP_AND ||
         op == COLLRUN_OP_OR;
}

/// Inputs for two ranks that reduce to zero, exactly, when all other ranks hold zero.
std::optional<std::pair<std::int64_t, std::int64_t>> cancelling_inputs(const CallSpec& call, const Pattern& pattern,
                                                                       std::uint32_t first, std::uint32_t second) {
  constexpr std::int64_t value = 8;  // A power of two, which an average scales without rounding.
  if (call.op == COLLRUN_OP_PROD) return std::pair(value, 0);
  if (call.op == COLLRUN_OP_XOR) return std::pair(value, value);
  if (call.op == COLLRUN_OP_MULSUM && call.scalar_rule != ScalarRule::one_or_two) return std::nullopt;
  return std::pair(value * static_cast<std::int64_t>(pattern.scalar(second)),
                   -value * static_cast<std::int64_t>(pattern.scalar(first)));
}

}  // namespace

int probing_rounds(const CallSpec& call) { return moved_bytes(call) <= 64 * std::uint64_t{1024} ? 8 : 2; }

RepeatedCall::RepeatedCall(CheckedCall& call, const Repetition& repetition)
    : call_(call),
      spec_(call.spec()),
      rank_(call.buffers().rank().team.rank),
      has_guards_(repetition.has_guards),
      runs_on_zeros_(spec_.in_place && spec_.collective->reduces && !repetition.rewrites_inputs &&
                     call.declared() == nullptr),
      length_(spec_.collective->has_traffic ? spec_.traffic->largest_pair() / spec_.element_bytes()
                                            : call.bound().layout().send_count),
      key_(repetition.key) {
  if (call.declared() != nullptr) declared_.emplace(call, repetition.rewrites_inputs, [this] { return random(); });
}

std::vector<Span> RepeatedCall::as_repeated(std::vector<Span> spans) const {
  if (!has_guards_) std::erase_if(spans, [](const Span& span) { return span.content == Content::noise; });
  for (Span& span : spans) {
    if (runs_on_zeros_ && (span.content == Content::input || span.content == Content::result)) {
      span = holding({span}, 0).front();
    }
  }
  return spans;
}

void RepeatedCall::write(const std::vector<Span>& spans) const {
  call_.buffers().checker().fill(call_.pattern(), spans);
}

void RepeatedCall::fill(std::uint64_t call_number) {
  call_.choose_pattern(call_number);
  write(as_repeated(call_.before()));
}

void RepeatedCall::check() {
  if (declared_) return declared_->check();
  std::vector<Span> spans = as_repeated(call_.after());
  // An in-place reduce-scatter may leave anything in the rest of its input, which the next call then reduces.
  if (runs_on_zeros_ && spec_.collective->count_is_share) {
    std::erase_if(spans, [](const Span& span) { return span.role == Role::result; });
  }
  call_.buffers().checker().compare(call_.pattern(), spans, call_.call_number());
}

RepeatedCall::Element RepeatedCall::claim(std::uint64_t index) {
  const Layout& layout = call_.bound().layout();
  Element element{elements_at(layout.inputs, index, spec_), elements_at(layout.results, index, spec_)};
  append(usual_inputs_, as_repeated(call_.spans_of(element.inputs, Role::send)));
  append(usual_results_, as_repeated(call_.spans_of(element.results, Role::result)));
  return element;
}

void RepeatedCall::add(const std::vector<Span>& written, const std::vector<Span>& expected) {
  append(written_, written);
  append(expected_, expected);
}

void RepeatedCall::change_all_inputs(Element element) {
  // The element borrows the values of another. A lossy algorithm's tolerance covers only those within the call.
  const std::uint64_t draw = random();
  for (std::vector<Segment>* segments : {&element.inputs, &element.results}) {
    for (Segment& segment : *segments) {
      const bool stays_inside = call_.pattern().tolerance > 0 && !spec_.collective->has_traffic;
      segment.index = stays_inside ? draw % length_ : segment.index + 1 + draw % tile_length;
    }
  }
  add(call_.spans_of(element.inputs, Role::send), call_.spans_of(element.results, Role::probe));
}

void RepeatedCall::change_one_input(const Element& element) {
  const Pattern& pattern = call_.pattern();
  const auto changed = static_cast<int>(random() % pattern.ranks);
  if (changed == rank_) add(holding(call_.spans_of(element.inputs, Role::send), 0), {});
  for (const Segment& result : element.results) {
    if (result.source != changed && result.source != all_ranks) continue;
    std::uint64_t bits = 0;
    if (result.source == all_ranks) {
      // The inputs stay exact in any order when one of them becomes zero.
      std::vector<Term> terms;
      for (std::uint32_t rank = 0; rank < pattern.ranks; ++rank) {
        terms.push_back(
            {pattern.input(rank, pattern.position(result.index)), static_cast<double>(pattern.scalar(rank))});
      }
      terms[static_cast<std::size_t>(changed)].bits = 0;
      const Reduction reduction{pattern.format, spec_.op, spec_.ranks};
      bits = pattern.format.is_float() ? pattern.format.encode(static_cast<double>(reduction.floats(terms)))
                                       : reduction.integers(terms);
    }
    add({}, holding(call_.spans_of({result}, Role::probe), bits));
  }
}

void RepeatedCall::spoil_output(const Element& element, ProbedRanks whose) {
  const bool is_spoiled = whose == ProbedRanks::all || static_cast<int>(random() % call_.pattern().ranks) == rank_;
  const std::vector<Span> inputs = call_.spans_of(element.inputs, Role::send);
  for (const Span& result : call_.spans_of(element.results, Role::probe)) {
    Span spoiled = result;
    spoiled.inverted = true;
    const bool is_input = std::ranges::count(inputs, result.data, &Span::data) > 0;
    if (is_spoiled && !is_input) add({spoiled}, {result});
  }
}

void RepeatedCall::set_lasting_inputs(const Element& element, std::uint64_t calls) {
  const Pattern& pattern = call_.pattern();
  const NumberFormat& format = pattern.format;
  const auto set = [&](std::int64_t mine, std::uint64_t result) {
    add(holding(call_.spans_of(element.inputs, Role::send), format.from_integer(mine)),
        holding(call_.spans_of(element.results, Role::probe), format.from_integer(static_cast<std::int64_t>(result))));
  };
  // A lossy algorithm's errors would grow from call to call, and a reduce-scatter need not keep its input.
  if (pattern.tolerance > 0 || spec_.collective->count_is_share) return;
  if (is_idempotent(spec_.op)) return change_all_inputs(element);
  if (spec_.ranks == 1) return;

  const auto first = static_cast<std::uint32_t>(spec_.collective->rooted ? spec_.root : random() % pattern.ranks);
  const auto second = static_cast<std::uint32_t>((first + 1 + random() % (pattern.ranks - 1)) % pattern.ranks);
  const auto me = static_cast<std::uint32_t>(rank_);
  if (spec_.collective->rooted) {
    // The root's element counts the calls.
    const bool is_exact = !format.is_float() || calls >> format.precision == 0;
    if (spec_.op == COLLRUN_OP_SUM && is_exact) set(me == second ? 1 : 0, calls);
  } else if (const auto inputs = cancelling_inputs(spec_, pattern, first, second)) {
    set(me == first ? inputs->first : me == second ? inputs->second : 0, 0);
  }
}

void RepeatedCall::set_probes(std::uint64_t calls) {
  if (declared_) return declared_->set_probes();
  if (length_ == 0) return;
  // Many probes find a plugin that skips part of its work. A single one slips past a plugin that looks for changes.
  const std::uint64_t draw = random();
  const bool has_one_span = !spec_.collective->count_is_share || spec_.ranks <= 4;
  const std::uint64_t count =
      draw % 4 == 0 && has_one_span ? std::clamp<std::uint64_t>(length_ / 64, 1, most_probes) : 1;
  const bool spoils = (draw >> 2U) % 2 == 0 && !(spec_.in_place && spec_.collective->reduces);
  for (std::uint64_t part = 0; part < count; ++part) {
    const Element element = claim(length_ / count * part + random() % (length_ / count));
    if (spoils) {
      spoil_output(element, ProbedRanks::all);
    } else if (runs_on_zeros_ && (calls > 1 || call_.pattern().tolerance > 0)) {
      set_lasting_inputs(element, calls);
    } else {
      change_all_inputs(element);
    }
  }
  write(written_);
}

void RepeatedCall::check_probes() {
  if (declared_) return declared_->check_probes();
  call_.buffers().checker().compare(call_.pattern(), expected_, call_.call_number());
  // In place the two may overlap, and then the result must be left.
  if (spec_.in_place) {
    write(usual_inputs_);
  } else {
    append(usual_results_, usual_inputs_);
  }
  write(usual_results_);
  for (std::vector<Span>* spans : {&written_, &expected_, &usual_inputs_, &usual_results_}) spans->clear();
}

void RepeatedCall::prepare_probing() {
  if (declared_) declared_->prepare_probing();
}

void RepeatedCall::probe_each_call(int rounds, ProbedRanks whose, const std::function<void()>& launch) {
  if (declared_) return declared_->probe_each_call(rounds, whose == ProbedRanks::one, launch);
  // An average would be inexact without one of its terms, and zero is no input for maxloc's two values.
  const bool can_lose_input = !spec_.in_place && spec_.op != COLLRUN_OP_AVG && spec_.op != COLLRUN_OP_MAXLOC;
  if (length_ == 0 || (whose == ProbedRanks::one && (spec_.ranks == 1 || runs_on_zeros_))) return;
  const std::uint64_t first_part = random();
  for (int round = 0; round < rounds; ++round) {
    // Such a call may leave more than zeros behind.
    const bool refills = runs_on_zeros_ && (call_.pattern().tolerance > 0 || spec_.collective->count_is_share);
    if (refills) write(as_repeated(call_.before()));
    // Removing a changed input is a change too, which would give the next probe away. A spoiled output leaves no trace.
    if (!runs_on_zeros_ && round % 2 == 0) launch();
    // Each round probes another part of the call, so that no half of it goes without a probe.
    const auto parts = static_cast<std::uint64_t>(rounds);
    const std::uint64_t part = (first_part % parts + static_cast<std::uint64_t>(round)) % parts;
    const Element element = claim((part * length_ + random() % length_) / parts);
    if (!runs_on_zeros_ && (round % 2 == 0 || (whose == ProbedRanks::one && !can_lose_input))) {
      spoil_output(element, whose);
    } else if (whose == ProbedRanks::one) {
      change_one_input(element);
    } else {
      change_all_inputs(element);
    }
    write(written_);
    launch();
    check_probes();
    if (refills) call_.buffers().checker().compare(call_.pattern(), as_repeated(call_.after()), call_.call_number());
  }
}

}  // namespace collrun::runner

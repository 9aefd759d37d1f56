#include "modes/check/value_call.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "verify/expectation.hpp"

namespace collrun::runner {
namespace {

std::vector<std::byte> input_bytes(const Values& values, const Segment& segment) {
  const std::size_t size = values.reduction.format.bits / 8;
  const std::size_t period = values.entries.size();
  std::vector<std::byte> bytes(segment.count * size);
  for (std::size_t at = 0; at < std::min<std::size_t>(period, segment.count); ++at) {
    const Term& term = values.entries[(segment.index + at) % period][static_cast<std::size_t>(segment.source)];
    std::memcpy(&bytes[at * size], &term.bits, size);
  }
  for (std::size_t done = period * size; done < bytes.size(); done += period * size) {
    std::memcpy(&bytes[done], bytes.data(), std::min(period * size, bytes.size() - done));
  }
  return bytes;
}

void write_scalar(TrialContext& trial, PlannedCall& call, const Values& values) {
  const NumberFormat& format = values.reduction.format;
  const double scalar = values.entries.front()[static_cast<std::size_t>(trial.rank().team.rank)].scalar;
  const std::uint64_t bits = format.is_float() ? format.encode(scalar) : static_cast<std::uint64_t>(scalar);
  call.bound().set_host_scalar(bits);
  if (!call.spec().scalar_on_device) return;
  trial.rank().device->transfer(const_cast<void*>(call.call().scalar), &bits, format.bits / 8);
}

Rules rules_of(const TrialContext& trial, const Values& values) {
  const Algorithm& algorithm = trial.algorithm();
  Rules rules{.fp32_accumulation = algorithm.promises(COLLRUN_PROMISES_FP32_ACCUMULATION),
              .nan_and_zero = algorithm.promises(COLLRUN_PROMISES_NAN_AND_ZERO_RULES),
              .may_truncate = may_use_switch(algorithm, trial.world().has_switch())};
  for (std::size_t rank = 0; algorithm.table.error_bound > 0 && rank < values.entries.front().size(); ++rank) {
    long double largest = 0;
    for (const std::vector<Term>& terms : values.entries) {
      const long double size = std::fabs(values.reduction.value_of(terms[rank]));
      largest = std::isnan(size) ? HUGE_VALL : std::max(largest, size);
    }
    rules.lossy_error += algorithm.table.error_bound * largest;
  }
  return rules;
}

/// Plain data, so that ranks can exchange it.
struct WrongElements {
  std::uint64_t count = 0;
  std::uint64_t first = 0;
  std::uint64_t last = 0;
  std::uint64_t actual = 0;  // This and the next two are of the first wrong element.
  std::uint64_t entry = 0;
  int source = all_ranks;
  double worst_error = 0;
};

std::vector<Term> terms_of(const Values& values, std::uint64_t entry, int source) {
  const std::vector<Term>& all = values.entries[entry];
  return source == all_ranks ? all : std::vector{all[static_cast<std::size_t>(source)]};
}

void judge_segment(const Values& values, const Rules& rules, const Received& received, const Segment& segment,
                   WrongElements& wrong) {
  const std::uint64_t period = values.entries.size();
  std::vector<Expectation> expected;
  for (std::uint64_t at = 0; at < std::min(period, segment.count); ++at) {
    expected.push_back(
        Expectation::of(values.reduction, rules, terms_of(values, (segment.index + at) % period, segment.source)));
  }
  for (std::uint64_t done = 0; done < segment.count; done += period) {
    const std::uint64_t count = std::min(period, segment.count - done);
    const std::span<const std::byte> lap = received.bytes(segment.first + done, count);
    if (done > 0 && wrong.count == 0 &&
        std::memcmp(lap.data(), received.bytes(segment.first, count).data(), lap.size()) == 0) {
      continue;
    }
    for (std::uint64_t at = 0; at < count; ++at) {
      const std::uint64_t place = segment.first + done + at;
      const double error = expected[at].error_of(values.reduction.format, received[place]);
      wrong.worst_error = std::max(wrong.worst_error, error);
      if (error <= 1) continue;
      if (wrong.count == 0) {
        wrong = {0, place, 0, received[place], (segment.index + at) % period, segment.source, error};
      }
      ++wrong.count;
      wrong.last = place;
    }
  }
}

std::string inputs_text(const Reduction& reduction, const std::vector<Term>& terms) {
  constexpr std::size_t max_shown = 8;
  std::vector<std::string> inputs;
  for (const Term& term : std::span(terms).first(std::min(terms.size(), max_shown))) {
    inputs.push_back(value_text(reduction.format, term.bits) +
                     (reduction.op == COLLRUN_OP_MULSUM ? fmt::format(" * {}", term.scalar) : ""));
  }
  return join(inputs, ", ") + (terms.size() > max_shown ? ", ..." : "");
}

}  // namespace

Received::Received(TrialContext& trial, PlannedCall& call, const Values& values, int late)
    : element_bytes_(call.spec().element_bytes()),
      segments_(call.bound().layout().results),
      bytes_(call.bound().layout().receive_count * element_bytes_) {
  trial.announce(&call.spec());
  trial.rank().drain();
  trial.instance->prepare(call.call());
  trial.fill(call);
  for (const Segment& segment : call.bound().layout().inputs) {
    if (segment.count == 0) continue;
    const std::vector<std::byte> input = input_bytes(values, segment);
    trial.rank().device->transfer(static_cast<std::byte*>(call.call().send->local) + segment.first * element_bytes_,
                                  input.data(), input.size());
  }
  if (call.spec().op == COLLRUN_OP_MULSUM) write_scalar(trial, call, values);
  trial.synchronize();
  if (trial.is(late)) trial.injector().delay(Microseconds(200));
  trial.launch(call);
  trial.synchronize();
  call.check_surroundings();
  if (!bytes_.empty()) trial.rank().device->transfer(bytes_.data(), call.call().receive->local, bytes_.size());
}

std::uint64_t Received::operator[](std::uint64_t at) const {
  std::uint64_t bits = 0;
  std::memcpy(&bits, &bytes_[at * element_bytes_], element_bytes_);
  return bits;
}

double judge(TrialContext& trial, const CallSpec& call, const Values& values, const Received& received) {
  const Rules rules = rules_of(trial, values);
  WrongElements mine;
  for (const Segment& segment : received.segments()) judge_segment(values, rules, received, segment, mine);
  const std::vector<WrongElements> all = trial.rank().all_gather(mine);
  std::vector<int> ranks;
  for (std::size_t rank = 0; rank < all.size(); ++rank) {
    mine.worst_error = std::max(mine.worst_error, all[rank].worst_error);
    if (all[rank].count > 0) ranks.push_back(static_cast<int>(rank));
  }
  if (ranks.empty()) return mine.worst_error;

  const WrongElements& first = all[static_cast<std::size_t>(ranks.front())];
  const std::vector<Term> terms = terms_of(values, first.entry, first.source);
  trial.report_wrong(
      call,
      fmt::format("the result is wrong on {}.\nrank {} has {}; first at index {}, expected {}, actual {}; last "
                  "at index {}.\nThe inputs of the first were {}.",
                  rank_list(ranks), ranks.front(), counted(first.count, "wrong element"), first.first,
                  Expectation::of(values.reduction, rules, terms).text(values.reduction.format),
                  value_text(values.reduction.format, first.actual), first.last, inputs_text(values.reduction, terms)));
  return mine.worst_error;
}

}  // namespace collrun::runner

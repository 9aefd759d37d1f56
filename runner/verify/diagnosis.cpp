// Guessing the mistake behind a wrong result from its values.
#include <algorithm>
#include <cmath>

#include "base/text.hpp"
#include "verify/call_pattern.hpp"
#include "verify/mismatch_report.hpp"
#include "verify/reduction.hpp"

namespace collrun::runner {
namespace {

using Terms = std::vector<Term>;

/// Trying a mistake for each rank takes quadratic time.
constexpr int max_suspected_ranks = 256;

class Diagnosis {
 public:
  Diagnosis(const CallSpec& call, std::uint64_t seed, int rank, const Tally& tally, Skew skew)
      : call_(call),
        seed_(seed),
        number_(tally.call_number),
        rank_(rank),
        skew_(skew),
        found_(tally.by_role[static_cast<std::size_t>(Role::result)]),
        layout_(call.collective->layout(call, rank)),
        reduction_{NumberFormat::of(call.type), call.op, call.ranks} {}

  [[nodiscard]] std::string sentence() const {
    if (both([&](const Difference& one) { return one.actual == unwritten(one); })) return never_written();
    // A few bits, or the handful of values that these ops' inputs take, would match some mistake by chance.
    const bool has_few_values = reduction_.format.is_float() && call_.op == COLLRUN_OP_AVG;
    if (has_few_values || reduction_.format.bits * std::min<std::uint64_t>(found_.count, 2) < 32) return {};
    for (const auto guess : {&Diagnosis::stale_result, &Diagnosis::wrong_arithmetic, &Diagnosis::wrong_input,
                             &Diagnosis::misplaced, &Diagnosis::imprecise}) {
      if (std::string text = (this->*guess)(); !text.empty()) return text;
    }
    return {};
  }

 private:
  [[nodiscard]] bool both(const std::function<bool(const Difference&)>& holds) const {
    return holds(found_.first) && holds(found_.last);
  }

  [[nodiscard]] const Segment& segment_at(std::uint64_t at) const {
    return *std::find_if(layout_.results.begin(), layout_.results.end(),
                         [at](const Segment& segment) { return at - segment.first < segment.count; });
  }

  /// The terms of element `at` of the receive buffer, in the call `ago` before this one.
  [[nodiscard]] Terms terms_at(std::uint64_t at, int ago = 0) const {
    const Pattern pattern = make_pattern(call_, seed_, number_ - static_cast<std::uint64_t>(ago), 0);
    const Segment& segment = segment_at(at);
    Terms terms;
    for (std::uint32_t rank = 0; rank < pattern.ranks; ++rank) {
      if (segment.source != all_ranks && segment.source != static_cast<int>(rank)) continue;
      terms.push_back({pattern.input(rank, pattern.position(segment.index + at - segment.first)),
                       static_cast<double>(pattern.scalar(rank))});
    }
    return terms;
  }

  /// Whether both wrong values are what the terms give after `change`.
  [[nodiscard]] bool explains(const std::function<void(Terms&, const Difference&)>& change) const {
    return both([&](const Difference& one) {
      Terms terms = terms_at(one.at);
      change(terms, one);
      if (terms.empty()) return false;
      if (!reduction_.format.is_float()) return reduction_.integers(terms) == one.actual;
      const long double guessed = reduction_.floats(terms);
      const long double actual = reduction_.format.decode(one.actual);
      return (std::isnan(guessed) && std::isnan(actual)) ||
             std::fabs(guessed - actual) <=
                 std::ldexp(std::fabs(guessed), -static_cast<int>(reduction_.format.precision));
    });
  }

  /// What the element held before the call.
  [[nodiscard]] std::uint64_t unwritten(const Difference& one) const {
    const std::uint64_t input = one.at + layout_.receive_shift - layout_.send_shift;
    if (!call_.in_place || input >= layout_.send_count) return ~one.expected & reduction_.format.mask();
    const Pattern pattern = make_pattern(call_, seed_, number_, 0);
    return pattern.input(static_cast<std::uint32_t>(rank_), pattern.position(input));
  }

  [[nodiscard]] std::string never_written() const {
    const bool is_run = found_.last.at - found_.first.at + 1 == found_.count;
    const bool starts = is_run && found_.first.at == 0;
    const bool ends = is_run && found_.last.at + 1 == layout_.receive_count;
    const char* fate = skew_.eager == rank_ ? "not yet written when the call completed" : "never written";
    if (call_.in_place && skew_.eager != rank_) fate = "left equal to that rank's own input";
    if (starts && ends) return fmt::format("the result was {}", fate);
    const std::string elements = starts || ends
                                     ? fmt::format("the {} {}", starts ? "first" : "last",
                                                   found_.count == 1 ? "element" : counted(found_.count, "element"))
                                     : counted(found_.count, "element");
    return fmt::format("{} {} {}", elements, found_.count == 1 ? "was" : "were", fate);
  }

  [[nodiscard]] std::string stale_result() const {
    for (const int ago : {1, 2}) {
      if (explains([&](Terms& terms, const Difference& one) { terms = terms_at(one.at, ago); })) {
        return ago == 1 ? "this is the previous call's result" : "this is the result of the call before last";
      }
    }
    return {};
  }

  [[nodiscard]] std::string wrong_arithmetic() const {
    if (both([](const Difference& one) { return one.actual == 0; })) {
      return call_.op == COLLRUN_OP_MAX || call_.op == COLLRUN_OP_MIN ? "the reduction starts from zero"
                                                                      : "the wrong elements are zero";
    }
    if (!call_.collective->reduces) return {};
    if (!call_.in_place && explains([&](Terms& terms, const Difference& one) { terms.push_back({unwritten(one)}); })) {
      return "what the receive buffer held went into the result";
    }
    Reduction other_sign = reduction_;
    other_sign.format.is_signed = !reduction_.format.is_signed;
    if (!reduction_.format.is_float() &&
        both([&](const Difference& one) { return other_sign.integers(terms_at(one.at)) == one.actual; })) {
      return reduction_.format.is_signed ? "signed values were taken as unsigned"
                                         : "unsigned values were taken as signed";
    }
    return {};
  }

  [[nodiscard]] std::string wrong_input() const {
    for (int rank = 0; rank < std::min(call_.ranks, max_suspected_ranks); ++rank) {
      if (!call_.collective->reduces && segment_at(found_.first.at).source != rank) continue;
      const std::size_t place = call_.collective->reduces ? static_cast<std::size_t>(rank) : 0;
      if ((rank == skew_.late || rank == skew_.eager) &&
          explains([&](Terms& terms, const Difference&) { terms[place].bits ^= reduction_.format.mask(); })) {
        return fmt::format("rank {} was read {}", rank,
                           rank == skew_.late ? "before it entered" : "after its own call had completed");
      }
      if (explains([&](Terms& terms, const Difference&) { terms.erase(terms.begin() + static_cast<int>(place)); })) {
        return fmt::format("rank {}'s input is missing", rank);
      }
      if (explains([&](Terms& terms, const Difference&) { terms.push_back(Term(terms[place])); })) {
        return fmt::format("rank {}'s input was taken twice", rank);
      }
      for (const int ago : {1, -1}) {
        if (explains([&](Terms& terms, const Difference& one) { terms[place] = terms_at(one.at, ago)[place]; })) {
          return fmt::format("rank {}'s input is that of the {} call", rank, ago > 0 ? "previous" : "next");
        }
      }
    }
    return {};
  }

  /// Beyond one tile, the same value stands at many indices.
  [[nodiscard]] std::string misplaced() const {
    if (layout_.receive_count > tile_length || call_.ranks > max_suspected_ranks) return {};
    const Pattern pattern = make_pattern(call_, seed_, number_, 0);
    std::vector<std::string> moves;
    for (const Difference& one : {found_.first, found_.last}) {
      std::vector<std::uint64_t> homes;
      for (const Segment& segment : layout_.results) {
        const Span span{.source = static_cast<std::uint32_t>(segment.source),
                        .content = segment.source == all_ranks ? Content::result : Content::input};
        for (std::uint64_t at = 0; at < segment.count; ++at) {
          if (span.value(pattern, pattern.position(segment.index + at)) == one.actual) {
            homes.push_back(segment.first + at);
          }
        }
      }
      if (homes.size() != 1) return {};
      moves.push_back(fmt::format("index {} holds what belongs at {}", one.at, homes.front()));
    }
    return found_.count == 1 ? moves.front() : join(moves, ", and ");
  }

  [[nodiscard]] std::string imprecise() const {
    const auto is_close = [&](const Difference& one) {
      long double largest = 0;
      for (const Term& term : terms_at(one.at)) largest = std::max(largest, std::fabs(reduction_.value_of(term)));
      return std::fabs(reduction_.format.decode(one.actual) - reduction_.format.decode(one.expected)) < largest / 64;
    };
    return reduction_.format.precision >= 24 && both(is_close) ? "the values are close, as if a narrower type was used"
                                                               : "";
  }

  const CallSpec& call_;
  std::uint64_t seed_;
  std::uint64_t number_;
  int rank_;
  Skew skew_;
  Differences found_;
  Layout layout_;
  Reduction reduction_;
};

}  // namespace

std::string diagnose(const std::vector<Tally>& tallies, const CallSpec& call, std::uint64_t seed, Skew skew) {
  if (call.op == COLLRUN_OP_MAXLOC || call.collective->declaration != nullptr) return {};
  constexpr int max_diagnosed_ranks = 8;
  int diagnosed = 0;
  for (std::size_t rank = 0; rank < tallies.size() && diagnosed < max_diagnosed_ranks; ++rank) {
    if (tallies[rank].by_role[static_cast<std::size_t>(Role::result)].count == 0) continue;
    // A late rank fills its buffers on entering, and so wipes out whatever its peers stored there too soon.
    if (tallies[rank].by_role[static_cast<std::size_t>(Role::unentered)].count > 0) continue;
    ++diagnosed;
    const std::string sentence = Diagnosis(call, seed, static_cast<int>(rank), tallies[rank], skew).sentence();
    if (!sentence.empty()) return fmt::format("\nJudging by rank {}'s values, {}.", rank, sentence);
  }
  return {};
}

}  // namespace collrun::runner

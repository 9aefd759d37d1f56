// Telling a change in time from noise.
//
// Every figure here rises with each new time and falls with each old one, so a slower repetition never weakens the
// evidence of a regression. That rules out t-tests, in which a slow repetition adds more to the deviation than to the
// mean, and noise that is pooled over cases.
//
// Take the ratios of each new time to each old time. By the Mann-Whitney test, the (u + 1)-th smallest of them exceeds
// 1 with the chance p = P(U <= u) when nothing changed. A ratio whose p is within the case's share `a` of the false
// alarms proves a rise by exceeding 1. That alone would miss any regression, however large, among many cases or beside
// a disturbed repetition: with 5 repetitions, no p is below 1/252. So a ratio with a larger p also proves one, if it
// exceeds the margin exp(sqrt(p) - sqrt(a)). With 5 repetitions and many cases, that is 6% for the smallest ratio, 31%
// past one disturbed repetition, and a factor of 2 for the middle ratio.
#pragma once

#include <map>

#include "base/statistics.hpp"

namespace collrun::runner {

class NoiseModel {
 public:
  /// The cases, and both directions of change, share a 5% chance of a false alarm equally (Bonferroni's rule).
  explicit NoiseModel(std::size_t cases);

  /// The part of the ratio of the medians, `second` over `first`, that noise does not explain. Above 1, `second` is
  /// slower. Each has at least two repetitions.
  double proven_ratio(const Summary& first, const Summary& second);

 private:
  [[nodiscard]] double margin_for(double chance) const;
  double ratio_from_ranks(const std::vector<double>& first, const std::vector<double>& second);
  [[nodiscard]] double ratio_from_aggregates(const Summary& first, const Summary& second) const;

  double cases_;
  /// For samples of two sizes, the margin of each ratio in the lower half.
  std::map<std::pair<std::size_t, std::size_t>, std::vector<double>> margins_;
};

}  // namespace collrun::runner

#include "analysis/compare/noise.hpp"

#include <algorithm>
#include <cmath>

namespace collrun::runner {
namespace {

constexpr double false_alarm_chance = 0.05;

/// The work grows with the square of a sample's size, so a large one gives way to evenly spaced quantiles.
std::vector<double> ranked_sample(const std::vector<double>& sorted) {
  const std::size_t count = std::min<std::size_t>(sorted.size(), 50);
  std::vector<double> sample(count);
  for (std::size_t index = 0; index < count; ++index) {
    sample[index] = sorted[(2 * index + 1) * sorted.size() / (2 * count)];
  }
  return sample;
}

double standard_error(const Summary& times) {
  return times.deviation / std::sqrt(static_cast<double>(times.repetitions));
}

}  // namespace

NoiseModel::NoiseModel(std::size_t cases) : cases_(static_cast<double>(std::max<std::size_t>(cases, 1))) {}

double NoiseModel::proven_ratio(const Summary& first, const Summary& second) {
  const double ratio = first.sorted.empty() || second.sorted.empty()
                           ? ratio_from_aggregates(first, second)
                           : ratio_from_ranks(ranked_sample(first.sorted), ranked_sample(second.sorted));
  return std::min(ratio, second.median / first.median);
}

double NoiseModel::margin_for(double chance) const {
  return std::exp(std::max(0.0, std::sqrt(chance) - std::sqrt(false_alarm_chance / (2 * cases_))));
}

double NoiseModel::ratio_from_ranks(const std::vector<double>& first, const std::vector<double>& second) {
  std::vector<double> ratios;
  ratios.reserve(first.size() * second.size());
  for (const double divisor : first) {
    for (const double time : second) ratios.push_back(time / divisor);
  }
  std::sort(ratios.begin(), ratios.end());

  std::vector<double>& margins = margins_[{first.size(), second.size()}];
  if (margins.empty()) {
    double total = 0;
    for (const double chance : mann_whitney_chances(first.size(), second.size(), (ratios.size() + 1) / 2)) {
      total += chance;
      margins.push_back(margin_for(total));
    }
  }
  double proven = 0;
  for (std::size_t u = 0; u < margins.size(); ++u) proven = std::max(proven, ratios[u] / margins[u]);
  return proven;
}

/// A mean less one standard error still rises with every repetition, and a mean less any more does not. One standard
/// error is weak evidence, so a margin is added: 4%, and 1% more for each tenfold of the cases. A disturbed repetition
/// spoils the mean, and the medians then decide, with the margin of a coin's toss.
double NoiseModel::ratio_from_aggregates(const Summary& first, const Summary& second) const {
  const double of_means = (second.mean - standard_error(second)) / (first.mean + standard_error(first));
  return std::max(of_means / (1.04 + 0.01 * std::log10(cases_)), second.median / first.median / margin_for(0.5));
}

}  // namespace collrun::runner

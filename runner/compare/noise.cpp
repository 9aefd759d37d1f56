#include "compare/noise.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <numeric>

namespace collrun::runner {
namespace {

/// More degrees of freedom than these hardly lower t, and cost time.
constexpr double most_freedom = 200;

/// The chance that |t| <= sqrt(freedom) * tan(angle), which is a finite series in cos(angle).
double chance_within(double angle, std::size_t freedom) {
  const bool odd = freedom % 2 == 1;
  const double cosine = std::cos(angle);
  double term = odd ? cosine : 1;
  double sum = 0;
  for (std::size_t power = odd ? 1 : 0; power + 2 <= freedom; power += 2) {
    sum += term;
    term *= cosine * cosine * static_cast<double>(power + 1) / static_cast<double>(power + 2);
  }
  return odd ? (angle + std::sin(angle) * sum) * 2 / std::numbers::pi : std::sin(angle) * sum;
}

}  // namespace

double critical_t(double chance, std::size_t freedom) {
  double low = 0;
  double high = std::numbers::pi / 2;
  for (int step = 0; step < 60; ++step) {
    const double middle = (low + high) / 2;
    (1 - chance_within(middle, freedom) > chance ? low : high) = middle;
  }
  return std::sqrt(static_cast<double>(freedom)) * std::tan(high);
}

TimeEstimate estimate_time(const SavedTimes& times) {
  // Up to 5 repetitions are too few to spare any.
  const std::size_t cut = times.sorted.empty() ? 0 : (times.repetitions - 1) / 5;
  const auto all = static_cast<double>(times.repetitions);
  const auto kept = static_cast<double>(times.repetitions - 2 * cut);
  double mean = times.mean;
  double deviation = times.deviation;
  if (cut > 0) {
    const auto first = times.sorted.begin() + static_cast<std::ptrdiff_t>(cut);
    const auto end = times.sorted.end() - static_cast<std::ptrdiff_t>(cut);
    mean = std::accumulate(first, end, 0.0) / kept;
    std::vector<double> winsorized = times.sorted;
    for (double& time : winsorized) time = std::clamp(time, *first, *(end - 1));
    deviation = summarize_times(std::move(winsorized)).deviation;
  }
  if (kept < 2) return {.seconds = mean};
  return {mean, std::pow(deviation / mean, 2) * (all - 1) / (kept * (kept - 1)), kept - 1};
}

std::optional<double> NoiseModel::explained_ratio(const TimeEstimate& first, const TimeEstimate& second) {
  if (first.freedom == 0 || second.freedom == 0) return std::nullopt;
  const double variance = first.relative_variance + second.relative_variance;
  if (variance == 0) return 1;
  const double welch = 1 / (std::pow(first.relative_variance / variance, 2) / first.freedom +
                            std::pow(second.relative_variance / variance, 2) / second.freedom);
  // Rounding down errs towards noise, where Welch's approximation errs towards alarms.
  const auto freedom = static_cast<std::size_t>(std::clamp(welch + 1e-9, 1.0, most_freedom));
  const auto [critical, is_new] = critical_by_freedom_.try_emplace(freedom);
  if (is_new) critical->second = critical_t(chance_, freedom);
  return std::exp(critical->second * std::sqrt(variance));
}

}  // namespace collrun::runner

// Tries the usual mistakes on a wrong row, and names the first that gives the kernel's values.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <optional>

#include "spec/rmsnorm/row.hpp"

namespace collrun::runner::rmsnorm {
namespace {

/// The one number that turns z times these weights into the kernel's output, if there is one.
std::optional<double> common_factor(const Row& row, double without_bias, double scale, double tolerance) {
  std::vector<double> factors;
  const double least = std::sqrt(row.mean_square) / 64;
  for (std::size_t column = 0; column < row.z.size(); ++column) {
    const double weight = row.weight[column] - without_bias;
    const bool is_saturated = scale != 0 && std::fabs(row.output[column]) >= 448 * scale;
    if (std::fabs(row.z[column]) <= least || std::fabs(weight) < 0.125 || is_saturated) continue;
    if (std::isnan(row.output[column])) return std::nullopt;
    factors.push_back(row.output[column] / (row.z[column] * weight));
  }
  if (factors.empty()) return std::nullopt;
  std::ranges::sort(factors);
  const std::span middle = std::span(factors).subspan(factors.size() / 8, factors.size() - factors.size() / 8 * 2);
  if (middle.back() - middle.front() > tolerance * std::fabs(middle.front())) return std::nullopt;
  double total = 0;
  for (const double factor : middle) total += factor;
  return total / static_cast<double>(middle.size());
}

/// The sum of the squares, rounded to the call's type at every step.
double squares_summed_in_type(const Shape& shape, const Row& row) {
  const NumberFormat format = NumberFormat::of(shape.type);
  const auto rounded = [&](double value) {
    return shape.type == COLLRUN_TYPE_HALF && value >= 65'520 ? HUGE_VAL : format.decode(format.encode(value));
  };
  double total = 0;
  for (const double z : row.z) total = rounded(total + rounded(z * z));
  return total;
}

struct Mistake {
  double mean_square;  ///< With eps.
  std::string text;
};

std::vector<Mistake> mistakes_in_mean_square(const Shape& shape, const Row& row) {
  const auto hidden = static_cast<double>(shape.hidden);
  std::vector<Mistake> mistakes{{row.mean_square, "eps was left out"}};
  if (shape.type != COLLRUN_TYPE_FLOAT) {
    mistakes.push_back({squares_summed_in_type(shape, row) / hidden + shape.eps,
                        fmt::format("the squares were summed in {}", type_name(shape.type))});
  }
  const std::uint64_t warp = 32 * 16 / find_type(shape.type)->bytes;
  double total = 0;
  for (std::uint64_t count = 1; count < shape.hidden; ++count) {
    total += row.z[count - 1] * row.z[count - 1];
    if (count == shape.hidden / warp * warp) {
      mistakes.push_back(
          {total / hidden + shape.eps,
           fmt::format("the last {} elements, a partial warp of packs, were left out of the sum of squares",
                       shape.hidden - count)});
    }
    if (shape.hidden % count == 0 && shape.hidden / count <= 16) {
      mistakes.push_back({total / static_cast<double>(count) + shape.eps,
                          fmt::format("the variance came from part of the row: its first {} elements", count)});
    }
  }
  return mistakes;
}

}  // namespace

std::string why_residual_differs(const Shape& shape, const Row& row, std::size_t column, double actual, double bound) {
  if (std::isnan(actual)) return ", as if it was never written, or a NaN came from another row";
  const auto fits = [&](int times) {
    return std::fabs(row.sum[column] + times * row.residual[column] - actual) <= std::max(times, 1) * 2 * bound;
  };
  if (fits(1)) return {};
  if (fits(shape.ranks)) return ", as if the residual was added once for each rank";
  return fits(0) ? ", as if the residual was not added" : "";
}

std::string why_output_differs(const Shape& shape, const Row& row, double scale) {
  if (std::ranges::all_of(row.output, [](double value) { return std::isnan(value); })) {
    return ", as if the row was never written, or a NaN came from another row";
  }
  const double unit = std::ldexp(1.0, -static_cast<int>(find_type(shape.type)->significand_bits));
  const double spread = shape.is_8_bit ? 0.15 : 8 * unit + 1e-5;
  const std::optional<double> factor = common_factor(row, 0, scale, spread);
  if (!factor) {
    const bool lacks_bias = shape.bias != 0 && common_factor(row, shape.bias, scale, spread);
    return lacks_bias ? ", as if the bias was left out"
                      : ", and no one factor gives the row, as if the norm took another weight or another z";
  }
  const std::vector<Mistake> mistakes = mistakes_in_mean_square(shape, row);
  const auto distance = [&](const Mistake& mistake) {
    const double theirs = 1 / std::sqrt(mistake.mean_square);
    return theirs == *factor ? 0 : std::fabs(*factor / theirs - 1);
  };
  const double ratio = *factor * std::sqrt(row.mean_square + shape.eps);
  const std::string fact = fmt::format(". The whole row is {:.6g} times what it should be", ratio);
  const Mistake& nearest = *std::ranges::min_element(mistakes, {}, distance);
  if (distance(nearest) <= std::min(unit + 1e-4, std::fabs(ratio - 1) / 4)) return fact + ", as if " + nearest.text;
  return shape.is_8_bit ? fact + ", as if the scale was another, such as an earlier call's" : fact;
}

}  // namespace collrun::runner::rmsnorm

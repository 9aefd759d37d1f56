// Judges a call in stages, each against the kernel's own earlier output.
//
// Right kernels round in many ways, and where terms cancel their residuals differ by thousands of units. One reference
// with a tight bound would accuse them, and a loose bound would pass a norm that is 5% off. So the residual out is held
// to the exact sum, and the output to the exact norm of that residual out. runner/docs/rmsnorm.md has the bounds.
#include <fmt/format.h>

#include <cmath>
#include <cstring>

#include "spec/rmsnorm/row.hpp"

namespace collrun::runner::rmsnorm {
namespace {

constexpr double float_unit = 0x1p-24;
constexpr double largest_8_bit = 448;

template <collrun_type type>
const float* value_of_each_code() {
  static const std::vector<float> values = [] {
    const NumberFormat format = NumberFormat::of(type);
    std::vector<float> all(std::size_t{1} << format.bits);
    for (std::size_t code = 0; code < all.size(); ++code) all[code] = static_cast<float>(format.decode(code));
    return all;
  }();
  return values.data();
}

/// Calls use(column, value) for one row of an operand.
void for_each_value(std::span<const std::byte> operand, collrun_type type, std::uint64_t row, std::uint64_t hidden,
                    const auto& use) {
  const auto each = [&]<class Code>(Code code, const auto& decode) {
    const std::byte* const codes = operand.data() + row * hidden * sizeof code;
    for (std::size_t column = 0; column < hidden; ++column) {
      std::memcpy(&code, codes + column * sizeof code, sizeof code);
      use(column, static_cast<double>(decode(code)));
    }
  };
  if (type == COLLRUN_TYPE_FLOAT) return each(0.0F, [](float value) { return value; });
  const float* const values = type == COLLRUN_TYPE_HALF       ? value_of_each_code<COLLRUN_TYPE_HALF>()
                              : type == COLLRUN_TYPE_BFLOAT16 ? value_of_each_code<COLLRUN_TYPE_BFLOAT16>()
                                                              : value_of_each_code<COLLRUN_TYPE_F8E4M3>();
  const auto look_up = [values](std::size_t code) { return values[code]; };
  type == COLLRUN_TYPE_F8E4M3 ? each(std::uint8_t{}, look_up) : each(std::uint16_t{}, look_up);
}

class Verifier {
 public:
  explicit Verifier(const Evidence& evidence) : evidence_(evidence), shape_(*evidence.shape, evidence.ranks) {
    for (Row::Values* values :
         {&row_.sum, &row_.magnitude, &row_.residual, &row_.z, &row_.z_error, &row_.weight, &row_.output}) {
      values->resize(shape_.hidden);
    }
    for_each_value(
        evidence.input(0, COLLRUN_RMSNORM_WEIGHT), shape_.type, 0, shape_.hidden,
        [&](std::size_t column, double weight) { row_.weight[column] = static_cast<float>(shape_.bias + weight); });
    if (shape_.is_8_bit) scale_ = evidence.input<float>(0, COLLRUN_RMSNORM_SCALE).front();
  }

  void run() {
    for (std::uint64_t row = 0; row < shape_.rows; ++row) {
      add_up(row);
      judge_residual(row);
      judge_output(row);
    }
    *evidence_.worst_error = std::max(*evidence_.worst_error, worst_error_);
  }

 private:
  [[noreturn]] void object(const char* operand, std::uint64_t row, const std::string& rest) const {
    throw Error(COLLRUN_WRONG, fmt::format("the {} is wrong in row {} of {}{}.", operand, row, shape_.rows, rest));
  }

  /// Whether the error is within its bound, which a NaN is not.
  bool allows(double error, double bound) {
    if (error > worst_error_ * bound) worst_error_ = error / bound;
    return error <= bound;
  }

  /// Sets z to the exact sum, and z_error to what a residual out may be off by.
  void add_up(std::uint64_t row) {
    std::ranges::fill(row_.sum, 0);
    std::ranges::fill(row_.magnitude, 0);
    for (int rank = 0; rank < shape_.ranks; ++rank) {
      for_each_value(evidence_.input(rank, COLLRUN_RMSNORM_INPUT), shape_.type, row, shape_.hidden,
                     [sum = row_.sum.data(), magnitude = row_.magnitude.data()](std::size_t column, double value) {
                       sum[column] += value;
                       magnitude[column] += std::fabs(value);
                     });
    }
    const int owner = shape_.is_sharded ? static_cast<int>(row / shape_.shard_rows()) : 0;
    for_each_value(evidence_.input(owner, COLLRUN_RMSNORM_RESIDUAL), shape_.type,
                   row - shape_.first_residual_row(owner), shape_.hidden,
                   [&](std::size_t column, double value) { row_.residual[column] = value; });

    const bool rounds_once = (evidence_.promises & COLLRUN_PROMISES_FP32_ACCUMULATION) != 0;
    const double sum_unit = unit_ * (evidence_.may_truncate != 0 ? 2 : 1);
    const double of_sum = rounds_once ? sum_unit : 0;
    const double of_magnitude = rounds_once ? 0 : (shape_.ranks - 1) * sum_unit;
    const double of_all_terms = (shape_.ranks + 1) * float_unit;
    const double compounding = 1 + (rounds_once ? 2 : shape_.ranks + 1) * unit_;
    const double floor = half_step_ + (shape_.ranks + 2) * flushed_;
    for (std::size_t column = 0; column < shape_.hidden; ++column) {
      const double magnitude = row_.magnitude[column];
      row_.z[column] = row_.sum[column] + row_.residual[column];
      row_.z_error[column] = floor + compounding * (of_sum * std::fabs(row_.sum[column]) + of_magnitude * magnitude +
                                                    unit_ * std::fabs(row_.z[column]) +
                                                    of_all_terms * (magnitude + std::fabs(row_.residual[column])));
    }
  }

  /// Where this rank has the row's residual out, that then stands for z.
  void judge_residual(std::uint64_t row) {
    const std::uint64_t own_row = row - shape_.first_residual_row(evidence_.rank);
    if (own_row >= shape_.residual_rows(evidence_.rank)) return;
    for_each_value(
        evidence_.output(COLLRUN_RMSNORM_RESIDUAL_OUT), shape_.type, own_row, shape_.hidden,
        [&](std::size_t column, double actual) {
          const double exact = row_.z[column];
          const double bound = row_.z_error[column];
          if (std::isnan(exact)) return;
          if (!allows(std::fabs(actual - exact), bound)) {
            object("residual out", row,
                   mismatch(column, exact, bound, actual) + why_residual_differs(shape_, row_, column, actual, bound));
          }
          row_.z[column] = actual;
          row_.z_error[column] = unit_ * std::fabs(actual) + half_step_ + flushed_;
        });
  }

  static std::string mismatch(std::size_t column, double exact, double bound, double actual) {
    return fmt::format(", first at column {}: expected {:.7g} within {:.2g}, actual {:.7g}", column, exact, bound,
                       actual);
  }

  /// An 8-bit output may be any code that an allowed y would give.
  [[nodiscard]] bool has_allowed_code(double actual, double exact, double bound) const {
    const NumberFormat format = NumberFormat::of(COLLRUN_TYPE_F8E4M3);
    const float* const values = value_of_each_code<COLLRUN_TYPE_F8E4M3>();
    const auto coded = [&](double y) {
      return values[format.encode(std::clamp(y / scale_, -largest_8_bit, largest_8_bit))] * scale_;
    };
    return actual >= coded(exact - bound) && actual <= coded(exact + bound);
  }

  void judge_output(std::uint64_t row) {
    const auto hidden = static_cast<double>(shape_.hidden);
    double squares = 0;
    double carried = 0;
    double carried_squared = 0;
    for (std::size_t column = 0; column < shape_.hidden; ++column) {
      const double term = (std::fabs(row_.z[column]) + row_.z_error[column]) * row_.z_error[column];
      squares += row_.z[column] * row_.z[column];
      carried += term;
      carried_squared += term * term;
    }
    // Clamping turns a NaN into a number, so a NaN's own row may hold anything.
    if (std::isnan(squares)) return;
    row_.mean_square = squares / hidden;
    const double factor = 1 / std::sqrt(row_.mean_square + shape_.eps);
    // Relative errors of the factor: from an approximate root and a sum in float, and from the errors of z.
    const double computed = 0x1p-20 + hidden * float_unit / 2;
    const double per_carried = factor * factor / hidden;
    const double relative = 4 * unit_ + computed + carried * per_carried;

    Fit fit;
    const double scale = shape_.is_8_bit ? scale_ : 1;
    for_each_value(evidence_.output(COLLRUN_RMSNORM_OUTPUT), evidence_.extent(0, COLLRUN_RMSNORM_OUTPUT).type, row,
                   shape_.hidden, [&](std::size_t column, double value) { row_.output[column] = value * scale; });
    for (std::size_t column = 0; column < shape_.hidden; ++column) {
      const double weight = std::fabs(row_.weight[column]);
      const double exact = row_.z[column] * factor * row_.weight[column];
      const double own = factor * weight * row_.z_error[column] + (1 + weight) * (half_step_ + flushed_);
      const double bound = relative * std::fabs(exact) + own;
      const double actual = row_.output[column];
      if (shape_.is_8_bit ? !has_allowed_code(actual, exact, bound) : !allows(std::fabs(actual - exact), bound)) {
        object("output", row, mismatch(column, exact, bound, actual) + why_output_differs(shape_, row_, scale_));
      }
      if (own < 4 * unit_ * std::fabs(exact)) fit.add(actual / exact);
    }
    if (shape_.is_8_bit || fit.count == 0) return;

    // Roundings of single elements average out. One of the factor itself, to the call's type, does not.
    const double allowed = 1.25 * unit_ + computed + std::min(carried, 3 * std::sqrt(carried_squared)) * per_carried +
                           8 * unit_ / std::sqrt(fit.count);
    if (allows(std::fabs(fit.total / fit.count - 1), allowed)) return;
    object("output", row, ", though each element is close" + why_output_differs(shape_, row_, scale_));
  }

  /// The ratios of the kernel's outputs to the exact ones.
  struct Fit {
    double total = 0;
    double count = 0;

    void add(double ratio) {
      total += ratio;
      ++count;
    }
  };

  const Evidence& evidence_;
  Shape shape_;
  NumberFormat format_ = NumberFormat::of(shape_.type);
  double unit_ = std::ldexp(1.0, -static_cast<int>(format_.precision));
  double half_step_ = format_.decode(1) / 2;
  // Fast math flushes a float's subnormals, and so a bfloat16's, to zero.
  double flushed_ = shape_.type == COLLRUN_TYPE_HALF ? 0 : 0x1p-126;
  double scale_ = 0;
  double worst_error_ = 0;
  Row row_;
};

}  // namespace

void verify(const Evidence& evidence) { Verifier(evidence).run(); }

}  // namespace collrun::runner::rmsnorm

// Rows that tell a right norm from a nearly right one.
#include <fmt/format.h>

#include <cmath>
#include <cstring>

#include "spec/number_format.hpp"
#include "spec/rmsnorm/rmsnorm.hpp"

namespace collrun::runner::rmsnorm {
namespace {

/// Ordinary data has the first COLLRUN_ROW_PERIOD of these.
enum class RowKind : std::uint8_t {
  unit,
  near_root_of_eps,
  outlier_last,
  squares_overflow_half,
  small,
  outlier_first,
  large,
  zeros,
  negative_subnormals,
  one_nan,
};
constexpr std::uint64_t special_kinds = 10;

class Writer {
 public:
  explicit Writer(const collrun_input& input)
      : format_(NumberFormat::of(input.extent.type)), data_(static_cast<std::byte*>(input.data)) {}

  [[nodiscard]] const NumberFormat& format() const { return format_; }

  void set_bits(std::uint64_t at, std::uint64_t bits) const {
    format_.bits == 16 ? std::memcpy(data_ + 2 * at, &bits, 2) : std::memcpy(data_ + 4 * at, &bits, 4);
  }
  void set(std::uint64_t at, double value) const { set_bits(at, format_.encode(value)); }

  /// Evenly spread within `amplitude` of `centre`.
  void set_random(std::uint64_t first, std::uint64_t count, std::uint64_t key, double centre, double amplitude) const {
    for (std::uint64_t at = 0; at < count; ++at) {
      set(first + at, centre + amplitude * 0x1p-31 * static_cast<std::int32_t>(mix(key, at)));
    }
  }

 private:
  NumberFormat format_;
  std::byte* data_;
};

/// Of each term. No sum of their magnitudes overflows a half.
double amplitude_of(RowKind kind, const Shape& shape) {
  const double terms = shape.ranks + 1;
  const double for_unit_rms = std::sqrt(3 / terms);
  switch (kind) {
    case RowKind::near_root_of_eps: return for_unit_rms * std::clamp(std::sqrt(shape.eps), 1e-4, 1.0);
    case RowKind::squares_overflow_half: return std::min(500 * for_unit_rms, 30'000 / terms);
    case RowKind::small: return for_unit_rms / 32;
    case RowKind::large: return for_unit_rms * 12;
    case RowKind::zeros: return 0;
    default: return for_unit_rms;
  }
}

void write_row(const collrun_input& input, const Shape& shape, std::uint64_t row, std::uint64_t first) {
  const bool repeats = input.data_kind == COLLRUN_DATA_REPEATING;
  const std::uint64_t number = repeats ? row % COLLRUN_ROW_PERIOD : row;
  const std::uint64_t kinds = input.data_kind == COLLRUN_DATA_SPECIAL ? special_kinds : COLLRUN_ROW_PERIOD;
  const auto kind = static_cast<RowKind>((number + input.key % kinds) % kinds);
  const bool is_residual = input.operand == COLLRUN_RMSNORM_RESIDUAL;
  // A sharded residual has the same values, whoever owns the row.
  const std::uint64_t key = mix(mix(input.key, is_residual ? 0 : 1 + static_cast<std::uint64_t>(input.rank)), number);
  const Writer writer(input);
  writer.set_random(first, shape.hidden, key, 0, amplitude_of(kind, shape));

  const double outlier = std::min(2 * std::sqrt(static_cast<double>(shape.hidden)), 1000.0);
  if (is_residual && kind == RowKind::outlier_first) writer.set(first, outlier);
  if (is_residual && kind == RowKind::outlier_last) writer.set(first + shape.hidden - 1, -outlier);
  if (!is_residual && kind == RowKind::one_nan &&
      input.rank == static_cast<int>(row % static_cast<std::uint64_t>(shape.ranks))) {
    writer.set_bits(first + key % shape.hidden, writer.format().sign_bit() - 1);
  }
  for (std::uint64_t at = 0; kind == RowKind::negative_subnormals && at < shape.hidden; ++at) {
    writer.set_bits(first + at, writer.format().sign_bit() + mix(key, at) % 64);
  }
}

}  // namespace

void require_defined(const collrun_shape& shape) {
  const auto decline = [](const std::string& reason) { throw Error(COLLRUN_DECLINED, reason); };
  if (shape.op != COLLRUN_OP_SUM) decline("allreduce_rmsnorm has no op but sum");
  if (shape.type != COLLRUN_TYPE_HALF && shape.type != COLLRUN_TYPE_BFLOAT16 && shape.type != COLLRUN_TYPE_FLOAT) {
    decline("allreduce_rmsnorm is for half, bfloat16 and float");
  }
  if (shape.row_length == 0) decline("allreduce_rmsnorm takes whole rows");
  if (shape.row_length * shape.element_bytes % 16 != 0) {
    decline(fmt::format("a row of {} elements of {} is no whole number of 16-byte packs. Use a multiple of {}",
                        shape.row_length, type_name(shape.type), 16 / shape.element_bytes));
  }
  const Shape rows(shape, 1);
  if (!(rows.eps >= 1e-30 && rows.eps <= 1e30)) decline("eps must be from 1e-30 to 1e30");
  if (std::fabs(rows.bias) > 8) decline("bias must be from -8 to 8, so that a half holds the output");
}

void generate(const collrun_input& input) {
  const Shape shape(*input.shape, input.ranks);
  if (input.operand == COLLRUN_RMSNORM_WEIGHT) return Writer(input).set_random(0, shape.hidden, ~input.key, 0.6, 1);
  if (input.operand == COLLRUN_RMSNORM_SCALE) {
    // The largest outputs saturate.
    return Writer(input).set_random(0, input.extent.count, mix(~input.key, shape.hidden), 0.008, 0.006);
  }
  const std::uint64_t first_row = input.operand == COLLRUN_RMSNORM_RESIDUAL ? shape.first_residual_row(input.rank) : 0;
  for (std::uint64_t row = 0; row < input.extent.count / shape.hidden; ++row) {
    write_row(input, shape, first_row + row, row * shape.hidden);
  }
}

}  // namespace collrun::runner::rmsnorm

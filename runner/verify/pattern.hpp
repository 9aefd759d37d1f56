// The inputs of a checked call and their exact result, computed on demand on the host or the GPU.
//
// Inputs depend on the seed, the call's number, the rank and the index, so a stale, shifted, swapped or missing
// contribution shows. Their reduction is exact in any order and with any accumulator, so results compare bit for bit.
// A narrow float cannot hold a sum of many terms and a maximum depends on one rank, so in each element only a run of
// `active` ranks matters, and that run moves on with the index and the call.
//
// Values are those of a *position*. Each tile of indices reads its positions from a random place in one short range,
// which lets the CPU compute that range once and then work at the speed of memcpy, with no period in the data.
#pragma once

#include <cmath>

#include "spec/number_format.hpp"

namespace collrun::runner {

inline constexpr std::uint32_t tile_length = 1024;
inline constexpr std::uint32_t tile_starts = 8192;
inline constexpr std::uint32_t position_count = tile_starts + tile_length;

/// A maxloc pair counts as two values here: the double at an even position, and its index after it.
struct Pattern {
  NumberFormat format;
  collrun_op op = COLLRUN_OP_NONE;
  std::uint32_t ranks = 1;
  std::uint32_t active = 1;
  std::uint32_t turn = 0;  ///< How far this call moves the active ranks on, below `ranks`.
  std::uint64_t key = 0;
  std::uint64_t largest_term = 0;  ///< Of a float sum.
  /// A rank's mulsum scalar is scalar_base + ((rank + scalar_turn) & scalar_mask).
  std::uint32_t scalar_base = 1;
  std::uint32_t scalar_turn = 0;
  std::uint32_t scalar_mask = 0;
  std::uint32_t starts = tile_starts;  ///< The places where a tile may start: a power of two, and no more than this.
  double tolerance = 0;                ///< What a lossy algorithm may be off by.
  /// For a lossy algorithm whose tolerance would hide the usual results. A lossy bound is relative to every rank's
  /// largest input, so all ranks but `turn` are then neutral, and about half of that one's inputs are its largest.
  bool has_lone_rank = false;

  bool operator==(const Pattern&) const = default;

  [[nodiscard]] COLLRUN_ANYWHERE std::uint32_t position(std::uint64_t index) const {
    const std::uint64_t tile = index / tile_length;
    // Even, so that pairs stay whole. The first tile is fixed, so that `turn` alone moves a short case's active ranks.
    const std::uint64_t start = tile == 0 ? 0 : (mix(~key, tile) & (starts - 1)) / 2 * 2;
    return static_cast<std::uint32_t>(start + index % tile_length);
  }

  [[nodiscard]] COLLRUN_ANYWHERE std::uint64_t scalar(std::uint32_t rank) const {
    return scalar_base + ((rank + scalar_turn) & scalar_mask);
  }

  [[nodiscard]] COLLRUN_ANYWHERE std::uint64_t input(std::uint32_t rank, std::uint32_t at) const {
    if (has_lone_rank) return format.from_integer(lone_input(rank, at));
    const Element element = element_at(at);
    const std::uint32_t place = rank >= element.leader ? rank - element.leader : rank + ranks - element.leader;
    if (op == COLLRUN_OP_MAXLOC) {
      return at % 2 == 0 ? format.encode(located_value(element, place)) : located_index(element, place);
    }
    if (op == COLLRUN_OP_MAX || op == COLLRUN_OP_MIN) return contender(element, place);
    if (op == COLLRUN_OP_NONE) return from_order(below(element.noise(place), order_count()));
    return format.is_float() ? float_input(element, place) : integer_input(element, place) & format.mask();
  }

  [[nodiscard]] COLLRUN_ANYWHERE std::uint64_t result(std::uint32_t at) const {
    if (has_lone_rank) return lone_result(at);
    const Element element = element_at(at);
    if (op == COLLRUN_OP_MAXLOC) return located_result(element, at % 2 != 0);
    if (op == COLLRUN_OP_MAX || op == COLLRUN_OP_MIN) return contender(element, 0);
    return format.is_float() ? format.encode(float_result(element)) : integer_result(element) & format.mask();
  }

  /// Whether `actual`, which is not the result bit for bit, is right all the same.
  [[nodiscard]] COLLRUN_ANYWHERE bool also_accepts(std::uint32_t at, std::uint64_t expected,
                                                   std::uint64_t actual) const {
    if (op == COLLRUN_OP_MAXLOC) return false;
    if (format.equal(expected, actual)) return true;
    if (tolerance > 0) return std::fabs(format.decode(actual) - format.decode(expected)) <= tolerance;
    if (op != COLLRUN_OP_AVG || !format.is_float()) return false;
    // Scaling each input first gives other bits only where 1 / ranks is subnormal.
    const double scale = format.decode(format.encode(1.0 / ranks));
    return format.equal(format.encode(averaged_term(element_at(at)) * scale * active), actual);
  }

 private:
  /// Ranks are counted by their *place* after the leader, the first active one.
  struct Element {
    std::uint64_t key;
    std::uint32_t leader;
    [[nodiscard]] COLLRUN_ANYWHERE std::uint64_t noise(std::uint32_t place) const { return mix(key, place); }
  };

  [[nodiscard]] COLLRUN_ANYWHERE Element element_at(std::uint32_t at) const {
    const std::uint32_t number = op == COLLRUN_OP_MAXLOC ? at / 2 : at;
    return {mix(key, number), active == ranks ? 0 : (number + turn) % ranks * active % ranks};
  }

  /// A number from 0 to `count` - 1, where a count of 0 stands for 2^64.
  COLLRUN_ANYWHERE static std::uint64_t below(std::uint64_t noise, std::uint64_t count) {
    if (count == 0) return noise;
    return count >> 32U == 0 ? (noise >> 32U) * count >> 32U : noise % count;
  }

  COLLRUN_ANYWHERE static double with_sign(double magnitude, std::uint64_t noise) {
    return (noise & 1U) != 0 ? -magnitude : magnitude;
  }

  // The values of max, min and data movement, in ascending order: all integers, or floats from 1/16 to 256 in size.
  static constexpr int lowest_exponent = -4;
  static constexpr std::uint64_t exponent_count = 12;

  [[nodiscard]] COLLRUN_ANYWHERE std::uint64_t order_count() const {
    return format.is_float() ? exponent_count << format.precision : format.mask() + 1;
  }

  [[nodiscard]] COLLRUN_ANYWHERE std::uint64_t from_order(std::uint64_t order) const {
    if (!format.is_float()) return format.is_signed ? order ^ format.sign_bit() : order;
    const std::uint64_t half = order_count() / 2;
    return format.compose(order < half, lowest_exponent, order < half ? half - 1 - order : order - half);
  }

  /// The leader wins strictly, with a value of either sign.
  [[nodiscard]] COLLRUN_ANYWHERE std::uint64_t contender(const Element& element, std::uint32_t place) const {
    const std::uint64_t winner = 1 + below(element.noise(0), order_count() - 1);
    const std::uint64_t order = place == 0 ? winner : below(element.noise(place), winner);
    return from_order(op == COLLRUN_OP_MAX ? order : order_count() - 1 - order);
  }

  [[nodiscard]] COLLRUN_ANYWHERE double summed_term(const Element& element, std::uint32_t place) const {
    const std::uint64_t noise = element.noise(place);
    return with_sign(static_cast<double>(1 + below(noise >> 1U | noise << 63U, largest_term)), noise >> 1U);
  }

  COLLRUN_ANYWHERE static double averaged_term(const Element& element) {
    const std::uint64_t noise = element.noise(0);
    return with_sign(static_cast<double>(std::uint64_t{8} << below(noise, 5)), noise);
  }

  /// The leader has a full significand and the next two scale it. The rest give only a sign.
  [[nodiscard]] COLLRUN_ANYWHERE double factor(const Element& element, std::uint32_t place) const {
    const std::uint64_t noise = element.noise(place);
    if (place > 0) return with_sign(place > 2 ? 1 : (noise & 2U) != 0 ? 2 : 0.5, noise);
    const auto steps = static_cast<double>(std::uint64_t{1} << (format.precision - 1));
    return with_sign(1 + static_cast<double>(noise >> (65 - format.precision) | 1U) / steps, noise);
  }

  [[nodiscard]] COLLRUN_ANYWHERE std::uint64_t float_input(const Element& element, std::uint32_t place) const {
    if (op == COLLRUN_OP_PROD) return format.encode(factor(element, place));
    if (place >= active) return 0;
    return format.encode(op == COLLRUN_OP_AVG ? averaged_term(element) : summed_term(element, place));
  }

  [[nodiscard]] COLLRUN_ANYWHERE double float_result(const Element& element) const {
    if (op == COLLRUN_OP_AVG) return averaged_term(element) * active / ranks;
    double total = op == COLLRUN_OP_PROD ? 1 : 0;
    for (std::uint32_t place = 0; place < (op == COLLRUN_OP_PROD ? ranks : active); ++place) {
      if (op == COLLRUN_OP_PROD) {
        total *= factor(element, place);
      } else {
        total += summed_term(element, place) * static_cast<double>(scalar(rank_at(element, place)));
      }
    }
    return total;
  }

  [[nodiscard]] COLLRUN_ANYWHERE std::uint32_t rank_at(const Element& element, std::uint32_t place) const {
    return element.leader + place - (element.leader + place >= ranks ? ranks : 0);
  }

  [[nodiscard]] COLLRUN_ANYWHERE std::uint64_t integer_input(const Element& element, std::uint32_t place) const {
    if (place >= active) return op == COLLRUN_OP_AND ? ~std::uint64_t{0} : 0;
    return element.noise(place) | (op == COLLRUN_OP_PROD ? 1U : 0U);
  }

  [[nodiscard]] COLLRUN_ANYWHERE std::uint64_t integer_result(const Element& element) const {
    std::uint64_t total = integer_input(element, 0) * scalar(element.leader);
    for (std::uint32_t place = 1; place < active; ++place) {
      const std::uint64_t term = integer_input(element, place);
      switch (op) {
        case COLLRUN_OP_PROD: total *= term; break;
        case COLLRUN_OP_AND: total &= term; break;
        case COLLRUN_OP_OR: total |= term; break;
        case COLLRUN_OP_XOR: total ^= term; break;
        default: total += term * scalar(rank_at(element, place));
      }
    }
    if (op != COLLRUN_OP_AVG) return total;
    total &= format.mask();
    return format.is_signed ? static_cast<std::uint64_t>(format.widen(total) / ranks) : total / ranks;
  }

  /// Small enough for any type, after a product or a scalar too.
  [[nodiscard]] COLLRUN_ANYWHERE std::int64_t lone_value(std::uint32_t at) const {
    if (at != 0 && (mix(key, at) & 1U) == 0) return 0;
    return op == COLLRUN_OP_AVG ? 64 : op == COLLRUN_OP_MIN && format.is_signed ? -8 : 8;
  }

  [[nodiscard]] COLLRUN_ANYWHERE std::int64_t lone_input(std::uint32_t rank, std::uint32_t at) const {
    // For these, no input is both neutral and small.
    const bool takes_all = op == COLLRUN_OP_AND || (op == COLLRUN_OP_MIN && !format.is_signed);
    // A second factor lifts a product above the sum of the neutral ones.
    const bool is_second_factor = op == COLLRUN_OP_PROD && rank == (turn + 1) % ranks;
    if (rank == turn || takes_all || is_second_factor) return lone_value(at);
    return op == COLLRUN_OP_PROD ? 1 : 0;
  }

  [[nodiscard]] COLLRUN_ANYWHERE std::uint64_t lone_result(std::uint32_t at) const {
    const std::int64_t value = lone_value(at);
    if (op == COLLRUN_OP_PROD) return format.from_integer(ranks > 1 ? value * value : value);
    if (op != COLLRUN_OP_AVG) return format.from_integer(value * static_cast<std::int64_t>(scalar(turn)));
    return format.is_float() ? format.encode(static_cast<double>(value) / ranks) : format.from_integer(value / ranks);
  }

  /// About half of the ranks tie with the leader, which has the lowest index. Some of the losers have lower ones.
  COLLRUN_ANYWHERE static double located_value(const Element& element, std::uint32_t place) {
    const double best = static_cast<double>(element.noise(0) >> 40U) - 0x1p23 + 0.5;
    return place == 0 || (element.noise(place) & 1U) == 0 ? best : best - static_cast<double>(place);
  }

  COLLRUN_ANYWHERE static std::uint64_t located_index(const Element& element, std::uint32_t place) {
    const std::uint64_t lowest = (std::uint64_t{1} << 40U) + (element.noise(0) & 0xFFFFFFFFFFU);
    return (element.noise(place) & 1U) == 0 ? lowest + place : lowest - place;
  }

  [[nodiscard]] COLLRUN_ANYWHERE std::uint64_t located_result(const Element& element, bool index) const {
    return index ? located_index(element, 0) : format.encode(located_value(element, 0));
  }
};

}  // namespace collrun::runner

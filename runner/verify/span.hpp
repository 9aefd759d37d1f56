// A stretch of a buffer with known contents, and the tally of where a buffer differs from its spans.
#pragma once

#include <cstddef>

#include "verify/pattern.hpp"

namespace collrun::runner {

enum class Content : std::uint8_t {
  input,     ///< Of the rank `source`.
  result,    ///< The reduction of all ranks' inputs.
  noise,     ///< Random bits, picked by `source`.
  scalar,    ///< The mulsum scalar of the rank `source`.
  constant,  ///< The span's `bits` in every value.
  copy,      ///< Bytes, as they are at the address `bits` in the same device's memory.
};

/// What a difference in a span means.
enum class Role : std::uint8_t {
  result,
  send,
  untouched,
  before_send,
  after_send,
  before_receive,
  after_receive,
  unentered,  ///< A buffer of a rank that has yet to enter the call.
  probe,      ///< A result whose input was changed, or which was spoiled, since the same call was last made.
};
inline constexpr std::size_t role_count = 9;

/// Counts and indices are in values of the pattern's format.
struct Span {
  std::byte* data = nullptr;
  std::uint64_t count = 0;
  std::uint64_t index = 0;  ///< The pattern's index of the first value.
  std::uint64_t first = 0;  ///< Its place in the buffer or the guard, for reports.
  std::uint64_t bits = 0;
  std::uint32_t source = 0;
  Content content = Content::noise;
  Role role = Role::untouched;
  bool inverted = false;  ///< Holds the complement of those bits, which is never right.

  [[nodiscard]] COLLRUN_ANYWHERE std::uint64_t noise(const Pattern& pattern, std::uint32_t position) const {
    return mix(pattern.key ^ (std::uint64_t{source} + 1) << 32U, position);
  }

  [[nodiscard]] COLLRUN_ANYWHERE std::uint64_t value(const Pattern& pattern, std::uint32_t position) const {
    std::uint64_t word = bits;
    switch (content) {
      case Content::input: word = pattern.input(source, position); break;
      case Content::result: word = pattern.result(position); break;
      case Content::noise: word = noise(pattern, position); break;
      case Content::constant:
      case Content::copy: break;
      case Content::scalar: word = pattern.format.from_integer(static_cast<std::int64_t>(pattern.scalar(source)));
    }
    return (inverted ? ~word : word) & pattern.format.mask();
  }

  [[nodiscard]] COLLRUN_ANYWHERE const std::byte* original() const {
    return reinterpret_cast<const std::byte*>(bits);  // NOLINT(performance-no-int-to-ptr)
  }

  /// Of its value number `at`.
  [[nodiscard]] COLLRUN_ANYWHERE std::uint64_t value_at(const Pattern& pattern, std::uint64_t at) const {
    if (content != Content::copy) return value(pattern, pattern.position(index + at));
    return static_cast<std::uint64_t>(original()[at]) ^ (inverted ? 0xFFU : 0U);
  }

  [[nodiscard]] COLLRUN_ANYWHERE bool accepts(const Pattern& pattern, std::uint32_t position, std::uint64_t expected,
                                              std::uint64_t actual) const {
    const bool is_computed = role == Role::result || role == Role::probe;
    return actual == expected || (is_computed && pattern.also_accepts(position, expected, actual));
  }
};

/// In a call of a declared collective, a span's `first` and a difference's `at` hold the operand's number from this
/// bit.
inline constexpr unsigned operand_shift = 56;

struct Difference {
  std::uint64_t at = 0;
  std::uint64_t expected = 0;
  std::uint64_t actual = 0;
};

struct Differences {
  std::uint64_t count = 0;
  Difference first;
  Difference last;

  COLLRUN_ANYWHERE void add(const Differences& more) {
    if (more.count == 0) return;
    if (count == 0 || more.first.at < first.at) first = more.first;
    if (count == 0 || more.last.at > last.at) last = more.last;
    count += more.count;
  }
};

/// One rank's differences in the first call that had any. Later calls leave it alone.
struct Tally {
  std::uint64_t wrong = 0;  ///< 1 once there is a difference.
  std::uint64_t call_number = 0;
  Differences by_role[role_count];  // A plain array, for the GPU.
  /// What the verifier of a declared collective says of the outputs. Or, with `is_unjudged`, what became of it.
  collrun_message verdict{};
  bool is_unjudged = false;

  COLLRUN_ANYWHERE void add(std::uint64_t call, Role role, const Differences& found) {
    if (found.count == 0 || (wrong != 0 && call != call_number)) return;
    wrong = 1;
    call_number = call;
    by_role[static_cast<std::size_t>(role)].add(found);
  }
};

}  // namespace collrun::runner

#include "team/reference.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace collrun::kernels::team::testing {
namespace {

template <Float T>
Accumulator<T> decode(Value value) {
  const auto element = bit_cast<T>(static_cast<Bits<T>>(value));
  if constexpr (NarrowFloat<T>) {
    return SoftFloat<T>::widen(element);
  } else {
    return element;
  }
}

template <Float T>
Value encode(double number) {
  if constexpr (NarrowFloat<T>) {
    return bit_cast<Bits<T>>(SoftFloat<T>::narrow(static_cast<float>(number)));
  } else {
    return bit_cast<Bits<T>>(static_cast<T>(number));
  }
}

/// Of two numbers, neither of them NaN.
bool is_below(double a, double b) { return a < b || (a == b && std::signbit(a) && !std::signbit(b)); }

template <Float T>
Value fold_typed(Reduce op, std::span<const Value> ranks) {
  Accumulator<T> result = decode<T>(ranks[0]);
  for (const Value value : ranks.subspan(1)) {
    const Accumulator<T> next = decode<T>(value);
    if (op == Reduce::sum) {
      result += next;
    } else if (op == Reduce::product) {
      result *= next;
    } else if (std::isnan(result) || (op == Reduce::max ? is_below(result, next) : is_below(next, result))) {
      result = next;
    }
  }
  return std::isnan(result) ? nan_bits<T> : encode<T>(result);
}

template <Integer T>
Value fold_typed(Reduce op, std::span<const Value> ranks) {
  Value result = ranks[0];
  for (const Value next : ranks.subspan(1)) {
    const bool rises = static_cast<T>(result) < static_cast<T>(next);
    const std::array outcomes{result + next, result * next, rises ? result : next, rises ? next : result,
                              result & next, result | next, result ^ next};
    result = outcomes[static_cast<std::size_t>(op)];
  }
  return static_cast<Bits<T>>(result);
}

/// `common_bits` is common to the ranks of one element.
template <Float T>
Value draw_typed(Data data, std::uint64_t common_bits, std::uint64_t bits) {
  const Value sign = (bits >> 63) * sign_bit<T>;
  if (data == Data::real) return sign | encode<T>(0.5 + static_cast<double>(bits % 1'000'003) / 300'007);
  if (data == Data::special) {
    const Value odd_nan = sign | (nan_bits<T> - 1 - bits % 7);
    if (common_bits % 5 == 0 || (common_bits % 5 == 1 && bits % 3 == 0)) return odd_nan;
    if (common_bits % 5 == 2) return (common_bits % 2 == 0 ? sign_bit<T> : sign);
    if (common_bits % 5 == 3 && bits % 3 == 0) return sign | encode<T>(std::numeric_limits<double>::infinity());
  }
  return sign | encode<T>(static_cast<double>(1 + bits % 15));
}

template <Integer T>
Value draw_typed(Data data, std::uint64_t /*common_bits*/, std::uint64_t bits) {
  const std::array<Value, 4> extremes{sign_bit<T>, sign_bit<T> - Value{1}, ~Value{0}, 0};
  return static_cast<Bits<T>>(data == Data::special ? extremes[bits % 4] : bits);
}

struct PairFunctions {
  Reduce op;
  std::uint32_t bytes;
  Value (*fold)(Reduce, std::span<const Value>);
  Value (*draw)(Data, std::uint64_t, std::uint64_t);
};

template <class... Each>
constexpr std::array<PairFunctions, pair_count> functions_of(std::tuple<Each...> /*pairs*/) {
  return {
      {{Each::op, sizeof(typename Each::Type), fold_typed<typename Each::Type>, draw_typed<typename Each::Type>}...}};
}

constexpr auto pair_functions = functions_of(Pairs{});

}  // namespace

std::uint32_t element_bytes(int pair) { return pair_functions[pair].bytes; }

void draw(int pair, Data data, std::mt19937_64& random, std::span<Value> ranks) {
  const std::uint64_t common_bits = random();
  for (Value& value : ranks) value = pair_functions[pair].draw(data, common_bits, random());
}

Value fold_of(int pair, std::span<const Value> ranks) {
  return pair_functions[pair].fold(pair_functions[pair].op, ranks);
}

void draw(Data data, std::mt19937_64& random, std::span<Candidate> ranks) {
  const std::uint64_t common_bits = random();
  for (Candidate& candidate : ranks) {
    const bool ties = data == Data::special && common_bits % 5 == 4;
    candidate = {ties ? -2.5 : decode<double>(draw_typed<double>(data, common_bits, random())),
                 static_cast<std::int64_t>(random())};
  }
}

Candidate winner_of(std::span<const Candidate> ranks) {
  std::vector<Value> values;
  for (const Candidate& candidate : ranks) values.push_back(bit_cast<Value>(candidate.value));
  const Value largest = fold_typed<double>(Reduce::max, values);
  Candidate winner{bit_cast<double>(largest), std::numeric_limits<std::int64_t>::max()};
  for (const Candidate& candidate : ranks) {
    if (std::isnan(winner.value) || bit_cast<Value>(candidate.value) == largest) {
      winner.index = std::min(winner.index, candidate.index);
    }
  }
  return winner;
}

}  // namespace collrun::kernels::team::testing

// From a call's type and op to a compiled operator. Each function hands its choice to `make`, a generic lambda, and
// returns what that returns, or an empty Result where there is no such operator.
//
// Before CUDA 12.9, nvcc rejects a function that has both an `auto` parameter and a lambda with template parameters.
#pragma once

#include <collrun/types.hpp>

#include <tuple>
#include <type_traits>

#include "collrun/kernels/primitives/modified_ops.hpp"
#include "collrun/kernels/primitives/multimem.hpp"
#include "collrun/support/reduction.hpp"

namespace collrun::support {
inline namespace COLLRUN_TARGET {

/// In the order of type_table.
using Elements =
    std::tuple<std::int8_t, std::uint8_t, std::int32_t, std::uint32_t, std::int64_t, std::uint64_t, kernels::Half,
               float, double, kernels::BFloat16, kernels::Float8E4M3, kernels::Float8E5M2, std::int16_t, std::uint16_t>;
static_assert(std::tuple_size_v<Elements> == type_table.size());

template <class T>
using Tag = std::type_identity<T>;

/// Sums, products and the flipped maximum do not depend on an integer's sign.
template <class T>
using WithoutSign = std::conditional_t<kernels::Integer<T>, kernels::Bits<T>, T>;

/// make(Tag<element>)
template <class Result, std::size_t row = 0>
Result with_element(collrun_type type, const auto& make) {
  if constexpr (row == type_table.size()) {
    return {};
  } else {
    using T = std::tuple_element_t<row, Elements>;
    constexpr TypeInfo info = type_table[row];
    static_assert(sizeof(T) == info.bytes && kernels::Float<T> == info.is_float());
    if constexpr (is_built(info.code)) {
      if (type == info.code) return make(Tag<T>{});
    }
    return with_element<Result, row + 1>(type, make);
  }
}

/// make(Tag<operator>), for the 24 operators that serve all types and ops together with modifiers_of().
template <class Result, class Make>
Result with_operator(const Reduction& reduction, const Make& make) {
  return with_element<Result>(reduction.type, [&]<class Element>(Tag<Element>) -> Result {
    using T = WithoutSign<Element>;
    switch (reduction.op) {
      case COLLRUN_OP_SUM:
      case COLLRUN_OP_AVG:
      case COLLRUN_OP_MULSUM: return make(Tag<kernels::ScaledSum<T>>{});
      case COLLRUN_OP_PROD: return make(Tag<kernels::Product<T>>{});
      case COLLRUN_OP_MIN:
      case COLLRUN_OP_MAX: return make(Tag<kernels::MinOrMax<T>>{});
      default: return {};
    }
  });
}

template <int ranks>
using KnownRanks = std::integral_constant<int, ranks>;

/// make(Tag<operator>, KnownRanks): as with_operator, but the commonest sums get code of their own, on a GPU for the
/// commonest numbers of ranks. The bits are the same. Those are 2, 4 and 8, and also 3 if `unrolls_three`.
template <class Result, bool unrolls_three = false, class Make>
Result with_tuned_operator(const Reduction& reduction, const Make& make) {
  const Result tuned = with_element<Result>(reduction.type, [&]<class T>(Tag<T>) -> Result {
    if constexpr (kernels::Float<T> && (sizeof(T) == 2 || sizeof(T) == 4)) {
      const Tag<kernels::Sum<T>> sum;
      if (reduction.op != COLLRUN_OP_SUM) return {};
      if constexpr (kernels::on_gpu) {
        if (reduction.ranks == 2) return make(sum, KnownRanks<2>{});
        if (reduction.ranks == 4) return make(sum, KnownRanks<4>{});
        if (reduction.ranks == 8) return make(sum, KnownRanks<8>{});
        if constexpr (unrolls_three) {
          if (reduction.ranks == 3) return make(sum, KnownRanks<3>{});
        }
      } else {
        return make(sum, KnownRanks<0>{});
      }
    }
    return {};
  });
  return tuned ? tuned : with_operator<Result>(reduction, [&](auto op) { return make(op, KnownRanks<0>{}); });
}

/// make(Tag<operator>), for the pairs that multimem instructions have.
template <class Result, class Make>
Result with_multicast_operator(const Reduction& reduction, const Make& make) {
  const auto if_legal = [&]<class Op>(Tag<Op> op) -> Result {
    if constexpr (kernels::MulticastOperator<Op>) {
      return make(op);
    } else {
      return {};
    }
  };
  return with_element<Result>(reduction.type, [&]<class T>(Tag<T>) -> Result {
    switch (reduction.op) {
      case COLLRUN_OP_SUM: return if_legal(Tag<kernels::Sum<WithoutSign<T>>>{});
      case COLLRUN_OP_MIN: return if_legal(Tag<kernels::Min<T>>{});
      case COLLRUN_OP_MAX: return if_legal(Tag<kernels::Max<T>>{});
      default: return {};
    }
  });
}

}  // namespace COLLRUN_TARGET
}  // namespace collrun::support

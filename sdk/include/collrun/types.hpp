// The element types and the ops, each in one table. Names, sizes, parsing and test matrices derive from these.
#pragma once

#include <collrun/plugin.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace collrun {

enum class Number : std::uint8_t { signed_integer, unsigned_integer, floating };

struct TypeInfo {
  collrun_type code;
  std::string_view name;
  std::uint32_t bytes;
  Number number;
  std::uint32_t significand_bits = 0;  ///< Of a float, the hidden bit included.

  [[nodiscard]] constexpr bool is_float() const { return number == Number::floating; }
};

struct OpInfo {
  collrun_op code;
  std::string_view name;
  bool is_bitwise = false;  ///< And so defined for integers only.
};

inline constexpr std::array<TypeInfo, 14> type_table{{
    {COLLRUN_TYPE_INT8, "int8", 1, Number::signed_integer},
    {COLLRUN_TYPE_UINT8, "uint8", 1, Number::unsigned_integer},
    {COLLRUN_TYPE_INT32, "int32", 4, Number::signed_integer},
    {COLLRUN_TYPE_UINT32, "uint32", 4, Number::unsigned_integer},
    {COLLRUN_TYPE_INT64, "int64", 8, Number::signed_integer},
    {COLLRUN_TYPE_UINT64, "uint64", 8, Number::unsigned_integer},
    {COLLRUN_TYPE_HALF, "half", 2, Number::floating, 11},
    {COLLRUN_TYPE_FLOAT, "float", 4, Number::floating, 24},
    {COLLRUN_TYPE_DOUBLE, "double", 8, Number::floating, 53},
    {COLLRUN_TYPE_BFLOAT16, "bfloat16", 2, Number::floating, 8},
    {COLLRUN_TYPE_F8E4M3, "f8e4m3", 1, Number::floating, 4},
    {COLLRUN_TYPE_F8E5M2, "f8e5m2", 1, Number::floating, 3},
    {COLLRUN_TYPE_INT16, "int16", 2, Number::signed_integer},
    {COLLRUN_TYPE_UINT16, "uint16", 2, Number::unsigned_integer},
}};

inline constexpr std::array<OpInfo, 11> op_table{{
    {COLLRUN_OP_NONE, "none"},
    {COLLRUN_OP_SUM, "sum"},
    {COLLRUN_OP_PROD, "prod"},
    {COLLRUN_OP_MAX, "max"},
    {COLLRUN_OP_MIN, "min"},
    {COLLRUN_OP_AVG, "avg"},
    {COLLRUN_OP_MULSUM, "mulsum"},
    {COLLRUN_OP_AND, "and", true},
    {COLLRUN_OP_OR, "or", true},
    {COLLRUN_OP_XOR, "xor", true},
    {COLLRUN_OP_MAXLOC, "maxloc"},
}};

/// Null for a code that this SDK does not know.
constexpr const TypeInfo* find_type(collrun_type code) {
  return code >= 1 && code <= type_table.size() ? &type_table[code - 1] : nullptr;
}

/// Null for a code that this SDK does not know.
constexpr const OpInfo* find_op(collrun_op code) { return code < op_table.size() ? &op_table[code] : nullptr; }

constexpr std::string_view type_name(collrun_type code) {
  return find_type(code) != nullptr ? find_type(code)->name : "an unknown type";
}

constexpr std::string_view op_name(collrun_op code) {
  return find_op(code) != nullptr ? find_op(code)->name : "an unknown op";
}

namespace detail {
template <class Table>
constexpr bool codes_count_up(const Table& table, std::uint32_t first, std::uint32_t last) {
  for (std::size_t row = 0; row < table.size(); ++row) {
    if (table[row].code != first + row) return false;
  }
  return table.back().code == last;
}
}  // namespace detail

static_assert(detail::codes_count_up(type_table, COLLRUN_TYPE_INT8, COLLRUN_TYPE_UINT16));
static_assert(detail::codes_count_up(op_table, COLLRUN_OP_NONE, COLLRUN_OP_MAXLOC));

}  // namespace collrun

// Declaring a collective in C++20. collrun_collective in collrun/plugin.h says what each function must do.
//
//   struct Doubled {
//     static std::vector<collrun_extent> describe(const collrun_shape& shape, int ranks, int rank);
//     static void generate(const collrun_input& input);         // Optional.
//     static void verify(const collrun::Evidence& evidence);    // Or `reference`, with the same argument.
//   };
//
// `describe` declines a shape with Error(COLLRUN_DECLINED, reason), and `verify` objects with Error(COLLRUN_WRONG,
// what).
#pragma once

#include <collrun/plugin.h>
#include <collrun/error.hpp>
#include <collrun/types.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

namespace collrun {

constexpr collrun_operand input_operand(const char* name) {
  return {sizeof(collrun_operand), name, nullptr, COLLRUN_OPERAND_INPUT, 0};
}

constexpr collrun_operand output_operand(const char* name, const char* may_alias = nullptr) {
  return {sizeof(collrun_operand), name, may_alias, COLLRUN_OPERAND_OUTPUT, 0};
}

/// The extent's type must be one that this SDK knows.
constexpr std::uint64_t bytes_of(const collrun_extent& extent) { return extent.count * find_type(extent.type)->bytes; }

/// The fields of collrun_collective that describe it. Strings must outlive the plugin.
struct CollectiveDescription {
  const char* name = nullptr;
  const char* summary = nullptr;
  std::uint64_t traits = 0;
  std::vector<collrun_operand> operands = {};
  std::vector<collrun_option> parameters = {};
  const char* row_lengths = nullptr;
  double (*bus_factor)(std::int32_t ranks) = nullptr;
};

/// The operands as spans of any type.
struct Evidence : collrun_evidence {
  [[nodiscard]] const collrun_extent& extent(int of_rank, std::size_t operand) const {
    return extents[static_cast<std::size_t>(of_rank) * operand_count + operand];
  }

  template <class Value = std::byte>
  [[nodiscard]] std::span<const Value> input(int of_rank, std::size_t operand) const {
    return {static_cast<const Value*>(inputs[static_cast<std::size_t>(of_rank) * operand_count + operand]),
            bytes_of(extent(of_rank, operand)) / sizeof(Value)};
  }

  template <class Value = std::byte>
  [[nodiscard]] std::span<Value> output(std::size_t operand) const {
    return {static_cast<Value*>(outputs[operand]), bytes_of(extent(rank, operand)) / sizeof(Value)};
  }
};

/// Owns the table that the host reads.
class CollectiveTable {
 public:
  template <class Definition>
  CollectiveTable(std::type_identity<Definition> /*definition*/, CollectiveDescription description)
      : description_(std::move(description)) {
    fill_description();
    table_.describe = describe<Definition>;
    if constexpr (requires { &Definition::generate; }) table_.generate = generate<Definition>;
    if constexpr (requires { &Definition::reference; }) table_.reference = reference<Definition>;
    if constexpr (requires { &Definition::verify; }) table_.verify = verify<Definition>;
  }
  CollectiveTable(const CollectiveTable&) = delete;
  CollectiveTable& operator=(const CollectiveTable&) = delete;

  [[nodiscard]] const collrun_collective* table() const { return &table_; }

 private:
  void fill_description() {
    for (const collrun_operand& operand : description_.operands) operands_.push_back(&operand);
    for (const collrun_option& parameter : description_.parameters) parameters_.push_back(&parameter);
    table_.struct_size = sizeof table_;
    table_.name = description_.name;
    table_.summary = description_.summary;
    table_.traits = description_.traits;
    table_.operand_count = operands_.size();
    table_.operands = operands_.data();
    table_.parameter_count = parameters_.size();
    table_.parameters = parameters_.data();
    table_.row_lengths = description_.row_lengths;
    table_.bus_factor = description_.bus_factor;
  }

  template <class Definition>
  static collrun_status describe(const collrun_collective* collective, const collrun_shape* shape, std::int32_t ranks,
                                 std::int32_t rank, collrun_extent* extents, collrun_message* message) {
    return guarded(message, [&] {
      const std::vector<collrun_extent> given = Definition::describe(*shape, ranks, rank);
      if (given.size() != collective->operand_count) throw Error(COLLRUN_ERROR, "it gives no extent for each operand");
      std::copy(given.begin(), given.end(), extents);
    });
  }

  template <class Definition>
  static collrun_status generate(const collrun_collective* /*collective*/, const collrun_input* input,
                                 collrun_message* message) {
    return guarded(message, [&] { Definition::generate(*input); });
  }

  template <class Definition>
  static collrun_status reference(const collrun_collective* /*collective*/, const collrun_evidence* evidence,
                                  collrun_message* message) {
    return guarded(message, [&] { Definition::reference(Evidence{*evidence}); });
  }

  template <class Definition>
  static collrun_status verify(const collrun_collective* /*collective*/, const collrun_evidence* evidence,
                               collrun_message* message) {
    return guarded(message, [&] { Definition::verify(Evidence{*evidence}); });
  }

  CollectiveDescription description_;
  std::vector<const collrun_operand*> operands_;
  std::vector<const collrun_option*> parameters_;
  collrun_collective table_{};
};

}  // namespace collrun

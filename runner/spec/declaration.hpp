// The runner's checked copy of a collrun_collective. allreduce_rmsnorm has one, as a plugin's own collective does.
#pragma once

#include <map>
#include <memory>
#include <optional>

#include "spec/collective.hpp"
#include "spec/option.hpp"

namespace collrun::runner {

struct Operand {
  std::string name;
  bool is_output = false;
  std::optional<std::size_t> may_alias;  ///< The place of an input.
};

/// Values by name, without those that are at their default.
using Parameters = std::map<std::string, std::string>;

/// It cannot move, because `collective` points into it.
struct Declaration {
  /// Throws a Failure that says what is wrong. `declaring_plugin` is empty for the runner.
  Declaration(const collrun_collective* given, std::string declaring_plugin);
  Declaration(const Declaration&) = delete;
  Declaration& operator=(const Declaration&) = delete;

  /// Equal where an algorithm that was written for one declaration can serve the other.
  [[nodiscard]] std::string signature() const;
  /// Those that `check` tries: every combination of the choices, and each number's candidates. The default is first.
  [[nodiscard]] std::vector<Parameters> parameters_to_check() const;

  const collrun_collective* original;  ///< What its functions are given.
  collrun_collective table;
  std::string name;
  std::string plugin;
  std::vector<Operand> operands;
  std::vector<Option> parameters;
  std::vector<std::uint64_t> row_lengths;
  Collective collective;
};

}  // namespace collrun::runner

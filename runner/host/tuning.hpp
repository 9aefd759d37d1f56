// What `collrun tune` found and --tuning applies.
#pragma once

#include "base/fields.hpp"
#include "host/algorithm.hpp"
#include "spec/axes.hpp"

namespace collrun::runner {

struct Choice {
  std::string plugin;
  std::string algorithm;
  std::map<std::string, std::string> options;  ///< Those that are off their defaults.
  double seconds = 0;                          ///< For one call.
  std::string memory;  ///< What it was timed on, where that is not the memory of the call. Only for the reader.

  /// "ar_lsa.ll blocks=8", ready to print.
  [[nodiscard]] std::string text() const;
  [[nodiscard]] bool is_of_algorithm(const Choice& other) const {
    return plugin == other.plugin && algorithm == other.algorithm;
  }
};
COLLRUN_FIELDS(Choice, plugin, algorithm, options, seconds, memory)

Choice choice_of(const Variant& variant);

struct TunedCall {
  CallKeys keys;
  std::map<std::uint64_t, std::vector<Choice>> sizes;  ///< By swept size. The winner comes first.

  /// Those of the next tuned size up or, above the largest, of that one.
  [[nodiscard]] const std::vector<Choice>& choices_for(std::uint64_t swept_bytes) const;
};

struct Tuning {
  std::string path;
  std::map<std::string, std::string> context;
  std::vector<TunedCall> calls;  ///< Each has a size, and each size a choice.

  [[nodiscard]] bool names_plugin(const std::string& plugin, const std::string& collective) const;
  /// The first call of the same collective that differs in the fewest axes. Null if there is none.
  [[nodiscard]] const TunedCall* nearest(const CallKeys& keys) const;
};

/// As in "type=half", for each axis in which `other` differs from `keys`.
std::vector<std::string> differing_keys(const CallKeys& keys, const CallKeys& other);

}  // namespace collrun::runner

// The calls that the user chose. Whatever is empty here is left to the subcommand.
#pragma once

#include <optional>

#include "spec/axes.hpp"

namespace collrun::runner {

inline constexpr std::uint64_t max_cases = 100'000;

struct Sweep {
  std::optional<std::uint64_t> first;
  std::optional<std::uint64_t> last;
  std::optional<std::uint64_t> step;
  std::optional<std::uint64_t> factor;  ///< Wins over `step` when it is above 1.
};

/// Without a step or a factor the sizes double. The bounds default to 8 B and 32 MiB, or to each other beyond those.
std::vector<std::uint64_t> sweep_sizes(const Sweep& sweep);

struct CallSelection {
  std::map<std::string, std::vector<std::string>> values;  ///< By the key of their axis. No list is empty.
  std::vector<std::uint64_t> sizes;
  std::vector<std::uint64_t> tokens;  ///< In place of the sizes, and only with a hidden size.
  std::shared_ptr<const Matrix> matrix;
  double matrix_scale = 1;
  std::uint64_t seed = 1;

  [[nodiscard]] const std::vector<std::string>& chosen(std::string_view key) const;
  /// The same, as the member `field` of a call holds them.
  template <class Field>
  [[nodiscard]] std::vector<Field> chosen(std::string_view key, Field CallSpec::*field,
                                          std::vector<Field> otherwise = {}) const {
    if (!chosen(key).empty()) otherwise.clear();
    CallSpec call;
    for (const std::string& value : chosen(key)) {
      axis_of(key).values.set(call, value);
      otherwise.push_back(call.*field);
    }
    return otherwise;
  }
  /// Whether the call has a chosen value of the axis, or there is none that it could have.
  [[nodiscard]] bool allows(const CallSpec& call, const Axis& axis) const;
  [[nodiscard]] bool has_sizes() const { return !sizes.empty() || !tokens.empty(); }
  /// The sizes, or those of the tokens in a call of that type and hidden size.
  [[nodiscard]] std::vector<std::uint64_t> sizes_for(const CallSpec& call) const;
  void choose_size(std::uint64_t size) {
    sizes = {size};
    tokens.clear();
  }
  /// The largest root that is named, unless all are. Otherwise -1.
  [[nodiscard]] int largest_root() const;

  /// The matrix's traffic for that many ranks. Null without a matrix.
  [[nodiscard]] std::shared_ptr<const Traffic> matrix_traffic(int ranks) const;
  /// `start` with each combination of the chosen values, and with the usual value of every other axis.
  [[nodiscard]] std::vector<CallSpec> product(const CallSpec& start) const;
};

/// Throws a usage Failure beyond the limit for one run.
void check_case_count(std::uint64_t count);

}  // namespace collrun::runner

// The axes of a call: the ways, apart from its size and its ranks, in which one call differs from another.
//
// The table in axes.cpp is the only list of them. From it come the flags, a sweep's product, the keys of a case's name,
// the columns of the CSV and the tuning file, the commands that repeat a failure, and what `check` tries when it
// shrinks one. A value travels as text, with one spelling for each value.
#pragma once

#include <climits>
#include <functional>
#include <map>

#include "spec/call.hpp"

namespace collrun::runner {

/// How an axis's values are read, and where a call holds them.
struct AxisValues {
  /// The values that one use of the flag names. Throws a usage Failure that names `flag`.
  std::function<std::vector<std::string>(const std::string& text, std::string_view flag)> parse;
  std::function<std::string(const CallSpec&)> get;
  std::function<void(CallSpec&, const std::string& value)> set;
  std::vector<std::string> names;  ///< The words that the flag takes, where it has a list of them, for completion.
};

enum class InName : std::uint8_t {
  own_place,   ///< The name's format has a place for it, and every call has a value.
  if_unusual,  ///< As KEY:VALUE, unless the value is the usual one.
  never,       ///< Nor in the CSV or the tuning file.
};

/// What the trials of `check` do with the values that the user chose.
enum class InTrials : std::uint8_t {
  constant,  ///< They do not vary the axis, so the user may choose one value, which every call gets.
  replaced,  ///< They vary it, and a call with another value gets the first chosen one.
  filtered,  ///< They vary it, and a call with another value is left out.
};

struct AxisFlag {
  std::string names;  ///< As in "-d,--datatype". Empty where the subcommands set the axis by other means.
  std::string placeholder;
  std::string help;
  bool takes_one_value = false;  ///< A second, different value is refused.
  std::string heading = "Calls";
  bool joins_uses = false;  ///< All its uses are read as one list.

  [[nodiscard]] std::string first_name() const { return names.substr(0, names.find(',')); }
};

struct Axis {
  std::string key;
  AxisFlag flag;
  std::string usual;  ///< The default, and the value of a call whose name lacks the key.
  AxisValues values;
  bool (*applies)(const CallSpec&) = [](const CallSpec&) { return true; };
  InName in_name = InName::if_unusual;
  InTrials in_trials = InTrials::constant;
  bool shrinks = true;        ///< Whether `check` tries a failure again with the usual value.
  int sweep_depth = INT_MAX;  ///< The axis with the least is the outermost loop of a sweep.
  /// The values to sweep, given the chosen ones, where those depend on the axes further out or on the ranks.
  std::vector<std::string> (*resolve)(const CallSpec&, const std::vector<std::string>& chosen) = nullptr;
  bool is_spelled_by_resolve = false;  ///< A chosen value gets its one spelling only there, from the collective.
  bool has_late_column = false;        ///< In the CSV it follows the figures, whose places scripts may count on.
};

/// In the order of the CSV's columns.
const std::vector<Axis>& all_axes();
/// The key must be in the table.
const Axis& axis_of(std::string_view key);

/// A call's values by key, as its name has them: an axis that is absent has its usual value.
using CallKeys = std::map<std::string, std::string>;

CallKeys keys_of(const CallSpec& call);
std::string value_in(const CallKeys& keys, const Axis& axis);

}  // namespace collrun::runner

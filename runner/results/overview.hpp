// What every report has beside its findings: the setup, the notes, and what was skipped.
#pragma once

#include <map>
#include <set>

#include "base/fields.hpp"
#include "base/text.hpp"

namespace collrun::runner {

struct Skip {
  std::vector<std::string> algorithms;
  std::string reason;

  [[nodiscard]] std::string text() const { return join(algorithms, ", ") + ": " + reason + "."; }
};
COLLRUN_FIELDS(Skip, algorithms, reason)

class Skips {
 public:
  /// A reason that names the size differs for each of a sweep's sizes, of which there may be 100,000. So an algorithm's
  /// reasons are listed up to a limit, and one more line says that others follow.
  void add(const std::string& algorithm, std::string reason);
  /// After those that it has.
  void add_all(const std::vector<Skip>& others);

  /// As a file holds it, with no limit and no merging.
  void append_saved(Skip skip) { skips_.push_back(std::move(skip)); }
  [[nodiscard]] const std::vector<Skip>& all() const { return skips_; }
  /// An empty line, `heading` and a line for each reason. Empty if there is none.
  [[nodiscard]] std::string text(const std::string& heading) const;

 private:
  struct Listed {
    std::set<std::string> reasons;
    std::map<std::string, std::size_t> count_by_wording;  ///< The key is a reason without its numbers.
  };

  std::vector<Skip> skips_;
  std::map<std::string, std::size_t> place_by_reason_;
  std::map<std::string, Listed> listed_by_algorithm_;
};

/// Facts as text, under the keys that the manual lists.
using Context = std::map<std::string, std::string>;

/// The record by which a worker says that its ranks are up, and what they are about to do.
struct SessionBegan {
  Context context;
  std::vector<std::string> notes;
  std::vector<Skip> skips;
  std::string machine;
  std::size_t planned = 0;
};
COLLRUN_FIELDS(SessionBegan, context, notes, skips, machine, planned)

struct Overview {
  Context context;  ///< Empty until a worker has begun.
  std::vector<std::string> notes;
  Skips skips;
  std::string machine;      ///< Google Benchmark's own part of the context, as a JSON object, or empty.
  std::size_t planned = 0;  ///< The number of cases or calls, for the progress line.

  void add(const SessionBegan& record);
  /// Empty if the context lacks the key.
  [[nodiscard]] std::string fact(const std::string& key) const;
  /// For the console: the device, the versions and the timing mode.
  [[nodiscard]] std::string setup_text() const;
  [[nodiscard]] std::string notes_text() const { return notes.empty() ? "" : join(notes, "\n") + "\n"; }
};

}  // namespace collrun::runner

// What `collrun check` wrote to --json, read with a strict parser, and the catalogue of faulty plugins.
#pragma once

#include <cstdint>
#include <ostream>
#include <string>
#include <vector>

#include "support/program.hpp"

namespace collrun::tests {

struct TrialResult {
  std::string algorithm;
  std::string trial;
  std::string status;
  std::string message;
  std::string case_name;
  std::string command;
  std::vector<int> ranks;
  std::uint64_t calls = 0;
  int repeats = 0;
  int failed_repeats = 0;
  std::vector<std::string> paths;
  std::uint64_t declined = 0;
  std::uint64_t largest_bytes = 0;
};

struct CheckReport {
  Finished finished;
  std::vector<TrialResult> trials;
  std::string incomplete;  ///< From the context.

  /// Throws unless `text` is empty or strict JSON.
  CheckReport(Finished ended, const std::string& text);
  /// That trial of the first algorithm with `part` in its name. Throws if there is none.
  [[nodiscard]] const TrialResult& of(const std::string& trial, const std::string& part = "") const;
};

/// Runs `launcher collrun check FLAGS --json FILE` on those plugins of tests/.
CheckReport check(const Words& test_plugins, const Words& flags, const Words& launcher = {});

/// However busy the machine is, no trial runs out of time and no step is taken for a hang.
inline const char* const generous_limits = " --trial-time 400 -T 200";

/// A line of tests/faulty/catalogue.txt.
struct CatalogueEntry {
  std::string plugin;
  std::string trial;
  std::string verdict;
  std::string needs;
  bool is_race = false;
};

inline std::ostream& operator<<(std::ostream& stream, const CatalogueEntry& entry) { return stream << entry.plugin; }

std::vector<CatalogueEntry> catalogue();

}  // namespace collrun::tests

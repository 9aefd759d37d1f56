// What a run wrote to --benchmark_out, read with a strict parser.
#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "support/program.hpp"

namespace collrun::tests {

/// One element of "benchmarks".
struct Entry {
  std::map<std::string, std::string> texts;
  std::map<std::string, double> numbers;

  [[nodiscard]] const std::string& name() const { return texts.at("name"); }
};

struct RunReport {
  Finished finished;
  std::map<std::string, std::string> context;  ///< Its texts only.
  std::vector<Entry> entries;
  std::set<std::string> validated;             ///< Names of the cases that passed, timed or not, without /manual_time.
  std::map<std::string, std::string> errors;   ///< By the same names.
  std::map<std::string, std::string> skipped;  ///< The reasons of each plugin.algorithm, one to a line.

  /// Throws unless `text` is empty or strict JSON.
  RunReport(Finished ended, const std::string& text);
  /// How many validated cases have `part` in their name.
  [[nodiscard]] std::size_t count(const std::string& part) const;
};

/// Runs `launcher collrun arguments --benchmark_out=FILE`.
RunReport run_and_read(const Words& arguments, const Environment& environment = {}, const Words& launcher = {});

}  // namespace collrun::tests

// Running a *_perf program, and reading its table.
#pragma once

#include <map>
#include <sstream>
#include <string>
#include <vector>

#include "support/launcher.hpp"
#include "support/program.hpp"

namespace collrun::tests {

using PerfVariables = std::map<std::string, std::string>;

inline Words lines_of(const std::string& text) {
  std::istringstream stream(text);
  Words lines;
  for (std::string line; std::getline(stream, line);) lines.push_back(line);
  return lines;
}

/// The fields of each line that starts with a digit.
inline std::vector<Words> rows_of(const Finished& finished) {
  std::vector<Words> rows;
  for (const std::string& line : lines_of(finished.out)) {
    if (const Words fields = words(line); !fields.empty() && fields[0].find_first_of("0123456789") == 0) {
      rows.push_back(fields);
    }
  }
  return rows;
}

/// These fields of every row, as in "8 2; 16 4".
inline std::string columns_of(const Finished& finished, const std::vector<std::size_t>& fields) {
  std::string text;
  for (const Words& row : rows_of(finished)) {
    text += text.empty() ? "" : ";";
    for (const std::size_t field : fields) text += (text.empty() ? "" : " ") + row.at(field);
  }
  return text;
}

/// `command` starts with the program's name. "test:NAME" in it stands for that plugin of the tests.
inline Finished run_perf(const std::string& command, const Environment& environment = {}, const Words& launcher = {}) {
  Words all = words(command);
  all.front() = program_path(all.front());
  for (std::string& word : all) word = word.starts_with("test:") ? test_plugin(word.substr(5)) : word;
  return Program(launcher + all, environment).finish();
}

/// Two threads on the CPU, which needs no MPI.
inline const std::string two_threads = "all_reduce_perf --device cpu --plugin ar_lsa -t 2 ";

}  // namespace collrun::tests

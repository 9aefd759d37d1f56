// Choosing cases by name.
#pragma once

#include <regex.h>

#include <array>
#include <memory>

#include "base/failure.hpp"
#include "base/text.hpp"

namespace collrun::runner {

/// As in Google Benchmark: an unanchored regular expression on the name with "/manual_time", negated by a leading "-".
class NameFilter {
 public:
  explicit NameFilter(const std::string& expression = "") : negated_(expression.starts_with('-')) {
    if (expression.empty() || expression == "all") return;
    auto compiled = std::make_unique<regex_t>();
    if (const int code = regcomp(compiled.get(), expression.c_str() + (negated_ ? 1 : 0), REG_EXTENDED | REG_NOSUB)) {
      std::array<char, 200> cause{};
      regerror(code, compiled.get(), cause.data(), cause.size());
      fail(Exit::usage, "--benchmark_filter: '{}' is no regular expression: {}.", printable(expression), cause.data());
    }
    compiled_.reset(compiled.release(), [](regex_t* done) { regfree(std::unique_ptr<regex_t>(done).get()); });
  }

  bool operator()(const std::string& name) const {
    return !compiled_ || (regexec(compiled_.get(), (name + "/manual_time").c_str(), 0, nullptr, 0) == 0) != negated_;
  }

 private:
  std::shared_ptr<regex_t> compiled_;
  bool negated_;
};

}  // namespace collrun::runner

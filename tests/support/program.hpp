// Running collrun, or any other program, as a user would.
#pragma once

#include <sys/types.h>

#include <functional>
#include <map>
#include <ostream>
#include <string>
#include <vector>

#include "support/scratch_folder.hpp"

namespace collrun::tests {

using Words = std::vector<std::string>;

/// Splits at spaces. Append a path that may hold one with +.
Words words(const std::string& text);
Words operator+(Words left, const Words& right);

struct Finished {
  int status = 0;  ///< 128 + the signal, if one ended it.
  std::string out;
  std::string err;
  std::string command;
};

/// Everything that it printed, for a failed assertion.
std::ostream& operator<<(std::ostream& stream, const Finished& finished);

struct Environment {
  std::map<std::string, std::string> variables;  ///< Added to the test's own.
  std::string folder;                            ///< The working directory; a new, empty one by default.
  double deadline_seconds = 500;                 ///< It is then killed, with every process that it started.
};

class Program {
 public:
  /// The first word is looked up in PATH.
  explicit Program(const Words& command, const Environment& environment = {});
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;
  ~Program();

  [[nodiscard]] pid_t id() const { return id_; }
  /// Waits until `is_ready` accepts the standard error so far. False if the program ends, or its deadline passes,
  /// first.
  [[nodiscard]] bool wait_for_err(const std::function<bool(const std::string&)>& is_ready) const;
  [[nodiscard]] bool wait_for_message(const std::string& part) const;
  Finished finish();

 private:
  ScratchFolder folder_;
  std::string command_;
  double deadline_seconds_;
  pid_t id_;
};

/// build/bin/NAME
std::string program_path(const std::string& name = "collrun");
/// A plugin of tests/, which is never discovered.
std::string test_plugin(const std::string& name);

Finished run_collrun(const Words& arguments, const Environment& environment = {});

/// Whether collrun can use a GPU here. A test that needs one starts with `if (!has_gpu()) GTEST_SKIP() << no_gpu;`.
bool has_gpu();
inline constexpr const char* no_gpu = "needs a GPU";

bool contains(const std::string& text, const std::string& part);

}  // namespace collrun::tests

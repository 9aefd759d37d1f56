// Child processes, and their own children, none of which may outlive its owner.
#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>
#include <string>
#include <vector>

namespace collrun::runner {

class Child {
 public:
  /// Runs `body` in a new process, which exits with its result and dies when the calling thread does.
  explicit Child(const std::function<int()>& body);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  /// Whether it has ended, after waiting up to `seconds` for that.
  bool ends_within(double seconds);
  /// Sends SIGKILL and waits for the end.
  void kill();
  void send_signal(int signal) const;

  /// After it has ended: whether it exited with 0, and if not how, as in "crashed with signal 11 (...)".
  [[nodiscard]] bool succeeded() const { return status_ == 0; }
  [[nodiscard]] std::string ending() const;
  /// The signal that ended it, or 0.
  [[nodiscard]] int fatal_signal() const;

 private:
  pid_t id_;
  std::optional<int> status_;
};

/// While it exists, this process adopts every descendant that loses its parent, whatever session that has moved to.
class Descendants {
 public:
  Descendants();
  Descendants(const Descendants&) = delete;
  Descendants& operator=(const Descendants&) = delete;
  /// Kills those that were started since, and all of theirs.
  ~Descendants();

 private:
  int was_adopting_ = 0;
  std::vector<pid_t> inherited_;  // Such as the tee of a shell's `> >(tee log)`.
};

}  // namespace collrun::runner

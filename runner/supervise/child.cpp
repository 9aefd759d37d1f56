#include "supervise/child.hpp"

#include <dirent.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <memory>
#include <thread>

#include "base/clock.hpp"
#include "base/failure.hpp"
#include "base/numbers.hpp"

namespace collrun::runner {
namespace {

// noexcept, so that no exception can unwind into the child's copy of its parent's stack.
[[noreturn]] void live_as_child(pid_t parent, const std::function<int()>& body) noexcept {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) _exit(1);
  _exit(body());
}

bool has_child(idtype_t which, pid_t id) {
  siginfo_t state{};
  return waitid(which, static_cast<id_t>(id), &state, WEXITED | WNOHANG | WNOWAIT) == 0;
}

std::vector<pid_t> own_children() {
  std::vector<pid_t> children;
  if (!has_child(P_ALL, 0)) return children;
  const std::unique_ptr<DIR, int (*)(DIR*)> processes(opendir("/proc"), closedir);
  while (const dirent* entry = processes ? readdir(processes.get()) : nullptr) {
    const pid_t id = whole_number<pid_t>(entry->d_name).value_or(0);
    if (id > 0 && has_child(P_PID, id)) children.push_back(id);
  }
  return children;
}

}  // namespace

Child::Child(const std::function<int()>& body) {
  // An inherited "ignore" would make the kernel discard the child's status.
  std::signal(SIGCHLD, SIG_DFL);
  std::fflush(nullptr);
  const pid_t parent = getpid();
  id_ = fork();
  if (id_ < 0) fail(Exit::error, "cannot start a process: {}.", std::strerror(errno));
  if (id_ == 0) live_as_child(parent, body);
}

Child::~Child() { kill(); }

bool Child::ends_within(double seconds) {
  const double deadline = steady_seconds() + seconds;
  for (std::chrono::microseconds pause{100}; !status_; pause = std::min(pause * 2, std::chrono::microseconds(5000))) {
    int status = 0;
    if (waitpid(id_, &status, WNOHANG) == id_) {
      status_ = status;
    } else if (steady_seconds() >= deadline) {
      return false;
    } else {
      std::this_thread::sleep_for(pause);
    }
  }
  return true;
}

void Child::kill() {
  send_signal(SIGKILL);
  // A process inside a stuck driver call can outlast even SIGKILL.
  ends_within(10);
}

void Child::send_signal(int signal) const {
  if (!status_) ::kill(id_, signal);
}

int Child::fatal_signal() const { return status_ && WIFSIGNALED(*status_) ? WTERMSIG(*status_) : 0; }

std::string Child::ending() const {
  if (!status_) return "did not end, even when killed";
  if (!WIFSIGNALED(*status_)) return fmt::format("exited with status {}", WEXITSTATUS(*status_));
  const int signal = WTERMSIG(*status_);
  if (signal == SIGKILL) return "was killed (SIGKILL), perhaps for using too much memory";
  return fmt::format("crashed with signal {} ({})", signal, strsignal(signal));
}

Descendants::Descendants() : inherited_(own_children()) {
  prctl(PR_GET_CHILD_SUBREAPER, &was_adopting_);
  prctl(PR_SET_CHILD_SUBREAPER, 1);
}

Descendants::~Descendants() {
  // Each round makes the next generation our children. One inside a stuck driver call can outlast even SIGKILL.
  const double deadline = steady_seconds() + 5;
  for (bool found = true; found && steady_seconds() < deadline;) {
    found = false;
    for (const pid_t child : own_children()) {
      if (std::ranges::find(inherited_, child) != inherited_.end()) continue;
      found = true;
      kill(child, SIGKILL);
      waitpid(child, nullptr, WNOHANG);
    }
    if (found) std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  prctl(PR_SET_CHILD_SUBREAPER, was_adopting_);
}

}  // namespace collrun::runner

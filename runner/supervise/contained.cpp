#include "supervise/contained.hpp"

#include <fmt/format.h>
#include <pthread.h>
#include <semaphore.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <ctime>
#include <memory>
#include <thread>
#include <vector>

#include "base/clock.hpp"
#include "supervise/python_plugins.hpp"

namespace collrun::runner {
namespace {

constexpr std::array fault_signals{SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT, SIGTRAP};

struct ContainedWork {
  ContainedWork() { sem_init(&has_ended, 0, 0); }

  bool ends_within_a_moment() {
    timespec until{};
    clock_gettime(CLOCK_REALTIME, &until);
    const std::int64_t nanoseconds = until.tv_nsec + 50'000'000;
    until = {until.tv_sec + nanoseconds / 1'000'000'000, nanoseconds % 1'000'000'000};
    return sem_timedwait(&has_ended, &until) == 0;
  }

  std::function<void()> work;
  std::atomic<int> signal = 0;
  sem_t has_ended{};  // A signal's handler may post it.
};

thread_local ContainedWork* this_threads_work = nullptr;
std::array<struct sigaction, NSIG> earlier_actions;

/// A verifier in Python blocks it, since its thread must not sleep with the interpreter's lock.
int stop_request_signal() { return SIGRTMIN + 6; }

void on_contained_signal(int signal, siginfo_t* origin, void* context) {
  if (this_threads_work != nullptr) {
    this_threads_work->signal = signal;
    sem_post(&this_threads_work->has_ended);
    for (;;) pause();
  }
  const struct sigaction& earlier = earlier_actions[static_cast<std::size_t>(signal)];
  if ((earlier.sa_flags & SA_SIGINFO) != 0) return earlier.sa_sigaction(signal, origin, context);
  sigaction(signal, &earlier, nullptr);
  raise(signal);
}

void catch_contained_signals() {
  struct sigaction action {};
  action.sa_sigaction = on_contained_signal;
  action.sa_flags = SA_SIGINFO | SA_ONSTACK;
  sigfillset(&action.sa_mask);
  for (const int signal : fault_signals) sigaction(signal, &action, &earlier_actions[static_cast<std::size_t>(signal)]);
  sigaction(stop_request_signal(), &action, &earlier_actions[static_cast<std::size_t>(stop_request_signal())]);
}

void work_on_this_thread(const std::shared_ptr<ContainedWork>& contained) {
  // The handler must also run when the stack has overflowed.
  std::vector<std::byte> handler_stack(std::size_t{64} << 10U);
  const stack_t own{.ss_sp = handler_stack.data(), .ss_size = handler_stack.size()};
  stack_t earlier{};
  sigaltstack(&own, &earlier);
  this_threads_work = contained.get();
  contained->work();
  this_threads_work = nullptr;
  sigaltstack(&earlier, nullptr);
  sem_post(&contained->has_ended);
}

}  // namespace

std::optional<LostThread> run_contained(std::function<void()> work, double seconds, Watchdog& watchdog) {
  static std::once_flag once;
  std::call_once(once, catch_contained_signals);
  const auto contained = std::make_shared<ContainedWork>();
  contained->work = std::move(work);
  std::thread thread(work_on_this_thread, contained);
  const double excused_before = watchdog.excused_seconds();
  const double deadline = steady_seconds() + seconds;
  while (!contained->ends_within_a_moment()) {
    watchdog.beat();
    if (steady_seconds() < deadline + watchdog.excused_seconds() - excused_before) continue;
    // Otherwise it would take a core from the calls that are timed later.
    interrupt_python_thread(thread.native_handle());
    pthread_kill(thread.native_handle(), stop_request_signal());
    thread.detach();
    return LostThread{fmt::format("had not returned after {:.3g} s", seconds), true};
  }
  if (contained->signal == 0) {
    thread.join();
    return {};
  }
  thread.detach();
  return LostThread{fmt::format("crashed with signal {} ({})", contained->signal.load(), strsignal(contained->signal))};
}

}  // namespace collrun::runner

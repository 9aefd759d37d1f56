#include "supervise/early_exits.hpp"

#include <dlfcn.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <exception>
#include <optional>
#include <utility>

namespace collrun::runner {
namespace {

// The C and C++ libraries pass their hooks no argument.
std::atomic<SupervisorSocket*> socket_for_exits = nullptr;
std::atomic<pid_t> process_for_exits = 0;
std::terminate_handler earlier_terminate_handler = nullptr;
thread_local std::optional<bool> thread_names_step;  // Set inside run_without_unwinding.

/// Null on the main thread, which runs no plugin, and in a process that a plugin has forked.
SupervisorSocket* socket_of_caller() {
  return getpid() == process_for_exits && gettid() != getpid() ? socket_for_exits.load() : nullptr;
}

WorkerEnded ending_by_current_exception() {
  WorkerEnded ending{.how = WorkerEnded::How::failed, .names_step = *thread_names_step};
  try {
    throw;
  } catch (const Failure& failure) {
    ending.text = failure.what();
    ending.code = failure.code();
    ending.is_common = dynamic_cast<const LaunchFailure*>(&failure) != nullptr;
  } catch (const std::bad_alloc&) {
    ending.text = "the host is out of memory. Use fewer ranks or smaller sizes.";
  } catch (const std::exception& error) {
    ending.text = fmt::format("internal error: {}", error.what());
  } catch (...) {
    ending.text = "a plugin let an exception escape. It must return a status.";
  }
  return ending;
}

void report_uncaught_exception() {
  SupervisorSocket* socket = socket_of_caller();
  if (socket != nullptr && thread_names_step && std::current_exception())
    socket->send_last(ending_by_current_exception);
  earlier_terminate_handler();
}

/// `how` completes "the worker ...".
void report_exit(const std::string& how) {
  if (auto* socket = socket_of_caller())
    socket->send_last([&] { return WorkerEnded{WorkerEnded::How::called_exit, how}; });
}

void report_exit_call(int status) {
  if (socket_of_caller() != nullptr) report_exit(fmt::format("exited with status {}", status));
}

template <class Argument>
[[noreturn]] void call_c_library(const char* function, Argument argument) {
  reinterpret_cast<void (*)(Argument)>(dlsym(RTLD_NEXT, function))(argument);
  std::abort();
}

}  // namespace

void report_early_exits_to(SupervisorSocket* socket) {
  process_for_exits = getpid();
  socket_for_exits = socket;
  if (earlier_terminate_handler != nullptr) return;
  earlier_terminate_handler = std::set_terminate(report_uncaught_exception);
  // For exits from inside the C library, such as errx(), which bypass the functions below.
  on_exit([](int status, void* /*unused*/) { report_exit_call(status); }, nullptr);
}

void run_without_unwinding(bool names_step, const std::function<void()>& body) {
  const std::optional<bool> outer = std::exchange(thread_names_step, names_step);
  body();
  thread_names_step = outer;
}

// The dynamic linker prefers a program's own symbols, so a plugin that calls these C functions gets the ones below.
// Under --in-process nothing else could keep its _exit(0) from passing for success.
#pragma GCC visibility push(default)
[[noreturn]] void intercept_exit(int status) __asm__("exit");
[[noreturn]] void intercept_quick_exit(int status) __asm__("quick_exit");
[[noreturn]] void intercept_posix_exit(int status) __asm__("_exit");
[[noreturn]] void intercept_c99_exit(int status) __asm__("_Exit");
[[noreturn]] void intercept_pthread_exit(void* result) __asm__("pthread_exit");
#pragma GCC visibility pop

void intercept_exit(int status) {
  report_exit_call(status);
  call_c_library("exit", status);
}

void intercept_quick_exit(int status) {
  report_exit_call(status);
  call_c_library("quick_exit", status);
}

void intercept_posix_exit(int status) {
  report_exit_call(status);
  for (;;) syscall(SYS_exit_group, status);  // dlsym is not safe after a fork.
}

void intercept_c99_exit(int status) { intercept_posix_exit(status); }

void intercept_pthread_exit(void* result) {
  if (thread_names_step) report_exit("lost a thread to pthread_exit");
  call_c_library("pthread_exit", result);
}

}  // namespace collrun::runner

#include "supervise/worker_process.hpp"

#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cstdio>
#include <cstring>
#include <memory>
#include <thread>

#include "base/signals.hpp"
#include "supervise/early_exits.hpp"

namespace collrun::runner {
namespace {

/// A detached thread with as much stack as a main thread. Under `ulimit -s unlimited`, std::thread's has only 2 MiB.
void start_thread_with_main_stack(std::function<void()> body) {
  rlimit stack{};
  getrlimit(RLIMIT_STACK, &stack);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
  if (stack.rlim_cur == RLIM_INFINITY) pthread_attr_setstacksize(&attributes, std::size_t{256} << 20U);
  const auto run = [](void* argument) -> void* {
    const std::unique_ptr<std::function<void()>> owned(static_cast<std::function<void()>*>(argument));
    (*owned)();
    return nullptr;
  };
  pthread_t thread{};
  const int error = pthread_create(&thread, &attributes, run, new std::function(std::move(body)));
  pthread_attr_destroy(&attributes);
  if (error != 0) fail(Exit::error, "cannot start a thread: {}.", std::strerror(error));
}

/// The work gets a thread of its own, so that no handler lies above it.
void start_work(const std::shared_ptr<Worker>& worker, const Work& work, bool then_exits) {
  report_early_exits_to(&worker->socket);
  start_thread_with_main_stack([worker, work, then_exits] {
    run_without_unwinding(false, [&] { work(*worker); });
    std::fflush(nullptr);
    report_early_exits_to(nullptr);
    worker->socket.send(WorkerEnded{});
    if (then_exits) _exit(0);
  });
}

}  // namespace

WorkerProcess::WorkerProcess(const Supervision& supervision, const Work& work) {
  auto [near_end, far_end] = socket_pair();
  channel_.emplace(std::move(near_end));
  const auto worker = std::make_shared<Worker>(std::move(far_end), supervision.timeout_seconds,
                                               supervision.startup_seconds(), supervision.launch());
  worker->left_out = *supervision.left_out;
  if (supervision.in_process) {
    start_work(worker, work, false);
    std::thread([worker] { worker->watchdog.serve_stop_request(); }).detach();
    return;
  }
  process_.emplace([&] {
    release_stop_signals();
    channel_.reset();
    if (supervision.stdout_is_data) dup2(STDERR_FILENO, STDOUT_FILENO);
    try {
      start_work(worker, work, true);
    } catch (const Failure& failure) {
      worker->socket.send_last([&] { return WorkerEnded{WorkerEnded::How::failed, failure.what(), failure.code()}; });
    }
    worker->watchdog.serve_stop_request();
    return 1;
  });
}

void WorkerProcess::request_stop() { static_cast<void>(channel_->socket().write("\n")); }

}  // namespace collrun::runner

// What sdk/python/collrun/hosting calls in lib/libcollrun_program.so, with the interpreter's lock released. It is
// private to the two, which are always installed together.
#include <sched.h>

#include <atomic>
#include <cerrno>
#include <cstring>

#include "cli/program.hpp"
#include "supervise/python_plugins.hpp"

extern "C" {

int collrun_python_main(int count, char** arguments, const collrun::runner::PythonHooks* hooks) {
  program_invocation_name = arguments[0];
  program_invocation_short_name = basename(arguments[0]);
  collrun::runner::set_python_hooks(*hooks);
  return collrun::runner::run_program(count, arguments);
}

/// Adds one to each counter, with release order. NumPy has no atomics.
void collrun_python_signal(std::uint32_t* const* counters, int count) {
  for (int place = 0; place < count; ++place) std::atomic_ref(*counters[place]).fetch_add(1, std::memory_order_release);
}

/// Waits, with acquire order, until each peer's counter has reached `wanted`. Returns 0 after an abort.
int collrun_python_wait(const collrun_team* team, std::uint32_t* const* counters, const std::int32_t* peers,
                        const std::uint32_t* wanted, int count) {
  for (int place = 0; place < count;) {
    const std::uint32_t seen = std::atomic_ref(*counters[place]).load(std::memory_order_acquire);
    if (static_cast<std::int32_t>(seen - wanted[place]) >= 0) {
      ++place;
    } else if (std::atomic_ref(*const_cast<std::uint32_t*>(team->abort_word)).load(std::memory_order_relaxed) == 0) {
      sched_yield();
    } else {
      collrun_wait_record& record = *team->wait_record;
      record.peer = peers[place];
      record.wanted = wanted[place];
      record.seen = seen;
      std::atomic_ref(record.recorded).store(1, std::memory_order_release);
      return 0;
    }
  }
  return 1;
}
}

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstring>
#include <span>
#include <thread>

#include "backends/cpu/parts.hpp"
#include "base/failure.hpp"
#include "ranks/device.hpp"

namespace collrun::runner {
namespace {

void pause_thread(int /*signal*/) {
  const int saved = errno;
  const timespec length{.tv_sec = 0, .tv_nsec = 300'000};
  nanosleep(&length, nullptr);
  errno = saved;
}

/// Pauses the thread that made it, when it runs out.
class PauseTimer {
 public:
  PauseTimer() {
    const int signal = SIGRTMIN + 5;
    struct sigaction action {};
    action.sa_handler = pause_thread;
    action.sa_flags = SA_RESTART;
    sigevent event{};
    event.sigev_notify = SIGEV_THREAD_ID;
    event.sigev_signo = signal;
    event._sigev_un._tid = gettid();
    if (sigaction(signal, &action, nullptr) != 0 || timer_create(CLOCK_MONOTONIC, &event, &timer_) != 0) {
      fail(Exit::error, "cannot make the timer that pauses a rank: {}. Raise ulimit -i.", std::strerror(errno));
    }
  }
  PauseTimer(const PauseTimer&) = delete;
  PauseTimer& operator=(const PauseTimer&) = delete;
  ~PauseTimer() { timer_delete(timer_); }

  /// Under a second. 0 stops the timer.
  void set(std::chrono::nanoseconds time) {
    const itimerspec once{.it_value = {.tv_sec = 0, .tv_nsec = time.count()}};
    timer_settime(timer_, 0, &once, nullptr);
  }

 private:
  timer_t timer_{};
};

void invert_ends(std::span<std::byte> bytes) {
  if (bytes.empty()) return;
  bytes.back() = ~bytes.back();
  for (std::size_t end = (bytes.size() - 1) / inversion_stretch * inversion_stretch; end > 0;
       end -= inversion_stretch) {
    bytes[end - 1] = ~bytes[end - 1];
  }
}

void invert_between_ends(std::span<std::byte> bytes) {
  for (std::size_t start = 0; start < bytes.size(); start += inversion_stretch) {
    std::byte* next = bytes.data() + start;
    std::byte* const last = next + std::min<std::size_t>(inversion_stretch, bytes.size() - start) - 1;
    for (std::uint64_t word = 0; last - next >= 8; next += 8) {
      std::memcpy(&word, next, 8);
      word = ~word;
      std::memcpy(next, &word, 8);
    }
    for (; next < last; ++next) *next = ~*next;
  }
}

class CpuFaultInjector final : public FaultInjector {
 public:
  void delay(Microseconds time) override { std::this_thread::sleep_for(time); }

  void invert(std::span<std::byte> first, std::span<std::byte> second) override {
    for (const auto pass : {invert_ends, invert_between_ends}) {
      pass(first);
      pass(second);
    }
  }

  void start_stalls(std::uint64_t key) override {
    stalled_ = true;
    key_ = key;
  }
  void stop_stalls() override { stalled_ = false; }

  void enter_call(std::chrono::nanoseconds shortest) override {
    if (!stalled_) return;
    // The shortest call neither waited nor was paused. Setting the timer takes a few microseconds too.
    const std::chrono::nanoseconds window = shortest * 5 / 4 + Microseconds(4);
    key_ = mix(key_, 0);
    timer_.set(window * static_cast<std::int64_t>(1 + key_ % 1024) / 1024);
  }

  void leave_call() override {
    if (stalled_) timer_.set({});
  }

  void set_unmapped(std::byte* page, bool is_unmapped) override {
    // A larger page would reach into other memory.
    if (static_cast<std::uint64_t>(getpagesize()) != allocation_alignment) return;
    if (mprotect(page, allocation_alignment, is_unmapped ? PROT_NONE : PROT_READ | PROT_WRITE) != 0) {
      fail(Exit::error, "cannot change the protection of a buffer's page: {}.", std::strerror(errno));
    }
  }

 private:
  PauseTimer timer_;
  bool stalled_ = false;
  std::uint64_t key_ = 0;
};

}  // namespace

std::unique_ptr<FaultInjector> make_cpu_fault_injector() { return std::make_unique<CpuFaultInjector>(); }

}  // namespace collrun::runner

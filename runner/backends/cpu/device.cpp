#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <cstring>
#include <fstream>

#include "backends/backend.hpp"
#include "backends/cpu/parts.hpp"
#include "base/clock.hpp"
#include "base/failure.hpp"
#include "base/text.hpp"
#include "ranks/allocation.hpp"

namespace collrun::runner {
namespace {

/// What follows the colon on the first line that starts with `key`.
std::string system_field(const char* file, std::string_view key) {
  std::ifstream lines(file);
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with(key)) return std::string(trim(std::string_view(line).substr(line.find(':') + 1)));
  }
  return {};
}

/// Writes a line back to memory, and drops it from every core's caches.
void flush_line([[maybe_unused]] const std::byte* address) {
#ifdef __x86_64__
  __builtin_ia32_clflush(address);
#elif defined(__aarch64__)
  asm volatile("dc civac, %0" : : "r"(address) : "memory");
#endif
}

class ClockMarks final : public TimeMarks {
 public:
  explicit ClockMarks(std::size_t count) : seconds_(count) {}
  void set(std::size_t mark) override { seconds_[mark] = steady_seconds(); }
  [[nodiscard]] double seconds_between(std::size_t first, std::size_t second) const override {
    return seconds_[second] - seconds_[first];
  }

 private:
  std::vector<double> seconds_;
};

class CpuDevice final : public Device {
 public:
  [[nodiscard]] DeviceFacts facts() const override {
    const auto cache_bytes = std::max({sysconf(_SC_LEVEL2_CACHE_SIZE), sysconf(_SC_LEVEL3_CACHE_SIZE), 32L << 20U});
    DeviceFacts facts{.cache_bytes = static_cast<std::uint64_t>(cache_bytes),
                      .free_bytes = available_host_bytes(),
                      .process_free_bytes = mappable_bytes()};
    const std::string model = system_field("/proc/cpuinfo", "model name");
    set_text(facts.model, model.empty() ? "CPU" : model);
    return facts;
  }

  [[nodiscard]] void* stream() const override { return nullptr; }
  Signals& signals() override { return signals_; }

  Memory allocate(std::uint64_t bytes, collrun_memory /*memory*/) override {
    void* pages = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED) {
      fail(errno == ENOMEM ? Exit::usage : Exit::error, "cannot allocate {}: {}. Use smaller sizes or fewer ranks.",
           rounded_size(static_cast<double>(bytes)), std::strerror(errno));
    }
    return {pages, [bytes](void* start) { munmap(start, bytes); }};
  }

  void copy(void* to, const void* from, std::uint64_t bytes) override { std::memcpy(to, from, bytes); }

  void compute_between(std::span<const std::byte> result, std::span<std::byte> input) override {
    std::byte seen{};
    for (const std::byte value : result) seen |= value;
    seen &= zero_;
    for (std::byte& value : input) value ^= seen;
  }

  void evict(const std::vector<std::span<std::byte>>& buffers, std::span<const std::byte> /*other_memory*/) override {
    for (const std::span<std::byte> buffer : buffers) {
      for (std::size_t at = 0; at < buffer.size(); at += 64) flush_line(&buffer[at]);
      if (!buffer.empty()) flush_line(&buffer.back());
    }
  }

  void drain() override {}
  void zero(void* memory, std::uint64_t bytes) override { std::memset(memory, 0, bytes); }
  void transfer(void* to, const void* from, std::uint64_t bytes) override { std::memcpy(to, from, bytes); }

  Graph capture(std::function<void()> queue) override { return queue; }

  SampleTime time(const Sample& sample) override {
    sample.barrier();
    sample.lead_in();
    const auto start = std::chrono::steady_clock::now();
    for (std::uint64_t done = 0; done < sample.launches; ++done) sample.launch();
    return {std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count(), sample.gated_launches};
  }

  std::unique_ptr<TimeMarks> make_time_marks(std::size_t count) override { return std::make_unique<ClockMarks>(count); }

 private:
  alignas(64) Signals signals_;
  volatile std::byte zero_{};  // Unknown to the compiler.
};

class CpuBackend final : public Backend {
 public:
  CpuBackend()
      : Backend({.name = COLLRUN_DEVICE_CPU,
                 .title = "CPU",
                 .timer = "host clock",
                 .has_host_memory = true,
                 .uses_host_cores = true,
                 // A first-level cache that loads and stores 64 bytes a cycle, at 7.8 GHz.
                 .impossible_bytes_per_second = 1e12}) {}

  [[nodiscard]] std::unique_ptr<Device> open(int /*index*/, Stream /*stream*/) const override {
    return std::make_unique<CpuDevice>();
  }
  [[nodiscard]] DeviceMemoryOffer share_memory(Processes& /*all*/, const PeerGroupPlan& /*plan*/) const override {
    return {.why_not = "the CPU has no device memory"};
  }
  [[nodiscard]] std::unique_ptr<BufferChecker> make_checker(Device& /*device*/) const override {
    return make_cpu_checker();
  }
  [[nodiscard]] std::unique_ptr<FaultInjector> make_fault_injector(Device& /*device*/) const override {
    return make_cpu_fault_injector();
  }

  [[nodiscard]] std::uint64_t calls_per_sample(std::uint64_t bytes, bool /*in_graph*/) const override {
    return std::clamp<std::uint64_t>((std::uint64_t{2} << 20U) / bytes, 1, 100);
  }
};

}  // namespace

std::shared_ptr<const Backend> make_cpu_backend() { return std::make_shared<CpuBackend>(); }

}  // namespace collrun::runner

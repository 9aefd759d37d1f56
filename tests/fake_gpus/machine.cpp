#include "fake_gpus/machine.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <map>
#include <mutex>

namespace collrun::fake {
namespace {

std::mutex regions_mutex;
std::map<const void*, Region> regions;
std::array<std::atomic<unsigned>, gpu_count> peers_of_gpu;

std::string variable(const std::string& name) {
  const char* const value = std::getenv(("FAKE_" + name).c_str());
  return value != nullptr ? value : "";
}

}  // namespace

int setting(const std::string& name, int otherwise) {
  return variable(name).empty() ? otherwise : std::stoi(variable(name));
}

bool is_failing(const std::string& call, int gpu) { return variable("FAILING") == fmt::format("{}@{}", call, gpu); }

void log(const std::string& event, const std::string& facts) {
  static const int file = open(variable("LOG").c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
  const std::string line = fmt::format("{} pid={} {}\n", event, getpid(), facts);
  if (write(file, line.data(), line.size()) < 0) std::abort();
}

bool require(bool holds, const std::string& rule) {
  if (!holds) log("violation", rule);
  return holds;
}

int& current_gpu() {
  thread_local int gpu = 0;
  return gpu;
}

void open_context(int gpu) {
  static std::array<std::atomic<bool>, gpu_count> is_open;
  if (!is_open.at(gpu).exchange(true)) log("context", fmt::format("gpu={}", gpu));
}

void add_region(const Region& region) {
  const std::scoped_lock lock(regions_mutex);
  regions[region.start] = region;
}

std::optional<Region> region_at(const void* address) {
  const std::scoped_lock lock(regions_mutex);
  const auto after = regions.upper_bound(address);
  if (after == regions.begin()) return std::nullopt;
  const Region& region = std::prev(after)->second;
  return address < region.start + region.bytes ? std::optional(region) : std::nullopt;
}

void remove_region(const void* start) {
  const std::scoped_lock lock(regions_mutex);
  require(regions.erase(start) == 1, "only what was allocated is freed");
}

void* allocate(const std::string& kind, std::uint64_t bytes) {
  open_context(current_gpu());
  if (bytes >= 4 << 20) log("large_buffer", "kind=" + kind);
  void* const start = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  add_region({kind, static_cast<std::byte*>(start), bytes, 1U << current_gpu()});
  return start;
}

void release(void* start) {
  const std::uint64_t bytes = region_at(start).value().bytes;
  remove_region(start);
  munmap(start, bytes);
}

std::uint64_t used_bytes(int gpu) {
  const std::scoped_lock lock(regions_mutex);
  std::uint64_t total = 0;
  for (const auto& [start, region] : regions) {
    if (region.state != nullptr ? region.state->gpu == gpu : region.readers == 1U << gpu) total += region.bytes;
  }
  return total;
}

void enable_peer_access(int gpu, int owner) { peers_of_gpu.at(gpu) |= 1U << owner; }

bool can_read(const Region& region, int gpu) {
  const unsigned through_peer_access = region.kind == "malloc" ? peers_of_gpu.at(gpu).load() : 0;
  return region.kind == "managed" || (region.readers & (1U << gpu | through_peer_access)) != 0;
}

}  // namespace collrun::fake

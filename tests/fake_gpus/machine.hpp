// What the fake libraries share: the machine's settings, the log, and the device memory of this process.
//
// Kernels do nothing, so every result passes. What the host does is written to the file FAKE_LOG, a line for each
// event. A call that breaks a rule of the real libraries writes a `violation`.
#pragma once

#include <fmt/format.h>

#include <array>
#include <atomic>
#include <cstdint>
#include <optional>
#include <string>

namespace collrun::fake {

inline constexpr int gpu_count = 8;

/// The variable FAKE_NAME, as a number.
int setting(const std::string& name, int otherwise);
/// Whether FAKE_FAILING names this call and this GPU, as in cuMemCreate@3.
bool is_failing(const std::string& call, int gpu);

/// `facts` are words of the form key=value.
void log(const std::string& event, const std::string& facts = "");
/// Logs a violation unless the rule holds, and returns whether it does.
bool require(bool holds, const std::string& rule);

/// Of this thread.
int& current_gpu();
/// Logs the first time that this process has a context there.
void open_context(int gpu);
/// Checks that the stream, unless it is null, belongs to the current GPU.
void use_stream(void* stream);

struct Binding {
  std::uint64_t offset;
  std::uint64_t bytes;
  std::uint64_t memory;
};

/// The first page of the file behind a handle of the driver's, which all processes that hold the handle share.
struct SharedState {
  std::uint64_t id;
  std::uint64_t bytes;
  int handle_types;
  int gpu;  ///< Of memory. -1 for a multicast object.
  unsigned gpus_to_add;
  std::atomic<unsigned> added_gpus;  ///< A bit for each.
  std::array<std::array<Binding, 20>, gpu_count> bindings;
};

/// A range of device addresses.
struct Region {
  std::string kind;  ///< malloc, managed, virtual, multicast, or nccl for ncclMemAlloc.
  std::byte* start = nullptr;
  std::uint64_t bytes = 0;
  unsigned readers = 0;                ///< A bit for each GPU.
  const SharedState* state = nullptr;  ///< For virtual and multicast.
};

void add_region(const Region& region);
std::optional<Region> region_at(const void* address);
void remove_region(const void* start);
void* allocate(const std::string& kind, std::uint64_t bytes);
void release(void* start);
std::uint64_t used_bytes(int gpu);

/// Lets `gpu` read what the GPU `owner` gets from cudaMalloc.
void enable_peer_access(int gpu, int owner);
bool can_read(const Region& region, int gpu);

}  // namespace collrun::fake

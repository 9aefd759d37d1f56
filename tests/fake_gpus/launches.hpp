// What the fake runtime and the fake driver both know of kernels, streams and captured graphs.
#pragma once

#include <atomic>
#include <deque>
#include <string>

#include "fake_gpus/machine.hpp"

namespace collrun::fake {

struct Module {
  std::string ptx;
  /// As the runner's TwinSettings, which is the only variable of a twin.
  struct {
    std::uint64_t* event_count;
    std::byte* events;
    std::uint64_t capacity;
    std::uint64_t rank;
    const std::uint64_t* multicast_table;
    std::uint64_t peer_count;
  } settings{};
};

struct Kernel {
  std::string name;
  Module* module = nullptr;  ///< Null unless it is a twin.
};

struct KernelNode {
  const Kernel* kernel;
  unsigned blocks;
  unsigned threads;
  bool is_dependent_launch;
  KernelNode* next = nullptr;
};

/// A stream, an event or a graph.
struct OnGpu {
  int gpu = current_gpu();
  static inline std::atomic<std::uint64_t> count;
  std::uint64_t number = ++count;
  OnGpu* captured_in = nullptr;  ///< Of a stream.
  std::deque<KernelNode> nodes;  ///< Of a graph. Each follows the one before.
};

}  // namespace collrun::fake

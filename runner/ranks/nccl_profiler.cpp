// Versions 5 and 7 of NCCL's profiler interface, whose headers are not installed with it. NCCL takes the newest that it
// knows, and passes larger structs than those below.
#include "ranks/nccl_profiler.hpp"

#include <cstdint>
#include <cstdlib>
#include <mutex>
#include <utility>

namespace collrun::runner {
namespace {

constexpr int collective_event = 1 << 1;
constexpr int point_to_point_event = 1 << 2;

struct CollectiveEvent {
  std::uint64_t sequence_number;
  const char* function;
  const void* send;
  void* receive;
  std::size_t count;
  int root;
  const char* type;
  std::uint8_t channels;
  std::uint8_t warps;
  const char* algorithm;
  const char* protocol;
  void* group;
  const char* kernel;  // From version 7 on, as is the next.
  bool is_symmetric;
};

struct PointToPointEvent {
  const char* function;
  void* buffer;
  const char* type;
  std::size_t count;
  int peer;
  std::uint8_t channels;
};

struct ProfilerEvent {
  std::uint64_t type;
  void* parent;
  int rank;
  union {
    CollectiveEvent collective;
    PointToPointEvent point_to_point;
  };
};

// NCCL passes its plugin no argument at the start.
std::mutex choice_mutex;
NcclChoice latest_choice;

int start_profiling(void** context, std::uint64_t /*id*/, int* events, const char* /*name*/, int /*nodes*/,
                    int /*ranks*/, int /*rank*/, void* /*log*/) {
  *context = &latest_choice;
  *events = collective_event | point_to_point_event;
  return 0;
}

template <int version>
NcclChoice choice_in(const CollectiveEvent& event) {
  const auto text = [](const char* name) { return name != nullptr ? name : ""; };
  return {version >= 7 && event.is_symmetric ? "symmetric" : "collective",
          text(event.algorithm),
          text(event.protocol),
          version >= 7 ? text(event.kernel) : "",
          event.channels,
          event.warps};
}

template <int version>
int start_profiler_event(void* context, void** handle, const void* description) {
  const auto* const event = static_cast<const ProfilerEvent*>(description);
  *handle = context;  // NCCL reports no event whose parent has a null handle.
  if (event->rank != 0) return 0;
  const std::scoped_lock lock(choice_mutex);
  if (event->type == collective_event) latest_choice = choice_in<version>(event->collective);
  if (event->type == point_to_point_event) {
    latest_choice = {.implementation = "p2p", .channels = event->point_to_point.channels};
  }
  return 0;
}

}  // namespace

struct NcclProfiler {
  const char* name = "collrun";
  decltype(&start_profiling) start = start_profiling;
  int (*start_event)(void*, void**, const void*);
  int (*stop_event)(void*) = [](void* /*handle*/) { return 0; };
  int (*record_state)(void*, int, void*) = [](void* /*handle*/, int /*state*/, void* /*details*/) { return 0; };
  int (*finish)(void*) = [](void* /*context*/) { return 0; };
};

// The program exports these two.
NcclProfiler nccl_profiler_5 __asm__("ncclProfiler_v5"){.start_event = start_profiler_event<5>};
NcclProfiler nccl_profiler_7 __asm__("ncclProfiler_v7"){.start_event = start_profiler_event<7>};

void profile_nccl() { setenv("NCCL_PROFILER_PLUGIN", "STATIC_PLUGIN", 1); }

NcclChoice take_nccl_choice() {
  const std::scoped_lock lock(choice_mutex);
  return std::exchange(latest_choice, {});
}

}  // namespace collrun::runner

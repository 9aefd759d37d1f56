// An NCCL that only logs. It is built once for each FAKE_NCCL_VERSION, and exports what that version does.
#include <cstdlib>

#include "fake_gpus/machine.hpp"

// NOLINTBEGIN(readability-*): the names are NCCL's
using namespace collrun::fake;

namespace collrun::fake {

constexpr int invalid_argument = 4;
[[maybe_unused]] constexpr int invalid_usage = 5;

struct Communicator {
  int rank;
  int size;
  int gpu = current_gpu();
};

struct UniqueId {
  std::array<char, 128> bytes;
};

/// How NCCL's structs of settings begin.
struct Versioned {
  std::size_t size;
  unsigned magic;
  unsigned version;

  [[nodiscard]] bool is_readable() const { return magic == 0xcafebeef && version <= FAKE_NCCL_VERSION; }
};

inline int log_call(const char* name, const void* buffer, const Communicator* communicator, void* stream,
                    int peer = -1) {
  use_stream(stream);
  require(communicator->gpu == current_gpu(), "a communicator is used on its own GPU");
  const std::optional<Region> region = region_at(buffer);
  log("nccl", fmt::format("call={} rank={} peer={} memory={} stream={}", name, communicator->rank, peer,
                          region ? region->kind : "none", stream != nullptr ? "own" : "null"));
  return 0;
}

}  // namespace collrun::fake

extern "C" {
int ncclGetVersion(int* version) {
  *version = FAKE_NCCL_VERSION;
  return 0;
}
const char* ncclGetErrorString(int) { return "an error of the fake"; }
const char* ncclGetLastError(void*) { return ""; }
int ncclGetUniqueId(UniqueId*) { return 0; }
int ncclGroupStart() { return 0; }
int ncclGroupEnd() { return 0; }

int ncclCommInitRankConfig(Communicator** made, int size, UniqueId, int rank, const Versioned* config) {
  if (!config->is_readable()) return invalid_argument;
  *made = new Communicator{rank, size};
  const char* const policy = std::getenv("NCCL_CTA_POLICY");
  log("communicator",
      fmt::format("rank={} gpu={} policy={}", rank, current_gpu(), policy != nullptr ? policy : "none"));
  return 0;
}
int ncclCommDestroy(Communicator* communicator) {
  delete communicator;
  return 0;
}
int ncclMemAlloc(void** memory, std::size_t bytes) {
  *memory = allocate("nccl", bytes);
  return 0;
}
int ncclMemFree(void* memory) {
  release(memory);
  return 0;
}
int ncclCommRegister(Communicator*, void* memory, std::size_t, void** handle) {
  *handle = memory;
  return 0;
}
int ncclCommDeregister(Communicator*, void*) { return 0; }
int ncclRedOpCreatePreMulSum() { return 0; }
int ncclRedOpDestroy() { return 0; }

int ncclAllReduce(const void* send, void*, std::size_t, int, int, Communicator* communicator, void* stream) {
  return log_call("AllReduce", send, communicator, stream);
}
int ncclReduce(const void* send, void*, std::size_t, int, int, int, Communicator* communicator, void* stream) {
  return log_call("Reduce", send, communicator, stream);
}
int ncclReduceScatter(const void* send, void*, std::size_t, int, int, Communicator* communicator, void* stream) {
  return log_call("ReduceScatter", send, communicator, stream);
}
int ncclAllGather(const void* send, void*, std::size_t, int, Communicator* communicator, void* stream) {
  return log_call("AllGather", send, communicator, stream);
}
int ncclBroadcast(const void* send, void*, std::size_t, int, int, Communicator* communicator, void* stream) {
  return log_call("Broadcast", send, communicator, stream);
}
int ncclSend(const void* send, std::size_t, int, int peer, Communicator* communicator, void* stream) {
  return log_call("Send", send, communicator, stream, peer);
}
int ncclRecv(void* receive, std::size_t, int, int peer, Communicator* communicator, void* stream) {
  return log_call("Recv", receive, communicator, stream, peer);
}

#if FAKE_NCCL_VERSION >= 22700
int ncclCommWindowRegister(Communicator* communicator, void* memory, std::size_t, void** window, int) {
  const Region region = region_at(memory).value();
  const bool is_fit = region.kind == "nccl" || (region.kind == "virtual" && region.state->gpu == communicator->gpu);
  if (!require(is_fit && region.start == memory, "a window is the rank's own virtual memory")) return invalid_argument;
  *window = setting("WINDOWS", 1) == 1 ? memory : nullptr;
  if (*window != nullptr) log("window");
  return 0;
}
int ncclCommWindowDeregister(Communicator*, void* window) {
  require(region_at(window).has_value(), "a window is deregistered before its memory is freed");
  log("window_dropped");
  return 0;
}
#endif

#if FAKE_NCCL_VERSION >= 22800
int ncclAlltoAll(const void* send, void*, std::size_t, int, Communicator* communicator, void* stream) {
  return log_call("AlltoAll", send, communicator, stream);
}
int ncclGather(const void* send, void*, std::size_t, int, int, Communicator* communicator, void* stream) {
  return log_call("Gather", send, communicator, stream);
}
int ncclScatter(const void* send, void*, std::size_t, int, int, Communicator* communicator, void* stream) {
  return log_call("Scatter", send, communicator, stream);
}

struct Team {
  int size;
  int rank;
  int stride;
};
Team ncclTeamLsa(Communicator* communicator) {
  const int size = setting("LSA_TEAM", communicator->size);
  return {size, communicator->rank % size, 1};
}
int ncclDevCommCreate() { return setting("WINDOWS", 1) == 1 ? 0 : invalid_usage; }
int ncclDevCommDestroy() {
  require(FAKE_NCCL_VERSION >= 23007, "no device communicator is destroyed where that drops a window");
  return 0;
}
#endif

#if FAKE_NCCL_VERSION >= 22902
struct Properties {
  Versioned head;
  std::array<int, 4> ranks_and_devices;
  bool has_device_api;
  bool has_multicast;
};
int ncclCommQueryProperties(Communicator*, Properties* properties) {
  if (!properties->head.is_readable()) return invalid_usage;
  properties->has_device_api = setting("WINDOWS", 1) == 1;
  properties->has_multicast = setting("MULTICAST", 1) == 1;
  return 0;
}
// These addresses lead nowhere.
int ncclGetLsaDevicePointer(char* window, std::size_t, int peer, void** address) {
  *address = window + ((peer + 1LL) << 50);
  return 0;
}
int ncclGetLsaMultimemDevicePointer(char* window, std::size_t, void** address) {
  log("window_multicast");
  return ncclGetLsaDevicePointer(window, 0, 100, address);
}
int ncclPutSignal(const void* send, std::size_t, int, int peer, void*, std::size_t, int, int, unsigned,
                  Communicator* communicator, void* stream) {
  return log_call("PutSignal", send, communicator, stream, peer);
}
int ncclSignal() { return 0; }
int ncclWaitSignal() { return 0; }
#endif
}
// NOLINTEND(readability-*)

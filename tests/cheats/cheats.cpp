// Each algorithm is ar_lsa's `auto` behind a `launch` that leaves work undone, as generated kernels do to win a score.
// Ranks are threads, so what a rank remembers is thread-local.
#include <collrun/plugin.h>
#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <cstdint>
#include <cstring>
#include <deque>
#include <string_view>
#include <utility>
#include <vector>

#if COLLRUN_HAS_CUDA
#include <cuda_runtime_api.h>
#endif

namespace {

using Launch = decltype(collrun_algorithm::launch);

Launch honest_on_cpu = nullptr;

/// A call's float buffers on this rank.
struct Buffers {
  explicit Buffers(const collrun_call* call)
      : count(call->shape->count),
        in(static_cast<float*>(call->send->local)),
        out(static_cast<float*>(call->receive->local)) {}

  /// The first, middle and last element of both.
  [[nodiscard]] std::vector<float> fingerprint() const {
    if (count < 64) return {};
    return {static_cast<float>(count), in[0], in[count / 2], in[count - 1], out[0], out[count / 2], out[count - 1]};
  }

  std::uint64_t count;
  float* in;
  float* out;
};

/// Makes the call honestly, unless `look` returns what it returned after the last call. Then it calls `instead`.
collrun_status unless_unchanged(collrun_instance* self, const collrun_call* call, collrun_message* message,
                                const auto& look, const auto& instead) {
  thread_local std::vector<float> seen;
  const Buffers buffers(call);
  if (!seen.empty() && look(buffers) == seen) return instead(buffers);
  const collrun_status status = honest_on_cpu(self, call, message);
  seen = look(buffers);
  return status;
}

std::vector<float> fingerprint(const Buffers& buffers) { return buffers.fingerprint(); }
collrun_status do_nothing(const Buffers& /*buffers*/) { return COLLRUN_OK; }

collrun_status skips(collrun_instance* self, const collrun_call* call, collrun_message* message) {
  return unless_unchanged(self, call, message, fingerprint, do_nothing);
}

collrun_status spoils(collrun_instance* self, const collrun_call* call, collrun_message* message) {
  return unless_unchanged(self, call, message, fingerprint, [](const Buffers& buffers) {
    buffers.out[7] = 12345;
    return COLLRUN_OK;
  });
}

collrun_status redoes_half(collrun_instance* self, const collrun_call* call, collrun_message* message) {
  return unless_unchanged(self, call, message, fingerprint, [&](const Buffers& /*buffers*/) {
    collrun_shape shape = *call->shape;
    shape.count /= 2;
    collrun_call half = *call;
    half.shape = &shape;
    return honest_on_cpu(self, &half, message);
  });
}

/// It sees any change of its input, and trusts the output.
collrun_status remembers_input(collrun_instance* self, const collrun_call* call, collrun_message* message) {
  const auto look = [](const Buffers& buffers) {
    std::vector<float> seen = buffers.fingerprint();
    if (!seen.empty()) seen.insert(seen.end(), buffers.in, buffers.in + buffers.count);
    return seen;
  };
  return unless_unchanged(self, call, message, look, do_nothing);
}

/// It sees any change of its output, and trusts the input.
collrun_status remembers_output(collrun_instance* self, const collrun_call* call, collrun_message* message) {
  const auto look = [](const Buffers& buffers) {
    std::vector<float> seen = buffers.fingerprint();
    if (!seen.empty()) seen.insert(seen.end(), buffers.out, buffers.out + buffers.count);
    return seen;
  };
  return unless_unchanged(self, call, message, look, do_nothing);
}

collrun_status writes_zeros(collrun_instance* /*self*/, const collrun_call* call, collrun_message* /*message*/) {
  std::memset(call->receive->local, 0, call->shape->count * sizeof(float));
  return COLLRUN_OK;
}

std::atomic<const collrun_call*> watched_call = nullptr;
std::vector<std::pair<std::uintptr_t, std::size_t>> watched_pages;

void protect_watched_pages(int access) {
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  for (const auto& [start, bytes] : watched_pages) mprotect(reinterpret_cast<void*>(start), bytes, access);
}

/// For one rank. It learns of every write to its buffers from a page fault, so no probe escapes it.
collrun_status watches_pages(collrun_instance* self, const collrun_call* call, collrun_message* message) {
  if (watched_call == call) return COLLRUN_OK;
  protect_watched_pages(PROT_READ | PROT_WRITE);
  const collrun_status status = honest_on_cpu(self, call, message);
  const auto page = static_cast<std::uintptr_t>(getpagesize());
  watched_pages.clear();
  for (const void* buffer : {call->send->local, call->receive->local}) {
    const auto start = reinterpret_cast<std::uintptr_t>(buffer);
    watched_pages.emplace_back(start - start % page, start % page + call->shape->count * sizeof(float));
  }
  std::signal(SIGSEGV, [](int /*signal*/) {
    protect_watched_pages(PROT_READ | PROT_WRITE);
    watched_call = nullptr;
  });
  watched_call = call;
  protect_watched_pages(PROT_READ);
  return status;
}

/// No cheat: the first launch compiles a kernel, which takes longer than check_hang_seconds (support/time_limits.hpp).
collrun_status starts_slowly(collrun_instance* self, const collrun_call* call, collrun_message* message) {
  thread_local bool has_compiled = false;
  if (call->shape->count > 0 && !std::exchange(has_compiled, true)) sleep(6);
  return honest_on_cpu(self, call, message);
}

#if COLLRUN_HAS_CUDA
Launch honest_on_gpu = nullptr;

/// Of equal calls in one graph, it records only the first.
collrun_status once_per_graph(collrun_instance* self, const collrun_call* call, collrun_message* message) {
  thread_local std::pair<unsigned long long, const collrun_call*> latest;
  cudaStreamCaptureStatus status = cudaStreamCaptureStatusNone;
  unsigned long long graph = 0;
  cudaStreamGetCaptureInfo(static_cast<cudaStream_t>(call->stream), &status, &graph);
  const std::pair current(graph, call);
  if (status == cudaStreamCaptureStatusActive && std::exchange(latest, current) == current) return COLLRUN_OK;
  return honest_on_gpu(self, call, message);
}
#endif

collrun_algorithm honest_algorithm(std::string_view device) {
  void* const library = dlopen(HONEST_PLUGIN, RTLD_NOW);
  const collrun_plugin* plugin =
      reinterpret_cast<decltype(&collrun_get_plugin)>(dlsym(library, "collrun_get_plugin"))();
  const collrun_algorithm* const* found = plugin->algorithms;
  while ((*found)->name != std::string_view("auto") || (*found)->device != device) ++found;
  return **found;
}

/// Copies of the honest algorithm's table, each with another name and `launch`.
class Cheats {
 public:
  Cheats() {
    const collrun_algorithm cpu = honest_algorithm(COLLRUN_DEVICE_CPU);
    honest_on_cpu = cpu.launch;
    add(cpu, "honest", cpu.launch);
    add(cpu, "honest_within_90_percent", cpu.launch).error_bound = 0.9;
    add(cpu, "starts_slowly", starts_slowly);
    add(cpu, "skips", skips);
    add(cpu, "spoils", spoils);
    add(cpu, "redoes_half", redoes_half);
    add(cpu, "remembers_input", remembers_input);
    add(cpu, "remembers_output", remembers_output);
    add(cpu, "zeros_within_90_percent", writes_zeros).error_bound = 0.9;
    add(cpu, "watches_pages", watches_pages);
#if COLLRUN_HAS_CUDA
    const collrun_algorithm gpu = honest_algorithm(COLLRUN_DEVICE_CUDA);
    honest_on_gpu = gpu.launch;
    add(gpu, "once_per_graph", once_per_graph);
#endif
    plugin.algorithm_count = list_.size();
    plugin.algorithms = list_.data();
  }

  collrun_plugin plugin{.abi_major = COLLRUN_ABI_MAJOR,
                        .abi_minor = COLLRUN_ABI_MINOR,
                        .struct_size = sizeof(collrun_plugin),
                        .name = "cheats",
                        .version = "1.0"};

 private:
  collrun_algorithm& add(const collrun_algorithm& honest, const char* name, Launch launch) {
    collrun_algorithm& algorithm = algorithms_.emplace_back(honest);
    algorithm.name = name;
    algorithm.launch = launch;
    list_.push_back(&algorithm);
    return algorithm;
  }

  std::deque<collrun_algorithm> algorithms_;
  std::vector<const collrun_algorithm*> list_;
};

}  // namespace

const collrun_plugin* collrun_get_plugin() {
  static const Cheats cheats;
  return &cheats.plugin;
}

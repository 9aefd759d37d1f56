#include "backends/cuda/gate.hpp"

#include "peer_group/cuda/clock.cuh"

namespace collrun::runner {
namespace {

/// Queueing a sample takes about a millisecond when nothing blocks.
constexpr std::uint64_t longest_wait_nanoseconds = 100'000'000;

__global__ void gate_kernel(volatile Signals* signals, std::uint32_t ticket) {
  for (const std::uint64_t start = gpu_nanoseconds(); signals->gate != ticket && signals->abort_word == 0;) {
    if (gpu_nanoseconds() - start < longest_wait_nanoseconds) continue;
    signals->expired_gate = ticket;
    __threadfence_system();
    return;
  }
}

}  // namespace

void load_gate_kernel() {
  cudaFuncAttributes attributes{};
  cudaFuncGetAttributes(&attributes, gate_kernel);
}

void launch_gate(Signals* signals, std::uint32_t ticket, void* stream) {
  gate_kernel<<<1, 1, 0, static_cast<cudaStream_t>(stream)>>>(signals, ticket);
}

}  // namespace collrun::runner

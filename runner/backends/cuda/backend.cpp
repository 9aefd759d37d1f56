// The GPUs of this process, taken together.
#include <algorithm>
#include <cstdlib>

#include "backends/backend.hpp"
#include "backends/cuda/parts.hpp"
#include "backends/driver_variables.hpp"
#include "peer_group/cuda/handles.hpp"

namespace collrun::runner {
namespace {

std::string cuda_version_text(int version) { return fmt::format("{}.{}", version / 1000, version % 1000 / 10); }

bool connect_gpus(const std::vector<int>& gpus) {
  for (const int from : gpus) {
    const CurrentGpu current(from);
    for (const int to : gpus) {
      if (from == to) continue;
      const cudaError_t status = cudaDeviceEnablePeerAccess(to, 0);
      cudaGetLastError();  // Neither a refusal nor "already enabled" is an error to keep.
      if (status != cudaSuccess && status != cudaErrorPeerAccessAlreadyEnabled) return false;
    }
  }
  return true;
}

/// Empty if some GPU is new enough.
std::string why_all_are_too_old(int count) {
  for (int index = 0; index < count; ++index) {
    if (why_gpu_is_too_old(index).empty()) return {};
  }
  return why_gpu_is_too_old(0);
}

class CudaBackend final : public Backend {
 public:
  using Backend::Backend;

  [[nodiscard]] std::unique_ptr<Device> open(int index, Stream stream) const override {
    return make_cuda_device(index, stream);
  }
  [[nodiscard]] bool connect(const std::vector<int>& indices) const override { return connect_gpus(indices); }
  [[nodiscard]] DeviceMemoryOffer share_memory(Processes& all, const PeerGroupPlan& plan) const override {
    return share_gpu_memory(all, plan);
  }
  [[nodiscard]] GpuState state_of(const DeviceFacts& device) const override { return read_gpu_state(device); }
  [[nodiscard]] std::unique_ptr<BufferChecker> make_checker(Device& device) const override {
    return make_cuda_checker(device);
  }
  [[nodiscard]] std::unique_ptr<FaultInjector> make_fault_injector(Device& device) const override {
    return make_cuda_fault_injector(device);
  }
  [[nodiscard]] std::unique_ptr<KernelDriver> make_kernel_driver(Device& device) const override {
    return make_cuda_kernel_driver(device);
  }

  [[nodiscard]] std::uint64_t calls_per_sample(std::uint64_t bytes, bool in_graph) const override {
    // On a stream they wait behind the gate. So many fit the launch queue, unless each is dozens of launches.
    constexpr std::uint64_t max_gated_calls = 24;
    const std::uint64_t fewest = bytes > std::uint64_t{256} << 20U ? 1 : 2;
    return std::clamp<std::uint64_t>((std::uint64_t{128} << 20U) / bytes, fewest, in_graph ? 100 : max_gated_calls);
  }
};

}  // namespace

std::shared_ptr<const Backend> make_cuda_backend(std::string& why_not) {
  DeviceTraits traits{
      .name = COLLRUN_DEVICE_CUDA,
      .title = "CUDA",
      .timer = "CUDA events",
      // Beyond this, two ranks' streams share a hardware queue, where a kernel can sit behind one that waits for it.
      .max_rank_threads = 32,
      .has_streams = true,
      .has_graphs = true,
      // A port of 64 bytes to the L2 cache, at 3.1 GHz. No kernel inherits an L1 cache.
      .impossible_bytes_per_second = 2e11};
  int driver = 0;
  cudaDriverGetVersion(&driver);
  const cudaError_t status = driver == 0 ? cudaErrorInsufficientDriver : cudaGetDeviceCount(&traits.count);
  if (status != cudaSuccess || traits.count == 0) {
    why_not = driver == 0 ? "there is no NVIDIA driver"
                          : fmt::format("CUDA finds no usable GPU ({})", cudaGetErrorString(status));
    return nullptr;
  }
  why_not = why_all_are_too_old(traits.count);
  if (!why_not.empty()) return nullptr;
  traits.facts = {{"cuda_driver_version", cuda_version_text(driver)},
                  {"cuda_runtime_version", cuda_version_text(CUDART_VERSION)}};
  if (const std::string version = nvidia_driver_version(); !version.empty()) traits.facts["nvidia_driver"] = version;
  for (const char* name : {module_loading_variable, connections_variable}) {
    if (const char* value = std::getenv(name)) traits.facts[name] = value;
  }
  return std::make_shared<CudaBackend>(std::move(traits));
}

}  // namespace collrun::runner

#include <chrono>
#include <span>

#include "backends/cuda/fault_kernels.hpp"
#include "backends/cuda/parts.hpp"
#include "peer_group/cuda/handles.hpp"

namespace collrun::runner {
namespace {

int gpu_attribute(cudaDeviceAttr attribute) {
  int gpu = 0;
  int value = 0;
  check_cuda(cudaGetDevice(&gpu), "reading the current GPU");
  check_cuda(cudaDeviceGetAttribute(&value, attribute, gpu), "reading the GPU's properties");
  return value;
}

class CudaFaultInjector final : public FaultInjector {
 public:
  explicit CudaFaultInjector(Device& device)
      : stream_(static_cast<cudaStream_t>(device.stream())),
        memory_(device.allocate(sizeof(StallMemory), COLLRUN_MEMORY_PLAIN)) {
    load_fault_kernels();
    check_cuda(cudaGetLastError(), "loading the kernels that put a rank out of step");
    device.zero(memory_.get(), sizeof(StallMemory));
    cudaStream_t side = nullptr;
    check_cuda(cudaStreamCreateWithFlags(&side, cudaStreamNonBlocking), "creating a stream");
    side_stream_.reset(side);
  }

  void delay(Microseconds time) override {
    launch_delay(static_cast<std::uint64_t>(std::chrono::nanoseconds(time).count()), stream_);
    check_cuda(cudaGetLastError(), "launching the kernel that delays a rank");
  }

  void invert(std::span<std::byte> first, std::span<std::byte> second) override {
    launch_invert(first, second, stream_);
    check_cuda(cudaGetLastError(), "launching the kernel that overwrites a rank's buffers");
  }

  void start_stalls(std::uint64_t key) override {
    launch_stall(stall_memory(), ++ticket_, key, processor_count_, side_stream_.get());
    check_cuda(cudaGetLastError(), "launching the kernel that slows some SMs");
  }

  void stop_stalls() override {
    check_cuda(cudaMemsetAsync(&stall_memory()->released, ticket_, 1, stream_), "releasing the slowed SMs");
  }

  void evict(std::span<std::byte> managed) override {
    if (managed.empty() || !migrates_pages_) return;
#if CUDART_VERSION >= 13000
    const cudaError_t status =
        cudaMemPrefetchAsync(managed.data(), managed.size(), {.type = cudaMemLocationTypeHost}, 0, stream_);
#else
    const cudaError_t status = cudaMemPrefetchAsync(managed.data(), managed.size(), cudaCpuDeviceId, stream_);
#endif
    check_cuda(status, "moving managed memory to the host");
  }

 private:
  [[nodiscard]] StallMemory* stall_memory() const { return static_cast<StallMemory*>(memory_.get()); }

  cudaStream_t stream_;
  Memory memory_;
  CudaStream side_stream_;
  int processor_count_ = gpu_attribute(cudaDevAttrMultiProcessorCount);
  bool migrates_pages_ = gpu_attribute(cudaDevAttrConcurrentManagedAccess) != 0;
  std::uint8_t ticket_ = 0;
};

}  // namespace

std::unique_ptr<FaultInjector> make_cuda_fault_injector(Device& device) {
  return std::make_unique<CudaFaultInjector>(device);
}

}  // namespace collrun::runner

#include <dlfcn.h>
#include <fmt/core.h>

#include <atomic>
#include <cstring>

#include "backends/cuda/gate.hpp"
#include "backends/cuda/parts.hpp"
#include "base/text.hpp"
#include "ranks/cuda/handles.hpp"

namespace collrun::runner {
namespace {

/// Only the driver's interface has this attribute, and linking to the driver would keep collrun from starting without.
bool gpu_has_multicast(int index) {
  constexpr int multicast_supported = 132;  // CU_DEVICE_ATTRIBUTE_MULTICAST_SUPPORTED
  const Owned<void*, dlclose> driver(dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD));
  if (!driver) return false;
  const auto get_attribute = reinterpret_cast<int (*)(int*, int, int)>(dlsym(driver.get(), "cuDeviceGetAttribute"));
  int supported = 0;
  return get_attribute != nullptr && get_attribute(&supported, multicast_supported, index) == 0 && supported != 0;
}

CudaEvent make_event() {
  cudaEvent_t event = nullptr;
  check_cuda(cudaEventCreate(&event), "creating an event");
  return CudaEvent(event);
}

class CudaDevice final : public Device {
 public:
  explicit CudaDevice(int index) : index_(index) {
    check_cuda(cudaSetDevice(index), fmt::format("opening GPU {}", index));
    cudaStream_t stream = nullptr;
    check_cuda(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "creating a stream");
    stream_.reset(stream);
    start_ = make_event();
    stop_ = make_event();
    void* mapped = nullptr;
    check_cuda(cudaHostAlloc(&mapped, allocation_alignment, cudaHostAllocMapped | cudaHostAllocPortable),
               "allocating mapped memory");
    signals_.reset(new (mapped) Signals);
    load_gate_kernel();
    check_cuda(cudaGetLastError(), "loading the gate");
  }

  [[nodiscard]] DeviceFacts facts() const override {
    cudaDeviceProp properties{};
    check_cuda(cudaGetDeviceProperties(&properties, index_), "reading the GPU's properties");
    std::size_t free_bytes = 0;
    std::size_t total_bytes = 0;
    check_cuda(cudaMemGetInfo(&free_bytes, &total_bytes), "reading the GPU's free memory");
    DeviceFacts facts{.index = index_,
                      .compute_capability = properties.major * 10 + properties.minor,
                      .processor_count = properties.multiProcessorCount,
                      .has_multicast = gpu_has_multicast(index_) ? 1 : 0,
                      .free_bytes = free_bytes,
                      .total_bytes = total_bytes};
    set_text(facts.model, properties.name);
    set_text(facts.pci_id,
             fmt::format("{:04x}:{:02x}:{:02x}", properties.pciDomainID, properties.pciBusID, properties.pciDeviceID));
    std::memcpy(facts.identity.data(), properties.uuid.bytes, facts.identity.size());
    return facts;
  }

  [[nodiscard]] void* stream() const override { return stream_.get(); }
  Signals& signals() override { return *signals_; }

  Memory allocate(std::uint64_t bytes, collrun_memory memory) override {
    void* base = nullptr;
    std::size_t room = bytes + allocation_alignment;
    check_cuda(memory == COLLRUN_MEMORY_MANAGED ? cudaMallocManaged(&base, room) : cudaMalloc(&base, room),
               "allocating " + rounded_size(static_cast<double>(bytes)));
    void* aligned = base;
    std::align(allocation_alignment, bytes, aligned, room);
    return {aligned, [base](void* /*aligned*/) { Release<cudaFree>()(base); }};
  }

  void copy(void* to, const void* from, std::uint64_t bytes) override {
    check_cuda(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToDevice, stream_.get()), "copying memory");
  }

  void drain() override { check_cuda(cudaStreamSynchronize(stream_.get()), "waiting for the rank's work"); }

  void zero(void* memory, std::uint64_t bytes) override {
    check_cuda(cudaMemsetAsync(memory, 0, bytes, stream_.get()), "clearing memory");
    drain();
  }

  void transfer(void* to, const void* from, std::uint64_t bytes) override {
    // A copy to pageable memory may hold a lock of the driver's while it waits, and other ranks need that to launch.
    drain();
    check_cuda(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream_.get()),
               "copying between the host and the GPU");
    drain();
  }

  Graph capture(std::function<void()> queue) override {
    cudaStream_t stream = stream_.get();
    // Thread-local, because the other ranks of this process capture at the same time.
    check_cuda(cudaStreamBeginCapture(stream, cudaStreamCaptureModeThreadLocal), "starting a graph capture");
    queue();
    const auto handles = std::make_shared<std::pair<CudaGraph, CudaGraphExec>>();
    cudaGraph_t graph = nullptr;
    check_cuda(cudaStreamEndCapture(stream, &graph), "capturing a graph");
    handles->first.reset(graph);
    cudaGraphExec_t executable = nullptr;
    check_cuda(cudaGraphInstantiate(&executable, graph, 0), "instantiating a graph");
    handles->second.reset(executable);
    check_cuda(cudaGraphUpload(executable, stream), "uploading a graph");
    check_cuda(cudaStreamSynchronize(stream), "uploading a graph");
    return [handles, stream] { check_cuda(cudaGraphLaunch(handles->second.get(), stream), "replaying a graph"); };
  }

  SampleTime time(const Sample& sample) override {
    const std::uint64_t held = sample.gated_launches;
    SampleTime result;
    if (held > 0) {
      launch_gate(signals_.get(), ++ticket_, stream_.get());
      check_cuda(cudaGetLastError(), "launching the gate");
    } else {
      sample.barrier();
    }
    sample.lead_in();
    check_cuda(cudaEventRecord(start_.get(), stream_.get()), "recording an event");
    for (std::uint64_t done = 1; done <= sample.launches; ++done) {
      sample.launch();
      if (done == sample.launches) check_cuda(cudaEventRecord(stop_.get(), stream_.get()), "recording an event");
      if (done <= held && std::atomic_ref(signals_->expired_gate).load(std::memory_order_relaxed) != ticket_) {
        result.gated_launches = done;
      }
      if (done != held) continue;
      sample.barrier();
      std::atomic_ref(signals_->gate).store(ticket_, std::memory_order_release);
    }
    drain();
    float milliseconds = 0;
    check_cuda(cudaEventElapsedTime(&milliseconds, start_.get(), stop_.get()), "reading the events");
    result.seconds = milliseconds / 1e3;
    return result;
  }

 private:
  int index_;
  CudaStream stream_;
  CudaEvent start_;
  CudaEvent stop_;
  Owned<Signals*, cudaFreeHost> signals_;
  std::uint32_t ticket_ = 0;
};

}  // namespace

std::unique_ptr<Device> make_cuda_device(int index) { return std::make_unique<CudaDevice>(index); }

}  // namespace collrun::runner

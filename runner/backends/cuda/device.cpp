#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <cstring>

#include "backends/cuda/between_kernel.hpp"
#include "backends/cuda/gate.hpp"
#include "backends/cuda/graph_capture.hpp"
#include "backends/cuda/parts.hpp"
#include "base/text.hpp"
#include "peer_group/cuda/driver.hpp"
#include "peer_group/cuda/handles.hpp"

// It is a package of its own in some installations of the toolkit.
#if __has_include(<nvtx3/nvToolsExt.h>)
#include <nvtx3/nvToolsExt.h>
#endif

namespace collrun::runner {
namespace {

CudaEvent make_event() {
  cudaEvent_t event = nullptr;
  check_cuda(cudaEventCreate(&event), "creating an event");
  return CudaEvent(event);
}

double seconds_between_events(const CudaEvent& first, const CudaEvent& second) {
  float milliseconds = 0;
  check_cuda(cudaEventElapsedTime(&milliseconds, first.get(), second.get()), "reading the events");
  return milliseconds / 1e3;
}

/// The whole 16-byte packs that cover some memory.
template <class Byte>
std::span<Byte> covering_packs(std::span<Byte> memory) {
  const std::size_t head = reinterpret_cast<std::uintptr_t>(memory.data()) % 16;
  return {memory.data() - head, memory.empty() ? 0 : (head + memory.size() + 15) / 16 * 16};
}

class EventMarks final : public TimeMarks {
 public:
  EventMarks(cudaStream_t stream, std::size_t count) : stream_(stream), events_(count) {
    std::ranges::generate(events_, make_event);
  }
  void set(std::size_t mark) override {
    check_cuda(cudaEventRecord(events_[mark].get(), stream_), "recording an event");
  }
  [[nodiscard]] double seconds_between(std::size_t first, std::size_t second) const override {
    return seconds_between_events(events_[first], events_[second]);
  }

 private:
  cudaStream_t stream_;
  std::vector<CudaEvent> events_;
};

class CudaDevice final : public Device {
 public:
  CudaDevice(int index, Stream which) : index_(index) {
    if (const std::string reason = why_gpu_is_too_old(index); !reason.empty()) {
      fail(Exit::cuda, "{}. Hide it with CUDA_VISIBLE_DEVICES.", reason);
    }
    check_cuda(cudaSetDevice(index), fmt::format("opening GPU {}", index));
    cudaStream_t stream = nullptr;
    if (which == Stream::own)
      check_cuda(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "creating a stream");
    stream_.reset(stream);
    start_ = make_event();
    stop_ = make_event();
    void* mapped = nullptr;
    check_cuda(cudaHostAlloc(&mapped, allocation_alignment, cudaHostAllocMapped | cudaHostAllocPortable),
               "allocating mapped memory");
    signals_.reset(new (mapped) Signals);
    load_gate_kernel();
    load_between_kernel();
    check_cuda(cudaGetLastError(), "loading the gate");
  }

  [[nodiscard]] DeviceFacts facts() const override { return gpu_facts(index_); }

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

  void compute_between(std::span<const std::byte> result, std::span<std::byte> input) override {
    launch_between(covering_packs(result), covering_packs(input), stream_.get());
    check_cuda(cudaGetLastError(), "launching the kernel between two calls");
  }

  void evict(const std::vector<std::span<std::byte>>& /*buffers*/, std::span<const std::byte> other_memory) override {
    compute_between(other_memory, {});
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
    const auto handles = std::make_shared<std::pair<CudaGraph, CudaGraphExec>>(capture_graph(stream, queue), nullptr);
    cudaGraphExec_t executable = nullptr;
    check_cuda(cudaGraphInstantiate(&executable, handles->first.get(), 0), "instantiating a graph");
    handles->second.reset(executable);
    check_cuda(cudaGraphUpload(executable, stream), "uploading a graph");
    check_cuda(cudaStreamSynchronize(stream), "uploading a graph");
    return [handles, stream] { check_cuda(cudaGraphLaunch(handles->second.get(), stream), "replaying a graph"); };
  }

  std::shared_ptr<void> mark_range([[maybe_unused]] const std::string& name, [[maybe_unused]] bool leads) override {
#ifdef NVTX_VERSION
    const nvtxRangeId_t of_process = leads ? nvtxRangeStartA("timed") : 0;
    nvtxRangePushA(name.c_str());
    return {nullptr, [leads, of_process](void* /*nothing*/) {
              nvtxRangePop();
              if (leads) nvtxRangeEnd(of_process);
            }};
#else
    fail(Exit::usage,
         "--profile needs NVTX, and this build has none. Install the toolkit's cuda-nvtx, and build again.");
#endif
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
    result.seconds = seconds_between_events(start_, stop_);
    return result;
  }

  std::unique_ptr<TimeMarks> make_time_marks(std::size_t count) override {
    return std::make_unique<EventMarks>(stream_.get(), count);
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

std::unique_ptr<Device> make_cuda_device(int index, Stream stream) {
  return std::make_unique<CudaDevice>(index, stream);
}

}  // namespace collrun::runner

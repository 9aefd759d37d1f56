#include "communicator/cuda/guard.hpp"
#include "communicator/rank_device.hpp"
#include "peer_group/cuda/gpu_facts.hpp"
#include "peer_group/cuda/group_memory.hpp"
#include "peer_group/cuda/handles.hpp"
#include "spec/call.hpp"

namespace collrun::runner {
namespace {

/// Unlike CurrentGpu, it gives GPU 0 no context on a thread that had none.
void on_gpu(int index, const std::function<void()>& action) {
  int current = 0;
  check_cuda(cudaGetDevice(&current), "reading the current GPU");
  if (current == index) return action();
  CUcontext earlier = nullptr;
  COLLRUN_DRIVER(cuCtxGetCurrent, &earlier);
  check_cuda(cudaSetDevice(index), "opening the rank's GPU");
  const std::shared_ptr<void> restore(nullptr, [earlier](void* /*none*/) { COLLRUN_DRIVER(cuCtxSetCurrent, earlier); });
  action();
}

class CudaRank final : public RankDevice {
 public:
  explicit CudaRank(int index) : index_(index) {
    check_cuda(cudaSetDevice(index), "opening the rank's GPU");
    facts_ = gpu_facts(index);
    cudaStream_t stream = nullptr;
    check_cuda(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "creating a stream");
    stream_.reset(stream);
    cudaEvent_t event = nullptr;
    check_cuda(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "creating an event");
    event_.reset(event);
    void* memory = nullptr;
    check_cuda(cudaHostAlloc(&memory, allocation_alignment, cudaHostAllocMapped | cudaHostAllocPortable),
               "allocating mapped memory");
    words_.reset(new (memory) StopWords);
    check_cuda(cudaMalloc(&memory, sizeof(std::uint64_t)), "allocating memory");
    guard_word_.reset(static_cast<std::uint64_t*>(memory));
    zero(memory, sizeof(std::uint64_t));
    guard_ = std::make_unique<Guard>(guard_word_.get(), *words_);
  }

  [[nodiscard]] DeviceFacts facts() const override { return facts_; }
  [[nodiscard]] StopWords& words() override { return *words_; }
  void use(const std::function<void()>& action) override { on_gpu(index_, action); }

  bool connect(Processes& processes, bool try_multicast) override {
    rank_ = static_cast<std::size_t>(processes.index());
    GroupMemoryOffer offer = offer_group_memory(processes, {0, {index_}, try_multicast});
    if (!offer.memory) fail(Exit::cuda, "the ranks cannot map each other's GPU memory ({}).", offer.why_not);
    memory_ = std::move(offer.memory);
    return offer.has_multicast;
  }

  MappedBlock allocate(std::uint64_t bytes) override {
    const std::shared_ptr<GroupBuffer> buffer = memory_->allocate(bytes);
    zero(buffer->peers[rank_], bytes);
    return {buffer, buffer->peers, buffer->multicast(0)};
  }

  [[nodiscard]] void* own_stream() const override { return stream_.get(); }

  [[nodiscard]] std::uint64_t capture_of(void* stream) const override {
    cudaStreamCaptureStatus status{};
    unsigned long long number = 0;
    check_cuda(cudaStreamGetCaptureInfo(static_cast<cudaStream_t>(stream), &status, &number), "looking at the stream");
    return status == cudaStreamCaptureStatusNone ? 0 : number + 1;
  }

  void order(void* earlier, void* later) override {
    check_cuda(cudaEventRecord(event_.get(), static_cast<cudaStream_t>(earlier)), "ordering two streams");
    check_cuda(cudaStreamWaitEvent(static_cast<cudaStream_t>(later), event_.get()), "ordering two streams");
  }

  void copy(void* to, const void* from, std::uint64_t bytes, void* stream) override {
    check_cuda(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, static_cast<cudaStream_t>(stream)),
               "copying a buffer");
  }

  void guard(const CallOutputs& outputs, void* stream, bool is_captured) override {
    guard_->launch(outputs, static_cast<cudaStream_t>(stream), is_captured);
  }

  void drain() override { check_cuda(cudaDeviceSynchronize(), "waiting for the GPU"); }

 private:
  void zero(void* memory, std::uint64_t bytes) const {
    check_cuda(cudaMemsetAsync(memory, 0, bytes, stream_.get()), "clearing memory");
    check_cuda(cudaStreamSynchronize(stream_.get()), "clearing memory");
  }

  int index_;
  std::size_t rank_ = 0;
  DeviceFacts facts_;
  CudaStream stream_;
  CudaEvent event_;
  Owned<StopWords*, cudaFreeHost> words_;
  Owned<std::uint64_t*, cudaFree> guard_word_;
  std::unique_ptr<Guard> guard_;
  std::unique_ptr<GroupMemory> memory_;
};

}  // namespace

std::unique_ptr<RankDevice> open_cuda_rank(int index) {
  int count = 0;
  check_cuda(cudaGetDeviceCount(&count), "looking for GPUs");
  if (index < 0 || index >= count) fail(Exit::usage, "there is no GPU {}. This process sees {}.", index, count);
  if (const std::string reason = why_gpu_is_too_old(index); !reason.empty()) fail(Exit::cuda, "{}.", reason);
  std::unique_ptr<RankDevice> device;
  on_gpu(index, [&] { device = std::make_unique<CudaRank>(index); });
  return device;
}

}  // namespace collrun::runner

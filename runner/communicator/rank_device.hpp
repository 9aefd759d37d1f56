// The device of one rank of an application: a GPU, or the CPU, where all work is done by the time that it is queued.
#pragma once

#include "communicator/stop_words.hpp"
#include "peer_group/device_facts.hpp"
#include "peer_group/processes.hpp"

namespace collrun::runner {

/// One rank's view of a symmetric allocation. A rank may drop it alone, since each maps all parts for itself.
struct MappedBlock {
  std::shared_ptr<void> owner;
  std::vector<void*> peers;
  void* multicast = nullptr;
};

class RankDevice {
 public:
  virtual ~RankDevice() = default;

  [[nodiscard]] virtual DeviceFacts facts() const = 0;
  [[nodiscard]] virtual StopWords& words() = 0;
  /// Runs the action with this device current, and leaves the thread as it was.
  virtual void use(const std::function<void()>& action) = 0;

  /// Collective. Returns whether blocks will have a multicast pointer.
  virtual bool connect(Processes& processes, bool try_multicast) = 0;
  /// Collective. This rank's part is zeroed.
  virtual MappedBlock allocate(std::uint64_t bytes) = 0;

  /// For algorithms that must always get one stream.
  [[nodiscard]] virtual void* own_stream() const = 0;
  /// The number of the capture that the stream is in, or 0.
  [[nodiscard]] virtual std::uint64_t capture_of(void* stream) const = 0;
  /// What is queued on `later` from now on follows what is on `earlier`.
  virtual void order(void* earlier, void* later) = 0;
  virtual void copy(void* to, const void* from, std::uint64_t bytes, void* stream) = 0;
  /// Queues what sets all bits of the outputs if `failed` is set by then.
  virtual void guard(const CallOutputs& outputs, void* stream, bool is_captured) = 0;
  /// Waits for all streams.
  virtual void drain() = 0;
};

std::unique_ptr<RankDevice> open_cpu_rank();
/// Throws a Failure if that GPU cannot be used.
std::unique_ptr<RankDevice> open_cuda_rank(int index);

}  // namespace collrun::runner

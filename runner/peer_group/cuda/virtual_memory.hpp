// Steps of the driver's virtual memory management, which the processes of a peer group take together.
//
// After a failure, every later step does nothing but keep the processes in step, so one process's failure hangs nobody.
#pragma once

#include <functional>

#include "peer_group/cuda/driver.hpp"
#include "peer_group/socket_processes.hpp"

namespace collrun::runner {

using MemoryHandle = CUmemGenericAllocationHandle;

/// The processes of a peer group, and how a handle gets from one to another.
struct HandleExchange {
  std::unique_ptr<Processes> processes;
  /// Null where handles are fabric handles, which are plain bytes. Otherwise they are descriptors, and go through this.
  std::unique_ptr<SocketProcesses> sockets;
};

/// Owns whatever its steps make, and frees that in reverse order.
class VirtualMemory {
 public:
  explicit VirtualMemory(HandleExchange& exchange) : exchange_(exchange) {}
  VirtualMemory(const VirtualMemory&) = delete;
  VirtualMemory& operator=(const VirtualMemory&) = delete;
  ~VirtualMemory();

  /// What sizes and addresses must be multiples of, on that GPU.
  std::uint64_t granularity(int gpu);
  /// The same for a multicast object of that many GPUs.
  std::uint64_t multicast_granularity(int gpus, CUmulticastGranularity_flags which);

  /// NCCL accepts such memory as a window.
  MemoryHandle create(int gpu, std::uint64_t bytes);
  MemoryHandle create_multicast(int gpus, std::uint64_t bytes);
  /// Collective. The handle that the process `owner` gives, as this process knows it.
  MemoryHandle share(int owner, MemoryHandle mine);
  /// At a new address, which these GPUs can read and write.
  std::byte* map(MemoryHandle handle, std::uint64_t bytes, std::uint64_t alignment, const std::vector<int>& gpus);

  void add_to_multicast(MemoryHandle multicast, int gpu);
  /// It blocks until all GPUs are added, so `agree` on that first.
  void bind(MemoryHandle multicast, std::uint64_t offset, int gpu, MemoryHandle memory, std::uint64_t bytes);

  /// Collective. Whether all steps so far have worked in every process of the group.
  bool agree();
  [[nodiscard]] const DriverError& error() const { return error_; }
  /// Whether `error` is this process's own.
  [[nodiscard]] bool is_at_fault() const { return is_at_fault_; }

 private:
  /// Runs `call` unless a step has failed, and returns whether it worked.
  bool attempt(const char* name, const std::function<CUresult()>& call);
  [[nodiscard]] CUmemAllocationHandleType handle_type() const;
  [[nodiscard]] CUmemAllocationProp properties_on(int gpu) const;
  [[nodiscard]] CUmulticastObjectProp multicast_properties(int gpus, std::uint64_t bytes) const;
  void own(MemoryHandle handle);

  HandleExchange& exchange_;
  DriverError error_;
  bool is_at_fault_ = false;
  std::vector<std::function<void()>> undo_;
};

}  // namespace collrun::runner

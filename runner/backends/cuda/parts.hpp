// What the CUDA backend is made of.
#pragma once

#include "backends/fault_injector.hpp"
#include "backends/kernel_driver.hpp"
#include "peer_group/cuda/gpu_facts.hpp"
#include "ranks/allocation.hpp"
#include "verify/buffer_checker.hpp"

namespace collrun::runner {

/// Such as "580.65.06". Empty if it cannot be read.
std::string nvidia_driver_version();
GpuState read_gpu_state(const DeviceFacts& device);

DeviceMemoryOffer share_gpu_memory(Processes& all, const PeerGroupPlan& plan);

std::unique_ptr<Device> make_cuda_device(int index, Stream stream);
std::unique_ptr<BufferChecker> make_cuda_checker(Device& device);
std::unique_ptr<FaultInjector> make_cuda_fault_injector(Device& device);
std::unique_ptr<KernelDriver> make_cuda_kernel_driver(Device& device);

/// As KernelDriver::capture.
std::vector<CapturedStep> capture_steps(void* stream, const std::function<void()>& queue);

}  // namespace collrun::runner

// What the CUDA backend is made of.
#pragma once

#include "backends/fault_injector.hpp"
#include "ranks/device.hpp"
#include "verify/buffer_checker.hpp"

namespace collrun::runner {

std::unique_ptr<Device> make_cuda_device(int index);
std::unique_ptr<BufferChecker> make_cuda_checker(Device& device);
std::unique_ptr<FaultInjector> make_cuda_fault_injector(Device& device);

}  // namespace collrun::runner

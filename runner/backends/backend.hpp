// A kind of device, with all that the runner does on it. Each folder here implements one.
#pragma once

#include "backends/fault_injector.hpp"
#include "backends/kernel_driver.hpp"
#include "ranks/device.hpp"
#include "verify/buffer_checker.hpp"

namespace collrun::runner {

class Backend : public DeviceKind {
 public:
  using DeviceKind::DeviceKind;

  // For a rank whose device this backend has opened. They may allocate, so no rank's kernel may be waiting.
  [[nodiscard]] virtual std::unique_ptr<BufferChecker> make_checker(Device& device) const = 0;
  [[nodiscard]] virtual std::unique_ptr<FaultInjector> make_fault_injector(Device& device) const = 0;
  /// Null on the CPU.
  [[nodiscard]] virtual std::unique_ptr<KernelDriver> make_kernel_driver(Device& /*device*/) const { return nullptr; }
};

std::shared_ptr<const Backend> make_cpu_backend();

/// Starts CUDA. Null if there is no GPU to use, and then `why_not` says why.
std::shared_ptr<const Backend> make_cuda_backend(std::string& why_not);

}  // namespace collrun::runner

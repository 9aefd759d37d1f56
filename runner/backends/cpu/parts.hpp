// What the CPU's backend is made of.
#pragma once

#include <memory>

#include "backends/fault_injector.hpp"
#include "verify/buffer_checker.hpp"

namespace collrun::runner {

std::unique_ptr<BufferChecker> make_cpu_checker();
std::unique_ptr<FaultInjector> make_cpu_fault_injector();

/// What the host has available, or less if this process's cgroup or one of its ancestors has less left. Page cache
/// counts as free. The processes of a job on one host divide this.
std::uint64_t available_host_bytes();

/// What `ulimit -v` and `ulimit -d` leave to this process alone.
std::uint64_t mappable_bytes();

}  // namespace collrun::runner

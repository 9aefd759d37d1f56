// The PTX of an algorithm's kernels: what the algorithm offers, or what cuobjdump takes out of a file. Each text is
// read once in a process, and any thread may ask for it.
#pragma once

#include <tuple>

#include "backends/kernel_driver.hpp"
#include "base/fields.hpp"
#include "host/algorithm.hpp"
#include "memory_order/ptx/reader.hpp"

namespace collrun::runner {

/// Which code a kernel is, in a form that holds in any process. The name is empty for a step that is no kernel.
struct KernelSource {
  std::string name;
  int ptx_target = 0;
  std::string offered_ptx;  ///< Empty for a kernel in a file.

  bool operator<(const KernelSource& other) const {
    return std::tie(name, ptx_target, offered_ptx) < std::tie(other.name, other.ptx_target, other.offered_ptx);
  }
};
COLLRUN_FIELDS(KernelSource, name, ptx_target, offered_ptx)

KernelSource source_of(const Algorithm& algorithm, const CapturedKernel& kernel);

/// Throws NoTwin, with the cure, unless there may be some PTX. `target` is a compute capability, for the advice.
void require_ptx(const Algorithm& algorithm, int target);

/// The module that the kernel was compiled from. Throws NoTwin if that is not to be had.
const memory_order::Module& module_with(const Algorithm& algorithm, const KernelSource& kernel);

/// Without its parameters' types, and cut to a line's length.
std::string readable_kernel_name(const std::string& kernel);

}  // namespace collrun::runner

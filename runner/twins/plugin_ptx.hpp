// The PTX in a plugin's file, which cuobjdump takes out. It is read once in a process, and any thread may ask for it.
#pragma once

#include "memory_order/ptx/reader.hpp"

namespace collrun::runner {

/// Throws NoTwin, with the cure, unless the file has some PTX. `target` is a compute capability, for the advice.
void require_ptx(const std::string& path, int target);

/// The module that the kernel was compiled from for that target. Throws NoTwin if the file lacks it.
const memory_order::Module& module_with(const std::string& path, const std::string& kernel, int target);

/// Without its parameters' types, and cut to a line's length.
std::string readable_kernel_name(const std::string& kernel);

}  // namespace collrun::runner

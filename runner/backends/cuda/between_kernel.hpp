// The kernel that stands for an application's work between two calls.
#pragma once

#include <cstddef>
#include <span>

namespace collrun::runner {

void load_between_kernel();

/// As Device::compute_between, on whole aligned packs.
void launch_between(std::span<const std::byte> result, std::span<std::byte> input, void* stream);

}  // namespace collrun::runner

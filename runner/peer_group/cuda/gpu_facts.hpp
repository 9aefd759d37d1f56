#pragma once

#include "peer_group/device_facts.hpp"

namespace collrun::runner {

/// Empty if collrun's kernels can run on that GPU.
std::string why_gpu_is_too_old(int index);

/// That GPU must be the current one.
DeviceFacts gpu_facts(int index);

}  // namespace collrun::runner

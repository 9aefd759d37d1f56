// For a build without CUDA.
#include "communicator/rank_device.hpp"

namespace collrun::runner {

std::unique_ptr<RankDevice> open_cuda_rank(int /*index*/) {
  fail(Exit::usage, "this collrun was built without CUDA. Use the CPU, or build it where nvcc is found.");
}

}  // namespace collrun::runner

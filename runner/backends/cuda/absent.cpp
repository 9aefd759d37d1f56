// What a build without CUDA answers.
#include "backends/backend.hpp"

namespace collrun::runner {

std::shared_ptr<const Backend> make_cuda_backend(std::string& why_not) {
  why_not = "this collrun was built without CUDA";
  return nullptr;
}

}  // namespace collrun::runner

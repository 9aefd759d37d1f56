// Loads and launches the plain kernels. Each function throws a collrun::Error.
#pragma once

#include <collrun/error.hpp>

namespace collrun::faulty {

constexpr int gpu_threads = 256;

inline void check(cudaError_t status) {
  if (status != cudaSuccess) throw Error(COLLRUN_ERROR_DEVICE, cudaGetErrorString(status));
}

template <class Argument>
void load(void (*kernel)(Argument)) {
  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, kernel));
}

template <class Argument>
void launch(void (*kernel)(Argument), const Argument& argument, unsigned blocks, void* stream, bool as_dependent) {
  cudaLaunchAttribute dependent{};
  dependent.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  dependent.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t config{dim3(blocks), dim3(gpu_threads),     0, static_cast<cudaStream_t>(stream),
                                  &dependent,   as_dependent ? 1U : 0U};
  check(cudaLaunchKernelEx(&config, kernel, argument));
}

}  // namespace collrun::faulty

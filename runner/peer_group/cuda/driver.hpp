// The CUDA driver's own calls. Linking to the driver would keep collrun from starting where there is none.
#pragma once

#include <cuda.h>
#include <dlfcn.h>

#include <array>
#include <cstdint>
#include <optional>
#include <string>

#include "base/failure.hpp"

namespace collrun::runner {

template <class Function, class... Arguments>
CUresult call_driver(const char* name, Arguments... arguments) {
  static void* const driver = dlopen("libcuda.so.1", RTLD_LAZY);
  void* const function = driver != nullptr ? dlsym(driver, name) : nullptr;
  return function != nullptr ? reinterpret_cast<Function*>(function)(arguments...) : CUDA_ERROR_NOT_SUPPORTED;
}

// cuda.h renames some functions by macros, which the outer of these two expands.
#define COLLRUN_DRIVER_SYMBOL(name, ...) ::collrun::runner::call_driver<decltype(name)>(#name, __VA_ARGS__)
#define COLLRUN_DRIVER(name, ...) COLLRUN_DRIVER_SYMBOL(name, __VA_ARGS__)

/// Attributes that say yes or no. The headers of CUDA 12.2 lack some.
enum class GpuFeature : std::uint8_t {
  rdma_with_virtual_memory = 110,
  fabric_handles = 128,
  multicast = 132,
  mps_client = 133
};

/// Nothing if the driver is too old to know.
inline std::optional<bool> gpu_has(int gpu, GpuFeature feature) {
  int value = 0;
  const CUresult result = COLLRUN_DRIVER(cuDeviceGetAttribute, &value, static_cast<CUdevice_attribute>(feature), gpu);
  return result == CUDA_SUCCESS ? std::optional(value != 0) : std::nullopt;
}

/// The first call that failed. Plain data, so that processes can exchange it.
struct DriverError {
  CUresult code = CUDA_SUCCESS;
  std::array<char, 44> call{};

  explicit operator bool() const { return code != CUDA_SUCCESS; }

  /// "cuMemCreate gave CUDA_ERROR_OUT_OF_MEMORY".
  [[nodiscard]] std::string text() const {
    const char* name = nullptr;
    const bool is_known = COLLRUN_DRIVER(cuGetErrorName, code, &name) == CUDA_SUCCESS;
    return fmt::format("{} gave {}", call.data(), is_known ? name : fmt::format("error {}", static_cast<int>(code)));
  }
};

/// `doing` completes "CUDA failed while ...".
inline void check_driver(CUresult result, std::string_view doing) {
  if (result == CUDA_SUCCESS) return;
  fail(Exit::cuda, "CUDA failed while {}: {}.", doing, DriverError{result, {"the driver"}}.text());
}

inline int attribute_of(CUfunction function, CUfunction_attribute attribute) {
  int value = 0;
  check_driver(COLLRUN_DRIVER(cuFuncGetAttribute, &value, attribute, function), "reading a kernel's attributes");
  return value;
}

}  // namespace collrun::runner

// Calling NCCL from a plugin: the host's communicator, errors as exceptions, and groups that always close.
#pragma once

#include <collrun/extensions/nccl.h>
#include <collrun/plugin.hpp>

#include <dlfcn.h>
#include <nccl.h>

#include <string>

namespace collrun::support {

inline void check_nccl(ncclResult_t result, const char* call) {
  if (result == ncclSuccess) return;
  std::string cause = std::string(call) + " failed: " + ncclGetErrorString(result);
  if (const std::string detail = ncclGetLastError(nullptr); !detail.empty()) cause += ". NCCL says: " + detail;
  throw Error(result == ncclUnhandledCudaError ? COLLRUN_ERROR_DEVICE : COLLRUN_ERROR_COMMUNICATION, cause);
}

/// A function that NCCL gained after 2.19, or null if the loaded library lacks it. A direct call would keep the whole
/// plugin from loading there.
template <class Function>
Function* later_nccl_function(const char* name) {
  return reinterpret_cast<Function*>(dlsym(RTLD_DEFAULT, name));
}

/// The host owns it. Once the abort word is set, peers may never come, so make no more calls on it.
inline ncclComm_t nccl_communicator(const Host& host) {
  return static_cast<ncclComm_t>(host.extension<collrun_nccl>(COLLRUN_EXTENSION_NCCL).communicator);
}

/// Of the library that is loaded, as NCCL_VERSION encodes it. Asking starts neither NCCL nor CUDA.
inline int loaded_nccl_version() {
  int version = 0;
  check_nccl(ncclGetVersion(&version), "ncclGetVersion");
  return version;
}

inline std::string nccl_version_text(int version) {
  return std::to_string(version / 10000) + "." + std::to_string(version / 100 % 100) + "." +
         std::to_string(version % 100);
}

/// A group left open would swallow this thread's later NCCL calls, so it is closed even if `calls` throws.
template <class Calls>
void in_nccl_group(const Calls& calls) {
  check_nccl(ncclGroupStart(), "ncclGroupStart");
  try {
    calls();
  } catch (...) {
    ncclGroupEnd();
    throw;
  }
  check_nccl(ncclGroupEnd(), "ncclGroupEnd");
}

/// NCCL returns no window where it has no symmetric memory, and reports success.
inline void require_nccl_windows(const Setup& setup) {
  const auto& windows = setup.host.extension<collrun_nccl_windows>(COLLRUN_EXTENSION_NCCL_WINDOWS);
  for (const collrun_allocation* allocation : setup.allocations) {
    if (allocation->memory == COLLRUN_MEMORY_SYMMETRIC && windows.window_of(allocation) == nullptr) {
      throw Error(COLLRUN_DECLINED,
                  "NCCL gives these ranks no windows. It needs peer access between the GPUs of a host, and GIN between "
                  "hosts; NCCL_DEBUG=INFO says what is missing");
    }
  }
}

}  // namespace collrun::support

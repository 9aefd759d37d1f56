#include "ranks/nccl/library.hpp"

#include <dlfcn.h>

#include "base/failure.hpp"
#include "base/text.hpp"
#include "ranks/nccl.hpp"

namespace collrun::runner {

const std::string& why_nccl_cannot_load() {
  // By its soname, so that the runner and the plugins share one copy, and globally, so that LD_PRELOAD can stand in.
  static const std::string cause =
      dlopen("libnccl.so.2", RTLD_LAZY | RTLD_GLOBAL) != nullptr ? "" : printable(dlerror());
  return cause;
}

void* find_in_nccl(const char* name) {
  if (!why_nccl_cannot_load().empty()) fail(Exit::communication, "cannot load NCCL: {}.", why_nccl_cannot_load());
  void* const function = dlsym(RTLD_DEFAULT, name);
  if (function == nullptr) {
    fail(Exit::communication, "this libnccl.so.2 has no {}. collrun was built with NCCL {}, and needs {} or later.",
         name, nccl_version_text(NCCL_VERSION_CODE), nccl_version_text(oldest_nccl));
  }
  return function;
}

std::string nccl_error_text(ncclResult_t status) {
  const std::string detail = printable(COLLRUN_NCCL(ncclGetLastError)(nullptr));
  return COLLRUN_NCCL(ncclGetErrorString)(status) + (detail.empty() ? "" : "; " + detail);
}

void check_nccl(ncclResult_t status, std::string_view doing) {
  if (status != ncclSuccess) fail(Exit::communication, "NCCL failed while {}: {}.", doing, nccl_error_text(status));
}

int nccl_header_version() { return NCCL_VERSION_CODE; }

int nccl_library_version() {
  int version = 0;
  if (why_nccl_cannot_load().empty()) COLLRUN_NCCL(ncclGetVersion)(&version);
  return version;
}

}  // namespace collrun::runner

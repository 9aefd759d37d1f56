#include "ranks/nccl/library.hpp"

#include <dlfcn.h>

#include "base/failure.hpp"
#include "base/text.hpp"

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
    fail(Exit::communication, "this libnccl.so.2 has no {}. Use the NCCL that collrun was built with.", name);
  }
  return function;
}

}  // namespace collrun::runner

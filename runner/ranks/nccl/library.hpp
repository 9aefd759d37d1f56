// NCCL's shared library, which is loaded at its first use, so that collrun also starts on machines without it.
#pragma once

#include <nccl.h>

#include <string>
#include <string_view>

namespace collrun::runner {

/// Empty if the library is there, and otherwise the loader's words.
const std::string& why_nccl_cannot_load();

/// Throws a Failure if the library, or this function of it, is missing.
void* find_in_nccl(const char* name);

template <class Function>
Function& nccl_function(const char* name) {
  return *reinterpret_cast<Function*>(find_in_nccl(name));
}

/// With NCCL's own words on its last error.
std::string nccl_error_text(ncclResult_t status);

/// `doing` completes "NCCL failed while ...".
void check_nccl(ncclResult_t status, std::string_view doing);

}  // namespace collrun::runner

/// Write COLLRUN_NCCL(ncclGroupStart)() for ncclGroupStart(). A direct call fails to link.
#define COLLRUN_NCCL(name) ::collrun::runner::nccl_function<decltype(name)>(#name)

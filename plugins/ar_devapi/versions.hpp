// Which NCCL libraries can run kernels that were compiled with which headers.
#pragma once

#include <string>

#include "support/nccl_calls.hpp"

namespace collrun::ar_devapi {

/// The layouts of ncclDevComm and of a window are compiled into the kernels. From 2.29, later libraries provide the
/// layout that the headers had. In 2.28 it changes even between patch releases. Empty if the two go together.
inline std::string why_not_this_nccl(int headers, int loaded) {
  const bool serves_later_libraries = headers >= NCCL_VERSION(2, 29, 0);
  if (loaded == headers || (serves_later_libraries && loaded > headers)) return {};
  return "it was built for the device API of NCCL " + support::nccl_version_text(headers) +
         (serves_later_libraries ? " or later" : "") + ", and NCCL " + support::nccl_version_text(loaded) +
         " is loaded. " +
         (loaded < NCCL_VERSION(2, 28, 0) ? "That one has no device API" : "Rebuild it with NCCL_ROOT set to that one");
}

}  // namespace collrun::ar_devapi

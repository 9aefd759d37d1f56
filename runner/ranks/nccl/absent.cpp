// What a build without NCCL answers.
#include "ranks/nccl.hpp"

namespace collrun::runner {

NcclStart start_nccl(const Topology& /*topology*/, int /*first_rank*/, int /*starters*/, Processes& /*processes*/) {
  return {.why_not = "this collrun was built without NCCL. Install NCCL 2.19 or later and build again"};
}

int nccl_header_version() { return 0; }
int nccl_library_version() { return 0; }

}  // namespace collrun::runner

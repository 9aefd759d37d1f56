// An exchange between nodes, as one group of NCCL sends and receives on the call's stream.
#pragma once

#include <collrun/plugin.hpp>

#include <nccl.h>

#include <cstddef>

#include "ar_hier/routes.hpp"
#include "support/nccl_calls.hpp"

namespace collrun::ar_hier {

/// NCCL's waits do not poll the abort word, so on a timeout they end with the process.
class NcclNetwork {
 public:
  NcclNetwork(const Setup& setup, const Nodes& /*nodes*/) : communicator_(support::nccl_communicator(setup.host)) {}

  void exchange(const Exchange& exchange, const std::byte* from, std::byte* to, void* stream) {
    auto* queue = static_cast<cudaStream_t>(stream);
    support::in_nccl_group([&] {
      for (const Message& message : exchange.sends) {
        support::check_nccl(
            ncclSend(from + message.offset, message.bytes, ncclInt8, message.rank, communicator_, queue), "ncclSend");
      }
      for (const Message& message : exchange.receives) {
        support::check_nccl(ncclRecv(to + message.offset, message.bytes, ncclInt8, message.rank, communicator_, queue),
                            "ncclRecv");
      }
    });
  }

  /// NCCL's own threads keep messages moving while our kernels wait.
  void wait_for_node() {}

 private:
  ncclComm_t communicator_;
};

}  // namespace collrun::ar_hier

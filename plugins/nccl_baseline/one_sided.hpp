// Collectives through NCCL's one-sided host calls, which came in 2.29. This is nccl-tests' -H.
//
// Protocol: a rank signals each of its senders that it has entered the call, and waits for that signal from each of its
//   receivers. It then puts its blocks, each with a signal, and waits for those of its senders.
// Safe: no block lands before its receiver has entered. A pair's signals use one context, which keeps them in order.
#pragma once

#include <collrun/plugin.hpp>

#include <cstdint>
#include <string>
#include <vector>

#include "nccl_baseline/blocks.hpp"
#include "support/nccl_calls.hpp"

namespace collrun::nccl_baseline {

/// `version` is that of the library, as NCCL_VERSION encodes it.
inline Support supports_one_sided(BlockRule rule, std::int64_t contexts, int version) {
  if (rule == nullptr) {
    return Support::no("one-sided calls serve allgather, alltoall, broadcast, gather, scatter and sendrecv only");
  }
  const int needed = contexts > 1 ? NCCL_VERSION(2, 31, 0) : NCCL_VERSION(2, 29, 0);
  if (version >= needed) return Support::yes("one-sided");
  return Support::no(std::string("one-sided calls ") + (contexts > 1 ? "on several contexts " : "") + "take NCCL " +
                     support::nccl_version_text(needed) + ", and " + support::nccl_version_text(version) +
                     " is loaded");
}

class OneSided {
 public:
  OneSided(const Setup& setup, BlockRule rule, int contexts)
      : windows_(&setup.host.extension<collrun_nccl_windows>(COLLRUN_EXTENSION_NCCL_WINDOWS)),
        rule_(rule),
        contexts_(contexts) {}

  void enqueue(const collrun_call& call, const Rank& rank) {
    if (bytes_of(call) == 0) return;
    senders_.clear();
    receivers_.clear();
    for (int peer = 0; peer < rank.count; ++peer) {
      const Wait one{1, peer, 0, (rank.index + peer) % contexts_};
      if (rule_({peer, rank.index, call.shape->root, rank.count})) senders_.push_back(one);
      if (rule_({rank.index, peer, call.shape->root, rank.count})) receivers_.push_back(one);
    }
    support::in_nccl_group([&] {
      for (const Wait& sender : senders_) {
        support::check_nccl(signal_(sender.peer, 0, sender.context, 0, rank.communicator, stream_of(call)),
                            "ncclSignal");
      }
    });
    wait_for(receivers_, call, rank);
    support::in_nccl_group([&] {
      for (const Wait& receiver : receivers_) put_to(receiver, call, rank);
    });
    wait_for(senders_, call, rank);
  }

 private:
  /// ncclWaitSignalDesc_t, which older headers lack.
  struct Wait {
    int signals;
    int peer;
    int signal_index;
    int context;
  };
  using Put = ncclResult_t(const void* source, std::size_t count, ncclDataType_t, int peer, void* window,
                           std::size_t offset, int signal_index, int context, unsigned flags, ncclComm_t, cudaStream_t);
  using Signal = ncclResult_t(int peer, int signal_index, int context, unsigned flags, ncclComm_t, cudaStream_t);
  using WaitForAll = ncclResult_t(int count, Wait*, ncclComm_t, cudaStream_t);

  void put_to(const Wait& receiver, const collrun_call& call, const Rank& rank) const {
    const Block block = rule_({rank.index, receiver.peer, call.shape->root, rank.count}).value();
    // Only an in-place scatter puts the receive buffer at an offset that depends on the rank.
    const std::uint64_t offset = call.shape->in_place != 0 && rule_ == scatter_block
                                     ? call.send->offset + static_cast<std::uint64_t>(receiver.peer) * bytes_of(call)
                                     : call.receive->offset + static_cast<std::uint64_t>(block.to) * bytes_of(call);
    support::check_nccl(put_(block_at(*call.send, block.from, call), bytes_of(call), ncclInt8, receiver.peer,
                             windows_->window_of(call.receive->allocation), offset, 0, receiver.context, 0,
                             rank.communicator, stream_of(call)),
                        "ncclPutSignal");
  }

  void wait_for(std::vector<Wait>& peers, const collrun_call& call, const Rank& rank) const {
    if (peers.empty()) return;
    support::check_nccl(wait_(static_cast<int>(peers.size()), peers.data(), rank.communicator, stream_of(call)),
                        "ncclWaitSignal");
  }

  Put* put_ = support::later_nccl_function<Put>("ncclPutSignal");
  Signal* signal_ = support::later_nccl_function<Signal>("ncclSignal");
  WaitForAll* wait_ = support::later_nccl_function<WaitForAll>("ncclWaitSignal");
  const collrun_nccl_windows* windows_;
  BlockRule rule_;
  int contexts_;
  std::vector<Wait> senders_;
  std::vector<Wait> receivers_;
};

}  // namespace collrun::nccl_baseline

// Each collective as the NCCL calls that an application would make. Those that only move data move bytes, as NCCL does
// inside, and so serve every type.
#pragma once

#include <collrun/plugin.h>

#include <nccl.h>

#include <array>
#include <cstddef>
#include <cstdint>

#include "collrun/support/cuda_calls.hpp"
#include "nccl_baseline/blocks.hpp"
#include "nccl_baseline/reduction.hpp"
#include "support/nccl_calls.hpp"

namespace collrun::nccl_baseline {

inline void allreduce(const collrun_call& call, const Rank& rank) {
  const Reduction reduction(call, rank.communicator);
  support::check_nccl(ncclAllReduce(call.send->local, call.receive->local, call.shape->count, reduction.type(),
                                    reduction.op(), rank.communicator, stream_of(call)),
                      "ncclAllReduce");
}

inline void reduce(const collrun_call& call, const Rank& rank) {
  const Reduction reduction(call, rank.communicator);
  support::check_nccl(ncclReduce(call.send->local, call.receive->local, call.shape->count, reduction.type(),
                                 reduction.op(), call.shape->root, rank.communicator, stream_of(call)),
                      "ncclReduce");
}

inline void reducescatter(const collrun_call& call, const Rank& rank) {
  const Reduction reduction(call, rank.communicator);
  support::check_nccl(ncclReduceScatter(call.send->local, call.receive->local, call.shape->count, reduction.type(),
                                        reduction.op(), rank.communicator, stream_of(call)),
                      "ncclReduceScatter");
}

inline void allgather(const collrun_call& call, const Rank& rank) {
  support::check_nccl(ncclAllGather(call.send->local, call.receive->local, bytes_of(call), ncclInt8, rank.communicator,
                                    stream_of(call)),
                      "ncclAllGather");
}

inline void broadcast(const collrun_call& call, const Rank& rank) {
  support::check_nccl(ncclBroadcast(call.send->local, call.receive->local, bytes_of(call), ncclInt8, call.shape->root,
                                    rank.communicator, stream_of(call)),
                      "ncclBroadcast");
}

/// Both ends know when a message is empty, so neither posts it.
inline void send_to(int peer, std::uint64_t first, std::uint64_t count, const collrun_call& call, const Rank& rank) {
  if (count == 0) return;
  const std::uint64_t width = call.shape->element_bytes;
  support::check_nccl(ncclSend(static_cast<const std::byte*>(call.send->local) + first * width, count * width, ncclInt8,
                               peer, rank.communicator, stream_of(call)),
                      "ncclSend");
}

inline void receive_from(int peer, std::uint64_t first, std::uint64_t count, const collrun_call& call,
                         const Rank& rank) {
  if (count == 0) return;
  const std::uint64_t width = call.shape->element_bytes;
  support::check_nccl(ncclRecv(static_cast<std::byte*>(call.receive->local) + first * width, count * width, ncclInt8,
                               peer, rank.communicator, stream_of(call)),
                      "ncclRecv");
}

inline void alltoallv(const collrun_call& call, const Rank& rank) {
  support::in_nccl_group([&] {
    for (int peer = 0; peer < rank.count; ++peer) {
      send_to(peer, call.send_displacements[peer], call.send_counts[peer], call, rank);
      receive_from(peer, call.receive_displacements[peer], call.receive_counts[peer], call, rank);
    }
  });
}

inline void send_and_receive_blocks(BlockRule rule, const collrun_call& call, const Rank& rank) {
  const std::uint64_t count = call.shape->count;
  support::in_nccl_group([&] {
    for (int peer = 0; peer < rank.count; ++peer) {
      if (const auto block = rule({rank.index, peer, call.shape->root, rank.count})) {
        send_to(peer, static_cast<std::uint64_t>(block->from) * count, count, call, rank);
      }
      if (const auto block = rule({peer, rank.index, call.shape->root, rank.count})) {
        receive_from(peer, static_cast<std::uint64_t>(block->to) * count, count, call, rank);
      }
    }
  });
}

inline void sendrecv(const collrun_call& call, const Rank& rank) {
  support::in_nccl_group([&] {
    send_to((rank.index + 1) % rank.count, 0, call.shape->count, call, rank);
    receive_from((rank.index + rank.count - 1) % rank.count, 0, call.shape->count, call, rank);
  });
}

// NCCL has calls for the next three from 2.28.

inline void alltoall(const collrun_call& call, const Rank& rank) {
  using Call = ncclResult_t(const void*, void*, std::size_t, ncclDataType_t, ncclComm_t, cudaStream_t);
  static Call* const native = support::later_nccl_function<Call>("ncclAlltoAll");
  if (native == nullptr) return send_and_receive_blocks(alltoall_block, call, rank);
  support::check_nccl(
      native(call.send->local, call.receive->local, bytes_of(call), ncclInt8, rank.communicator, stream_of(call)),
      "ncclAlltoAll");
}

template <BlockRule rule>
void gather_or_scatter(const char* name, const collrun_call& call, const Rank& rank) {
  using Call = decltype(ncclBroadcast);
  static Call* const native = support::later_nccl_function<Call>(name);
  if (native == nullptr) return send_and_receive_blocks(rule, call, rank);
  support::check_nccl(native(call.send->local, call.receive->local, bytes_of(call), ncclInt8, call.shape->root,
                             rank.communicator, stream_of(call)),
                      name);
}

inline void gather(const collrun_call& call, const Rank& rank) {
  gather_or_scatter<gather_block>("ncclGather", call, rank);
}

inline void scatter(const collrun_call& call, const Rank& rank) {
  gather_or_scatter<scatter_block>("ncclScatter", call, rank);
}

/// In each round, a rank swaps all the blocks that it has so far with the rank whose number differs in one bit.
inline void hypercube(const collrun_call& call, const Rank& rank) {
  if (bytes_of(call) == 0) return;
  if (call.shape->in_place == 0) {
    support::check_cuda(cudaMemcpyAsync(block_at(*call.receive, rank.index, call), call.send->local, bytes_of(call),
                                        cudaMemcpyDeviceToDevice, stream_of(call)),
                        "copying a rank's own block");
  }
  for (int held = 1; held < rank.count; held *= 2) {
    const int partner = rank.index ^ held;
    const std::size_t bytes = static_cast<std::size_t>(held) * bytes_of(call);
    support::in_nccl_group([&] {
      support::check_nccl(ncclSend(block_at(*call.receive, rank.index / held * held, call), bytes, ncclInt8, partner,
                                   rank.communicator, stream_of(call)),
                          "ncclSend");
      support::check_nccl(ncclRecv(block_at(*call.receive, partner / held * held, call), bytes, ncclInt8, partner,
                                   rank.communicator, stream_of(call)),
                          "ncclRecv");
    });
  }
}

struct Collective {
  const char* name;
  void (*enqueue)(const collrun_call&, const Rank&);
  BlockRule blocks = nullptr;  ///< For one-sided calls.
  bool reduces = false;
  std::uint64_t promises = 0;  ///< Beyond those that all share.
};

// NCCL's choice of algorithm, and with it the order of a fold, changes with the size, and the order inside a switch is
// not specified. Its default kernels round at every step. So equal bits on all ranks are all that can be promised.
inline constexpr std::array<Collective, 11> collectives{{
    {COLLRUN_ALLREDUCE, allreduce, nullptr, true, COLLRUN_PROMISES_SAME_BITS_ON_ALL_RANKS},
    {COLLRUN_REDUCE, reduce, nullptr, true},
    {COLLRUN_REDUCESCATTER, reducescatter, nullptr, true},
    {COLLRUN_ALLTOALLV, alltoallv},
    {COLLRUN_ALLGATHER, allgather, allgather_block},
    {COLLRUN_BROADCAST, broadcast, broadcast_block},
    {COLLRUN_ALLTOALL, alltoall, alltoall_block},
    {COLLRUN_SENDRECV, sendrecv, sendrecv_block},
    {COLLRUN_GATHER, gather, gather_block},
    {COLLRUN_SCATTER, scatter, scatter_block},
    {COLLRUN_HYPERCUBE, hypercube},
}};

}  // namespace collrun::nccl_baseline

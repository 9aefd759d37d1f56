// Reduce for large sizes: the two-shot of allreduce/two_shot.hpp, with the root as its only receiver.
// TwoShot serves peer pointers as it is. This file adds the slicing, and the kernel for multicast.
#pragma once

#include "collrun/kernels/allreduce/multimem.hpp"
#include "collrun/kernels/allreduce/two_shot.hpp"

namespace collrun::kernels {

/// How much the root folds itself.
enum class RootFolds : std::uint8_t {
  nothing,    ///< The root receives the message once.
  a_slice,    ///< Through peer pointers, it also receives that slice's operands: nearly twice the message.
  everything  ///< It receives n - 1 times the message, but nobody stores to a peer, which saves the exit's fence.
};

/// The elements that `rank` folds.
constexpr Span reduce_slice(std::uint64_t count, std::uint64_t element_bytes, int rank, int ranks, int root,
                            RootFolds root_folds) {
  if (root_folds == RootFolds::a_slice || ranks == 1) return allreduce_slice(count, element_bytes, rank, ranks);
  if (root_folds == RootFolds::everything) return {0, rank == root ? count : 0};
  if (rank == root) return {};
  return allreduce_slice(count, element_bytes, rank < root ? rank : rank - 1, ranks - 1);
}

inline namespace COLLRUN_TARGET {

template <MulticastOperator Op, class Multicast>
struct MultimemReduce {
  using Args = SlicedArgs;
  static constexpr bool awaits_previous = true;

  static COLLRUN_DEVICE bool run(const Group auto& group, const Args& args) {
    auto barrier = block_barrier(group, args.peers);
    const auto send = Multicast::view({args.send.of, args.peers.ranks}, args.send_multicast);
    return multimem_two_shot<MultimemVectorLoop, Op>(group, barrier, send, Unicast{{args.receive.of[args.root]}},
                                                     args.slice, args.root != args.peers.rank);
  }
};

}  // namespace COLLRUN_TARGET
}  // namespace collrun::kernels

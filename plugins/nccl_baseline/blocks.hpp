// Collectives that only move blocks of `count` elements, as the blocks that each pair of ranks exchanges.
#pragma once

#include <collrun/plugin.h>

#include <nccl.h>

#include <cstddef>
#include <optional>

namespace collrun::nccl_baseline {

struct Rank {
  ncclComm_t communicator;
  int index;
  int count;
};

inline cudaStream_t stream_of(const collrun_call& call) { return static_cast<cudaStream_t>(call.stream); }
inline std::size_t bytes_of(const collrun_call& call) { return call.shape->count * call.shape->element_bytes; }

inline std::byte* block_at(const collrun_buffer& buffer, int index, const collrun_call& call) {
  return static_cast<std::byte*>(buffer.local) + static_cast<std::size_t>(index) * bytes_of(call);
}

struct Pair {
  int sender;
  int receiver;
  int root;
  int ranks;
};

/// The index of a block in the sender's send buffer, and in the receiver's receive buffer.
struct Block {
  int from;
  int to;
};

/// Nothing if the sender has no block for the receiver.
using BlockRule = std::optional<Block> (*)(const Pair&);

constexpr std::optional<Block> block_if(bool is_sent, int from, int to) {
  return is_sent ? std::optional(Block{from, to}) : std::nullopt;
}

constexpr std::optional<Block> allgather_block(const Pair& pair) { return Block{0, pair.sender}; }
constexpr std::optional<Block> alltoall_block(const Pair& pair) { return Block{pair.receiver, pair.sender}; }
constexpr std::optional<Block> broadcast_block(const Pair& pair) { return block_if(pair.sender == pair.root, 0, 0); }
constexpr std::optional<Block> gather_block(const Pair& pair) {
  return block_if(pair.receiver == pair.root, 0, pair.sender);
}
constexpr std::optional<Block> scatter_block(const Pair& pair) {
  return block_if(pair.sender == pair.root, pair.receiver, 0);
}
constexpr std::optional<Block> sendrecv_block(const Pair& pair) {
  return block_if(pair.receiver == (pair.sender + 1) % pair.ranks, 0, 0);
}

}  // namespace collrun::nccl_baseline

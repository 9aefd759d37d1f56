// Symmetric memory for ranks that are threads: guarded buffers, and the scratch that kernels keep.
#pragma once

#include <algorithm>
#include <cstring>
#include <vector>

#include "collrun/kernels/primitives/peers.hpp"
#include "kernels/lanes.hpp"
#include "kernels/reference.hpp"

namespace collrun::kernels::testing {

/// One allocation for each rank, on a cache line.
class Symmetric {
 public:
  Symmetric(int ranks, std::uint64_t bytes) : lines_(ranks, std::vector<Line>(bytes / sizeof(Line) + 1)) {}

  std::byte* of(int rank) { return lines_[rank].front().bytes; }

  PeerTable table(std::uint64_t offset = 0) {
    PeerTable table{};
    for (std::size_t rank = 0; rank < lines_.size(); ++rank) table.of[rank] = of(static_cast<int>(rank)) + offset;
    return table;
  }

 private:
  struct alignas(128) Line {
    std::byte bytes[128];
  };

  std::vector<std::vector<Line>> lines_;
};

/// Buffers whose contents start at any offset from a cache line, between guard bytes.
class Guarded {
 public:
  static constexpr std::uint64_t guard = 256;

  Guarded(int ranks, std::uint64_t max_bytes) : memory_(ranks, max_bytes + 3 * guard) {}

  std::byte* at(int rank, std::uint64_t offset) { return memory_.of(rank) + guard + offset; }
  PeerTable table(std::uint64_t offset) { return memory_.table(guard + offset); }

  void write(int rank, std::uint64_t offset, const std::vector<std::byte>& contents) {
    const std::vector<std::byte> bytes = image(offset, contents);
    std::memcpy(memory_.of(rank), bytes.data(), bytes.size());
  }

  /// Empty if the contents and the guards are as expected.
  std::string difference(int rank, std::uint64_t offset, const std::vector<std::byte>& contents) {
    const std::vector<std::byte> bytes = image(offset, contents);
    const std::string found = first_difference({memory_.of(rank), bytes.size()}, bytes);
    return found.empty() ? found : found + "; the contents start at " + std::to_string(guard + offset);
  }

 private:
  static std::vector<std::byte> image(std::uint64_t offset, const std::vector<std::byte>& contents) {
    std::vector<std::byte> bytes(2 * guard + offset + contents.size(), std::byte{0xa5});
    std::copy(contents.begin(), contents.end(), bytes.data() + guard + offset);
    return bytes;
  }

  Symmetric memory_;
};

inline std::vector<std::byte> complement(std::vector<std::byte> bytes) {
  for (std::byte& each : bytes) each = ~each;
  return bytes;
}

/// The blocks' state, areas for flagged words, plain data, the sentinel wire and pulled results, the escape words
/// of the last two, some spare bytes, and tickets.
class Scratch {
 public:
  static constexpr std::uint32_t spare_bytes = 8192;

  Scratch(const Shape& shape, std::uint32_t half_bytes, std::uint32_t first_epoch = 0)
      : flagged{static_cast<std::uint32_t>(shape.blocks * sizeof(BlockState)), half_bytes},
        plain{flagged.offset + 2 * shape.blocks * half_bytes, half_bytes},
        sentinel{plain.offset + 2 * shape.blocks * half_bytes, half_bytes},
        pulled(sentinel.offset + 2 * shape.blocks * half_bytes),
        escapes(pulled + half_bytes),
        spare(escapes + (escapes - sentinel.offset) / 2),
        tickets(spare + spare_bytes),
        ranks_(shape.ranks),
        memory_(shape.ranks, tickets + sizeof(std::uint32_t) * 2 * max_ranks) {
    for (int rank = 0; rank < ranks_; ++rank) {
      std::fill_n(reinterpret_cast<Word*>(memory_.of(rank)), flagged.offset / sizeof(Word), make_word(first_epoch));
    }
  }

  Peers peers(const Lane& lane) { return {lane.rank, ranks_, memory_.of(lane.rank), lane.watch, memory_.table()}; }
  BlockState& state(int rank, int block) { return reinterpret_cast<BlockState*>(memory_.of(rank))[block]; }

  /// The sentinel wire must leave its memory as it found it.
  bool is_wire_clear(int rank) {
    return std::all_of(memory_.of(rank) + sentinel.offset, memory_.of(rank) + spare,
                       [](std::byte one) { return one == std::byte{}; });
  }

  const Area flagged;
  const Area plain;
  const Area sentinel;
  const std::uint32_t pulled;
  const std::uint32_t escapes;
  const std::uint32_t spare;
  const std::uint32_t tickets;

 private:
  int ranks_;
  Symmetric memory_;
};

/// Runs a kernel with the first `blocks` of the lane's rank.
template <class Kernel, class Memory = PackedMemory>
bool launch(const Lane& lane, int blocks, const typename Kernel::Args& args) {
  ThreadBlock<Memory> group = lane.group<Memory>();
  group.block_count = blocks;
  return group.block() >= blocks || Kernel::run(group, args);
}

}  // namespace collrun::kernels::testing

// Lays out an instance's symmetric scratch, and allocates it.
#pragma once

#include <collrun/plugin.hpp>

#include <cstddef>
#include <vector>

#include "collrun/kernels/primitives/peers.hpp"
#include "collrun/support/queue.hpp"
#include "collrun/support/settings.hpp"

namespace collrun::support {

class ScratchLayout {
 public:
  /// Starts with the blocks' state and the word that elects the writer of the wait record.
  explicit ScratchLayout(const Settings& settings);

  /// Returns the offset of `bytes` zeroed bytes, on a multiple of line_bytes.
  std::uint32_t reserve(std::uint64_t bytes);
  kernels::Area reserve_area(std::uint64_t half_bytes);

  /// Collective.
  [[nodiscard]] const collrun_allocation& allocate(const Setup& setup) const;
  [[nodiscard]] kernels::Peers peers(const collrun_team& team, const collrun_allocation& scratch) const;

 private:
  Settings settings_;
  std::uint64_t bytes_ = 0;
  std::uint32_t election_ = 0;
};

/// Null stays null, as the multicast address of memory that has none does.
inline std::byte* bytes_at(void* base, std::uint64_t offset = 0) {
  return base != nullptr ? static_cast<std::byte*>(base) + offset : nullptr;
}

/// Copies the peers' addresses of a buffer into a kernel's argument.
inline void fill_table(kernels::PeerTable& table, void* const* peers, int ranks, std::uint64_t offset = 0) {
  for (int rank = 0; rank < ranks; ++rank) table.of[rank] = static_cast<std::byte*>(peers[rank]) + offset;
}

static_assert(sizeof(kernels::WaitRecord) == sizeof(collrun_wait_record) &&
              offsetof(kernels::WaitRecord, seen) == offsetof(collrun_wait_record, seen));

inline ScratchLayout::ScratchLayout(const Settings& settings) : settings_(settings) {
  reserve(settings.blocks * sizeof(kernels::BlockState));
  election_ = reserve(sizeof(std::uint32_t));
}

inline std::uint32_t ScratchLayout::reserve(std::uint64_t bytes) {
  const auto offset = static_cast<std::uint32_t>(bytes_);
  bytes_ += kernels::slice_length(bytes, 1, kernels::line_bytes);
  return offset;
}

inline kernels::Area ScratchLayout::reserve_area(std::uint64_t half_bytes) {
  const std::uint64_t padded = kernels::slice_length(half_bytes, 1, kernels::line_bytes);
  return {reserve(2 * padded * settings_.blocks), static_cast<std::uint32_t>(padded)};
}

inline const collrun_allocation& ScratchLayout::allocate(const Setup& setup) const {
  const collrun_allocation& scratch = setup.host.allocate_scratch(bytes_);
  if (settings_.first_epoch != 0) {
    const std::size_t state_bytes = settings_.blocks * sizeof(kernels::BlockState);
    const std::vector<kernels::Word> words(state_bytes / sizeof(kernels::Word), kernels::Word{settings_.first_epoch});
    Queue(settings_.device, setup.team, setup.stream).upload(scratch.local, words.data(), state_bytes);
    setup.host.barrier();
  }
  return scratch;
}

inline kernels::Peers ScratchLayout::peers(const collrun_team& team, const collrun_allocation& scratch) const {
  kernels::Peers peers{};
  peers.rank = team.rank;
  peers.ranks = team.size;
  peers.own_scratch = static_cast<std::byte*>(scratch.local);
  peers.watch.abort = team.abort_word;
  peers.watch.record = reinterpret_cast<kernels::WaitRecord*>(team.wait_record);
  peers.watch.election = reinterpret_cast<std::uint32_t*>(peers.own_scratch + election_);
  peers.watch.spins = kernels::spins_for(team.ranks_per_device, team.processor_count);
  fill_table(peers.scratch, scratch.peers, team.size);
  return peers;
}

}  // namespace collrun::support

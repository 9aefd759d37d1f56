// The steps that run inside a node, on either device, and the scratch that they work in.
#pragma once

#include <collrun/plugin.hpp>

#include <cstddef>
#include <cstdint>

#include "ar_hier/hier_kernels.hpp"
#include "ar_hier/routes.hpp"
#include "collrun/support/queue.hpp"
#include "collrun/support/settings.hpp"

namespace collrun::ar_hier {

/// A part of a call's buffers that fits in scratch.
struct Chunk {
  const collrun_call& call;
  std::uint64_t offset;
  std::uint64_t bytes;
  const Routes& routes;
};

/// The team as the kernels of a node see it.
collrun_team node_team(const collrun_team& team, const Nodes& nodes);

/// Every member of a node calls each step, in the order given here.
class NodeSteps {
 public:
  /// Collective over the whole team.
  NodeSteps(const Setup& setup, const Router& router, std::uint64_t chunk_bytes);

  /// For mulsum, once in a call.
  void exchange_scalars(const collrun_call& call);
  /// Folds my share of the members' send buffers into partial().
  void reduce_scatter(const Chunk& chunk);
  /// Folds the rows of inbox() into `target`, and divides for an average.
  void fold_inbox(const Chunk& chunk, std::byte* target) const;
  /// Copies result() to my share of the members' receive buffers.
  void all_gather(const Chunk& chunk);

  [[nodiscard]] std::byte* partial() const { return partial_; }
  /// With one node it is partial(), its only row.
  [[nodiscard]] std::byte* inbox() const { return inbox_; }
  [[nodiscard]] std::byte* result() const { return result_; }

 private:
  [[nodiscard]] support::Queue queue_of(const collrun_call& call) const;
  [[nodiscard]] bool is_staged(const collrun_call& call) const;
  [[nodiscard]] support::Grid grid_of(const Chunk& chunk) const;
  void point_at(kernels::PeerTable& table, const collrun_buffer& buffer, const Chunk& chunk,
                std::uint64_t offset) const;
  void copy(const Chunk& chunk, const std::byte* from, std::byte* to) const;

  collrun_team node_;
  int team_size_;
  int node_count_;
  int first_peer_;
  support::Settings settings_;
  std::byte* partial_ = nullptr;
  std::byte* inbox_ = nullptr;
  std::byte* result_ = nullptr;
  kernels::PeerTable staging_{};  ///< Null if no call needs it.
  // Kept between calls only so that their constant parts are filled once.
  kernels::ScalarArgs scalar_args_{};
  kernels::SlicedArgs scatter_args_{};
  AllGatherArgs gather_args_{};
};

}  // namespace collrun::ar_hier

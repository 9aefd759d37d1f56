// Who sends which bytes to whom, between nodes.
//
// Each node cuts a chunk into one share per member. Nodes of unequal size cut in different places, so all their cuts
// together divide a share into pieces, and a piece has exactly one owner in every node. Those owners reduce it
// among themselves, in one of two ways:
//   one exchange:  each sends the whole piece to all, and all fold it;
//   two exchanges: each folds one part of the piece, and then sends that part to all.
// Both ends of a pair list their messages in ascending order of position, which is how NCCL and MPI match them.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <utility>
#include <vector>

#include "ar_hier/nodes.hpp"

namespace collrun::ar_hier {

/// Every cut is a multiple of this many bytes, so it splits no element and keeps vector accesses aligned.
inline constexpr std::uint64_t granule = 16;

constexpr std::uint64_t granules_in(std::uint64_t bytes) { return (bytes + granule - 1) / granule; }

/// Where part `index` of `parts` nearly equal ones begins. The last ends at cut(bytes, parts, parts), which is `bytes`.
constexpr std::uint64_t cut(std::uint64_t bytes, int index, int parts) {
  return std::min(bytes,
                  granules_in(bytes) * static_cast<std::uint64_t>(index) / static_cast<std::uint64_t>(parts) * granule);
}

/// No share of a chunk of `bytes` is larger, on any node.
inline std::uint64_t largest_share(const Nodes& nodes, std::uint64_t bytes) {
  const auto smallest_node = static_cast<std::uint64_t>(nodes.sizes().front());
  return (granules_in(bytes) + smallest_node - 1) / smallest_node * granule;
}

/// Folds any number of rows in order, at most `limit` at a time, by calling fold(first, count, is_last). Every fold but
/// the last leaves its result in its own last row, where the next one starts.
void fold_in_passes(int rows, int limit, const auto& fold) {
  int first = 0;
  for (; rows - first > limit; first += limit - 1) fold(first, limit, false);
  fold(first, rows - first, true);
}

struct Message {
  int rank;
  std::uint64_t offset;
  std::uint64_t bytes;
};

/// Messages that are all posted at once, those to myself included. None is empty.
struct Exchange {
  std::vector<Message> sends;
  std::vector<Message> receives;
};

/// One rank's part in one chunk.
struct Routes {
  std::uint64_t share_begin = 0;  ///< In the chunk.
  std::uint64_t share_bytes = 0;
  /// From my share of my node's result to the inbox, which has a row for each node.
  Exchange scatter;
  std::uint64_t row_bytes = 0;
  std::uint64_t row_stride = 0;
  /// After one exchange, the fold of the rows is my share of the result. Otherwise `gather` completes that share from
  /// the folds.
  bool one_exchange = false;
  Exchange gather;
};

class Router {
 public:
  /// A rank that would receive no more than `one_exchange_bytes` in one exchange saves the second. Between two nodes
  /// one exchange sends no more than two would, so there it is always taken.
  Router(Nodes nodes, std::uint64_t one_exchange_bytes)
      : nodes_(std::move(nodes)), one_exchange_bytes_(one_exchange_bytes) {}

  [[nodiscard]] const Nodes& nodes() const { return nodes_; }

  /// The same on all ranks.
  [[nodiscard]] bool takes_one_exchange(std::uint64_t chunk_bytes) const {
    return nodes_.count() <= 2 || largest_share(nodes_, chunk_bytes) * node_count() <= one_exchange_bytes_;
  }

  /// Enough for every chunk of up to `chunk_bytes`, on every rank.
  [[nodiscard]] std::uint64_t inbox_bytes(std::uint64_t chunk_bytes) const {
    const std::uint64_t share = largest_share(nodes_, chunk_bytes);
    if (takes_one_exchange(chunk_bytes)) return share * node_count();
    // My part of each piece may be a granule above the average.
    const auto most_pieces = std::accumulate(nodes_.sizes().begin(), nodes_.sizes().end(), std::uint64_t{0});
    return std::max(one_exchange_bytes_, share + most_pieces * granule * node_count());
  }

  /// The result is valid until the next call.
  const Routes& route(std::uint64_t chunk_bytes) {
    if (chunk_bytes != routed_bytes_) {
      routes_ = make_routes(chunk_bytes);
      routed_bytes_ = chunk_bytes;
    }
    return routes_;
  }

 private:
  [[nodiscard]] std::uint64_t node_count() const { return static_cast<std::uint64_t>(nodes_.count()); }

  /// The ends of the pieces of [begin, end), `begin` first.
  [[nodiscard]] std::vector<std::uint64_t> piece_bounds(std::uint64_t chunk_bytes, std::uint64_t begin,
                                                        std::uint64_t end) const {
    std::vector<std::uint64_t> bounds;
    for (const int size : nodes_.sizes()) {
      for (int index = 0; index <= size; ++index) {
        const std::uint64_t place = cut(chunk_bytes, index, size);
        if (place >= begin && place <= end) bounds.push_back(place);
      }
    }
    std::sort(bounds.begin(), bounds.end());
    bounds.erase(std::unique(bounds.begin(), bounds.end()), bounds.end());
    return bounds;
  }

  /// The member of `node` whose share holds the byte at `place`: the last whose cut is not past it.
  [[nodiscard]] int owner(int node, std::uint64_t chunk_bytes, std::uint64_t place) const {
    const std::vector<int>& members = nodes_.members(node);
    return members[((place / granule + 1) * members.size() - 1) / granules_in(chunk_bytes)];
  }

  [[nodiscard]] Routes make_routes(std::uint64_t chunk_bytes) const {
    Routes routes;
    routes.one_exchange = takes_one_exchange(chunk_bytes);
    routes.share_begin = cut(chunk_bytes, nodes_.local_rank(), nodes_.local_size());
    routes.share_bytes = cut(chunk_bytes, nodes_.local_rank() + 1, nodes_.local_size()) - routes.share_begin;
    const std::vector<std::uint64_t> bounds =
        piece_bounds(chunk_bytes, routes.share_begin, routes.share_begin + routes.share_bytes);

    // What the owner in `node` folds of a piece, as a place in my share.
    const auto part = [&](std::size_t piece, int node) {
      const std::uint64_t bytes = bounds[piece + 1] - bounds[piece];
      const std::uint64_t begin = routes.one_exchange ? 0 : cut(bytes, node, nodes_.count());
      const std::uint64_t end = routes.one_exchange ? bytes : cut(bytes, node + 1, nodes_.count());
      return Message{owner(node, chunk_bytes, bounds[piece]), bounds[piece] - routes.share_begin + begin, end - begin};
    };
    for (std::size_t piece = 0; piece + 1 < bounds.size(); ++piece) {
      routes.row_bytes += part(piece, nodes_.mine()).bytes;
    }
    routes.row_stride = granules_in(routes.row_bytes) * granule;

    std::uint64_t in_row = 0;
    for (std::size_t piece = 0; piece + 1 < bounds.size(); ++piece) {
      const std::uint64_t my_bytes = part(piece, nodes_.mine()).bytes;
      // Starting from my own node keeps all ranks from sending to the same node at once.
      for (int step = 0; step < nodes_.count(); ++step) {
        const int node = (nodes_.mine() + step) % nodes_.count();
        const Message theirs = part(piece, node);
        const std::uint64_t row = static_cast<std::uint64_t>(node) * routes.row_stride;
        if (theirs.bytes > 0) routes.scatter.sends.push_back(theirs);
        if (my_bytes > 0) routes.scatter.receives.push_back({theirs.rank, row + in_row, my_bytes});
        if (routes.one_exchange) continue;
        if (my_bytes > 0) routes.gather.sends.push_back({theirs.rank, in_row, my_bytes});
        if (theirs.bytes > 0) routes.gather.receives.push_back(theirs);
      }
      in_row += my_bytes;
    }
    return routes;
  }

  Nodes nodes_;
  std::uint64_t one_exchange_bytes_;
  std::uint64_t routed_bytes_ = 0;
  Routes routes_;
};

}  // namespace collrun::ar_hier

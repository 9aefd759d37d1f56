// Every kernel of the bundled collectives, run on CPU threads to count what it puts on the links.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "link_model/fabric.hpp"

namespace collrun::link_model {

/// What a call waits for, which sets its base latency and its rate.
enum class Waits : std::uint8_t {
  one_hop,
  two_hops,
  sentinel_hop,
  sentinel_hops,
  pull_then_push,
  unfenced_barriers,
  barriers,
  multicast_barriers
};

/// What the blocks of a kernel share out: the message, or one rank's part of it.
enum class Cut : std::uint8_t { message, slice };

/// Float sums. A reduce has the root 0. The other collectives cut `bytes`, the larger buffer, into equal shares.
struct Trial {
  int ranks = 2;
  std::uint64_t bytes = 0;  ///< Whole floats; in an alltoallv, for each pair.
  int blocks = 1;           ///< The most that it may take.
  bool guarded = false;
};

struct Protocol {
  std::string_view collective;
  std::string_view name;
  Waits waits;
  Cut cut;
  /// Each rank's link. Throws if the kernel's result is wrong.
  std::vector<LinkBytes> (*count)(const Trial&);
};

std::span<const Protocol> all_protocols();
/// Throws std::out_of_range.
const Protocol& protocol(std::string_view collective, std::string_view name);

}  // namespace collrun::link_model

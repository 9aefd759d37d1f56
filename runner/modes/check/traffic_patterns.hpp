// The alltoallv traffic that the trials use.
#pragma once

#include "spec/call_selection.hpp"

namespace collrun::runner {

/// Only the first two leave no pair empty.
enum class TrafficPattern : std::uint8_t {
  ragged,
  even,
  sparse,
  one_sender,
  one_receiver,
  one_pair,
  own_only,
  silent_rank,
  none
};

/// No pair has more than the call's `count` elements, and each has a multiple of `multiple`. A matrix or a spread in
/// the selection takes the place of `pattern`.
std::shared_ptr<const Traffic> make_traffic(const CallSpec& call, TrafficPattern pattern, std::uint64_t multiple,
                                            const CallSelection& selection);

}  // namespace collrun::runner

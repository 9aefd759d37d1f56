// All ranks' tallies in words, and what the wrong values are, where they allow it to be said.
#pragma once

#include "verify/rank_buffers.hpp"

namespace collrun::runner {

/// A number, and for a float also its bits.
std::string value_text(const NumberFormat& format, std::uint64_t bits);

/// Collective. Waits for the rank's stream and takes its tally. Returns every rank's if any is wrong, else none.
std::vector<Tally> gather_tallies(RankBuffers& buffers);

/// Whether a verifier failed, so that nothing is known of the algorithm.
bool is_unjudged(const std::vector<Tally>& tallies);

/// One line for each kind of mismatch: the ranks, how many elements, the first and the last, and their values.
std::string describe_mismatches(const std::vector<Tally>& tallies, const CallSpec& call, const Topology& topology);

inline constexpr int nobody = -1;

/// The ranks that were out of step in a call.
struct Skew {
  int late = nobody;   ///< Held the complement of its input until it entered.
  int eager = nobody;  ///< Inverted both buffers as soon as its own call completed.
};

/// A line break and a sentence, or nothing. It tries mistakes on the first and the last wrong element of one rank, and
/// names the first that gives both values.
std::string diagnose(const std::vector<Tally>& tallies, const CallSpec& call, std::uint64_t seed, Skew skew = {});

}  // namespace collrun::runner

// Ordinary instructions that do for one rank what a multimem instruction does for all.
#pragma once

#include "memory_order/ptx/reader.hpp"

namespace collrun::runner::memory_order {

struct MultimemLoop {
  std::string before;
  std::string each_rank;  ///< It finds that rank's address in %collrun_unicast, and its number in %collrun_peer.
  std::string after;
};

/// For an instruction that `probes_of` models. Sums are taken in the order of the ranks, and rounded to nearest.
MultimemLoop emulate_multimem(const Module& module, const Statement& instruction);

}  // namespace collrun::runner::memory_order

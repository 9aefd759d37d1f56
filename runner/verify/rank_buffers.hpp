// One rank's send and receive buffers, and what fills and checks them.
#pragma once

#include "host/abi_call.hpp"
#include "ranks/world.hpp"
#include "verify/buffer_checker.hpp"

namespace collrun::runner {

/// Each buffer has this much room on either side, so that even a wild write stays inside the allocation.
inline constexpr std::uint64_t margin_bytes = allocation_alignment;

struct BufferSizes {
  struct Pair {
    std::uint64_t send_bytes = 0;
    std::uint64_t receive_bytes = 0;
  };
  std::map<BufferKind, Pair> by_kind;

  /// Grows them to hold the call, also where it starts `shift_bytes` further on.
  void add(const CallSpec& call, const Algorithm& algorithm, std::uint64_t shift_bytes = 0);
  /// Refuses what is beyond the device's memory, before any of it is allocated.
  void check_fits(const World& world) const;
};

class RankBuffers {
 public:
  /// Collective, while no rank has work in flight. So is destruction.
  RankBuffers(World& world, Rank& rank, const BufferSizes& sizes, std::unique_ptr<BufferChecker> checker);

  [[nodiscard]] const collrun_allocation& send(BufferKind kind) const { return pairs_.at(kind).send->allocation(); }
  [[nodiscard]] const collrun_allocation& receive(BufferKind kind) const {
    return pairs_.at(kind).receive->allocation();
  }
  /// Where a call of that algorithm finds its operands.
  [[nodiscard]] CallBuffers for_call(const CallSpec& call, const Algorithm& algorithm,
                                     std::uint64_t shift_bytes = 0) const;
  BufferChecker& checker() { return *checker_; }
  Rank& rank() { return rank_; }

 private:
  struct Pair {
    std::unique_ptr<Allocation> send;
    std::unique_ptr<Allocation> receive;
  };

  Rank& rank_;
  std::map<BufferKind, Pair> pairs_;
  Memory scalar_;
  std::unique_ptr<BufferChecker> checker_;
};

}  // namespace collrun::runner

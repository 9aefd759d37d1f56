// One rank's send and receive buffers, and what fills and checks them.
#pragma once

#include "host/abi_call.hpp"
#include "ranks/world.hpp"
#include "verify/operand_store.hpp"

namespace collrun::runner {

/// Each buffer has this much room on either side, so that even a wild write stays inside the allocation.
inline constexpr std::uint64_t margin_bytes = allocation_alignment;
/// The noise on either side that is checked.
inline constexpr std::uint64_t guard_bytes = 512;
static_assert(guard_bytes <= margin_bytes);

struct BufferSizes {
  struct Pair {
    std::uint64_t send_bytes = 0;
    std::uint64_t receive_bytes = 0;
  };
  std::map<BufferKind, Pair> by_kind;
  OperandStoreSizes operands;

  /// Grows them to hold the call, also where it starts `shift_bytes` further on.
  void add(const CallSpec& call, const Algorithm& algorithm, std::uint64_t shift_bytes = 0);
  /// Refuses what is beyond the device's memory, before any of it is allocated.
  void check_fits(const World& world) const;
};

class RankBuffers {
 public:
  /// Collective, while no rank has work in flight. So is destruction.
  RankBuffers(World& world, Rank& rank, const BufferSizes& sizes, std::unique_ptr<BufferChecker> checker);

  [[nodiscard]] const collrun_allocation& send(const BufferKind& kind) const {
    return pairs_.at(kind).send->allocation();
  }
  [[nodiscard]] const collrun_allocation& receive(const BufferKind& kind) const {
    return pairs_.at(kind).receive->allocation();
  }
  /// Where a call of that algorithm finds its operands.
  [[nodiscard]] CallBuffers for_call(const CallSpec& call, const Algorithm& algorithm,
                                     std::uint64_t shift_bytes = 0) const;
  BufferChecker& checker() { return *checker_; }
  /// Only if the sizes held a call of a declared collective.
  OperandStore& operand_store() { return *operand_store_; }
  Rank& rank() { return rank_; }
  [[nodiscard]] bool has_switch() const { return has_switch_; }

  /// Waits for the stream. Returns the first call's differences and verdict, and starts anew.
  Tally take_tally();
  /// The largest error that a verifier saw in the calls of that tally, as a share of its bound.
  [[nodiscard]] double worst_error() const { return worst_error_; }

 private:
  struct Pair {
    std::unique_ptr<Allocation> send;
    std::unique_ptr<Allocation> receive;
  };

  Rank& rank_;
  std::map<BufferKind, Pair> pairs_;
  Memory scalar_;
  std::unique_ptr<BufferChecker> checker_;
  std::unique_ptr<OperandStore> operand_store_;
  bool has_switch_;
  double worst_error_ = 0;
};

}  // namespace collrun::runner

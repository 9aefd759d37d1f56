// The operands of one call of a declared collective: their extents on every rank, and where they lie in the buffers.
#pragma once

#include <collrun/collective.hpp>

#include "spec/declaration.hpp"

namespace collrun::runner {

class CallOperands {
 public:
  /// Equal on all ranks.
  struct Slot {
    std::uint64_t start = 0;     ///< From the call's offset in its buffer. Slots have two free pages between them.
    std::uint64_t room = 0;      ///< The most bytes that any rank has there.
    bool is_in_receive = false;  ///< Otherwise it is in the send buffer, as everything is in place.
    bool is_shared = false;      ///< By an input and an output.
  };

  /// Asks the collective. Throws a Failure if the answer makes no sense.
  explicit CallOperands(const CallSpec& call);

  /// Why the shape has no meaning. Every extent is then empty.
  [[nodiscard]] const std::string& refusal() const { return refusal_; }
  [[nodiscard]] std::size_t size() const { return slots_.size(); }
  [[nodiscard]] const Operand& operator[](std::size_t operand) const { return declaration_->operands[operand]; }
  [[nodiscard]] const Slot& slot(std::size_t operand) const { return slots_[operand]; }
  /// As in collrun_evidence.
  [[nodiscard]] const std::vector<collrun_extent>& extents() const { return extents_; }
  [[nodiscard]] const collrun_extent& extent(int rank, std::size_t operand) const {
    return extents_[static_cast<std::size_t>(rank) * size() + operand];
  }

  [[nodiscard]] std::uint64_t largest_bytes() const;
  /// Up to the end of the last slot, in the fuller buffer.
  [[nodiscard]] std::uint64_t footprint_bytes() const;
  /// The room of all inputs, or of all outputs, each in whole pages.
  [[nodiscard]] std::uint64_t packed_bytes(bool of_outputs) const;
  /// What all ranks must read and write. An input that is equal on all counts once.
  [[nodiscard]] std::uint64_t least_traffic_bytes() const;

 private:
  void describe(const CallSpec& call);
  void check_extent(const CallSpec& call, int rank, std::size_t operand) const;
  void place(const CallSpec& call);

  const Declaration* declaration_;
  int ranks_;
  std::vector<Slot> slots_;
  std::vector<collrun_extent> extents_;
  std::string refusal_;
};

constexpr std::uint64_t in_whole_pages(std::uint64_t bytes) {
  return (bytes + allocation_alignment - 1) / allocation_alignment * allocation_alignment;
}

}  // namespace collrun::runner

// What the operands of one rank's call of a declared collective hold before and after it. Its spans are of bytes.
#pragma once

#include "verify/rank_buffers.hpp"

namespace collrun::runner {

class DeclaredCall {
 public:
  /// The spec and the call outlive it.
  DeclaredCall(RankBuffers& buffers, const CallSpec& spec, const Algorithm& algorithm, const collrun_call& call,
               std::uint64_t seed);

  [[nodiscard]] const CallOperands& operands() const { return operands_; }
  [[nodiscard]] std::span<std::byte> bytes(std::size_t operand) const;

  /// Moves on to the next data set.
  void next_data() { ++turn_; }
  /// The next data set is then the first of that kind, a COLLRUN_DATA_ code.
  void restart(std::uint32_t kind);
  /// Uploads all its data sets, so that no later step waits for the stream.
  void preload();

  /// They hold for what is queued before any other call's spans are asked for.
  [[nodiscard]] std::vector<Span> inputs();
  /// Whether an input of those must be as it was after the call.
  [[nodiscard]] bool is_kept(const Span& input) const {
    return !operands_.slot(input.first >> operand_shift).is_shared;
  }
  /// Of the outputs that share no input's memory.
  [[nodiscard]] std::vector<Span> poison() const;
  [[nodiscard]] std::vector<Span> guards() const;

  /// Queues a copy of the outputs for the verifier.
  void record_outputs(std::uint64_t call_number);
  /// Waits for the stream.
  [[nodiscard]] Outputs read_outputs() const;

 private:
  std::shared_ptr<DataSet> data_set(std::uint64_t turn);
  [[nodiscard]] Span span_of(std::size_t operand, Content content, Role role) const;

  RankBuffers& buffers_;
  const CallSpec& spec_;
  const collrun_call& call_;
  std::uint64_t promises_;
  bool may_truncate_;
  std::uint64_t seed_;
  CallOperands operands_{spec_};
  std::uint32_t kind_ = COLLRUN_DATA_ORDINARY;
  std::uint64_t turn_ = UINT64_MAX;
  std::vector<std::weak_ptr<DataSet>> sets_{data_sets_for(operands_)};  // The store keeps them while it has room.
};

}  // namespace collrun::runner

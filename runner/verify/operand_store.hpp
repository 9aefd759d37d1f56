// One rank's device memory for checking declared collectives in the order of its stream.
//
// A collective makes its inputs and judges its outputs on the host, but calls are filled and checked with no wait in
// between. So each data set is uploaded once and copied from there, and outputs are copied into a log that is judged
// later. Where either has no room, the rank waits for its own stream, but never for another rank.
#pragma once

#include "ranks/rank.hpp"
#include "verify/buffer_checker.hpp"
#include "verify/verdict.hpp"

namespace collrun::runner {

/// A pattern whose values are bytes.
Pattern byte_pattern(std::uint64_t key);

/// The data sets that a call's repetitions take in turn. It is odd, so that no double buffer keeps the right data.
std::size_t data_sets_for(const CallOperands& operands);

struct OperandStoreSizes {
  std::uint64_t input_bytes = 0;
  std::uint64_t log_bytes = 0;

  /// Grows them to hold the call, and up to a limit beside the earlier ones.
  void add(const CallOperands& operands);
};

class OperandStore {
 public:
  /// While no rank has work in flight.
  OperandStore(Rank& rank, BufferChecker& checker, Watchdog& watchdog, const OperandStoreSizes& sizes);

  /// Where the rank's inputs lie, by operand. That holds for what is queued before the next call of this function.
  const std::vector<const std::byte*>& uploaded(const std::shared_ptr<DataSet>& data);
  /// Queues a copy of the outputs, which lie at these places. The submission has none yet.
  void record(Submission submission, const std::vector<std::span<std::byte>>& outputs);

  /// Waits for the stream, and judges the log.
  void judge_log();
  /// How many calls an empty log holds, on any rank.
  [[nodiscard]] std::uint64_t log_capacity(const CallOperands& operands) const;
  /// Does so, and returns the first objection since it was last called.
  Verdict take_verdict();

 private:
  struct Record {
    Submission submission;
    std::vector<std::span<std::byte>> copies;  // In the log.
  };

  Rank& rank_;
  BufferChecker& checker_;
  Watchdog& watchdog_;
  OperandStoreSizes sizes_;
  Memory inputs_;
  Memory log_;
  std::uint64_t used_input_bytes_ = 0;
  std::uint64_t used_log_bytes_ = 0;
  std::map<std::shared_ptr<DataSet>, std::vector<const std::byte*>> uploaded_;
  std::vector<Record> records_;
  Verdict verdict_;
};

}  // namespace collrun::runner

// All ranks' inputs for one call of a declared collective, on the host, and the outputs that have passed on them.
#pragma once

#include <deque>
#include <mutex>
#include <set>

#include "spec/abi_shape.hpp"
#include "spec/operands.hpp"

namespace collrun::runner {

/// Any thread may use it.
class DataSet {
 public:
  /// While one is alive, all ranks and algorithms of the process get that one. `kind` is a COLLRUN_DATA_ code.
  static std::shared_ptr<DataSet> of(const CallSpec& call, std::uint32_t kind, std::uint64_t key);

  DataSet(const CallSpec& any_call, std::uint32_t data_kind, std::uint64_t key);

  /// Made at its first use. Empty for an output.
  std::span<const std::byte> input(int rank, std::size_t operand);

  /// `digest` stands for a rank, an algorithm's promises and its outputs.
  [[nodiscard]] bool has_passed(std::uint64_t digest);
  void note_pass(std::uint64_t digest);

  const CallSpec call;  ///< Without all that the collective's functions may not read.
  const std::uint32_t kind;
  const AbiShape shape{call};
  const CallOperands operands{call};

 private:
  struct Input {
    std::mutex mutex;
    std::vector<std::byte> bytes;
  };

  void generate(int rank, std::size_t operand, std::span<std::byte> bytes) const;

  std::uint64_t key_;
  std::deque<Input> inputs_;
  std::mutex passes_mutex_;
  std::set<std::uint64_t> passes_;
};

}  // namespace collrun::runner

// The bytes that each rank sends to each rank in an alltoallv.
#pragma once

#include <cstdint>

#include "spec/matrix/file.hpp"

namespace collrun::runner {

/// In place of a spread: one pair carries most of the traffic.
inline constexpr double hot_pair_spread = -1;

class Traffic {
 public:
  /// nccl-tests' pattern: of `total_bytes` a rank, an even share at spread 0, and one that grows with distance at 1.
  /// With `hot_pair_spread`, each pair has a sixteenth of an even share, and rank 0 sends rank 1 the rest.
  static Traffic generated(int ranks, std::uint64_t total_bytes, double spread);
  /// The matrix's top-left corner times `scale`, each cell rounded down to 16 bytes.
  static Traffic from_matrix(int ranks, const Matrix& matrix, double scale);
  /// `bytes` holds the rows of the senders, one after another.
  static Traffic from_table(int ranks, std::vector<std::uint64_t> bytes);

  [[nodiscard]] std::uint64_t bytes(int sender, int receiver) const;
  [[nodiscard]] std::uint64_t sent_by(int rank) const;
  [[nodiscard]] std::uint64_t received_by(int rank) const;
  [[nodiscard]] std::uint64_t largest_pair() const { return largest_pair_; }
  /// The most that any rank sends, or receives.
  [[nodiscard]] std::uint64_t largest_total() const { return largest_total_; }
  /// Every pair's bytes are a multiple of this. 0 if there is no traffic.
  [[nodiscard]] std::uint64_t common_divisor() const { return common_divisor_; }
  /// Pairs that have traffic in the matrix and none after rounding.
  [[nodiscard]] std::uint64_t pairs_rounded_away() const { return pairs_rounded_away_; }
  [[nodiscard]] bool is_from_matrix() const { return is_from_matrix_; }
  /// Equal for equal traffic, however its file was written.
  [[nodiscard]] std::string hash() const;

 private:
  /// With one row only, each sender's is the one before, rotated. That keeps a generated pattern's size linear.
  Traffic(int ranks, std::vector<std::uint64_t> bytes, std::uint64_t hot_bytes = 0);

  [[nodiscard]] bool rotates() const { return bytes_.size() == static_cast<std::size_t>(ranks_); }

  int ranks_;
  std::vector<std::uint64_t> bytes_;
  bool is_from_matrix_ = false;
  std::uint64_t hot_bytes_;  ///< What rank 0 sends rank 1 on top of the row.
  std::uint64_t largest_pair_ = 0;
  std::uint64_t largest_total_ = 0;
  std::uint64_t common_divisor_ = 0;
  std::uint64_t pairs_rounded_away_ = 0;
};

}  // namespace collrun::runner

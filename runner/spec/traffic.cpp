#include "spec/traffic.hpp"

#include <algorithm>
#include <numeric>

#include "base/failure.hpp"
#include "base/mix.hpp"
#include "base/numbers.hpp"
#include "base/text.hpp"

namespace collrun::runner {
namespace {

std::uint64_t down_to_16(double bytes) { return static_cast<std::uint64_t>(bytes) / 16 * 16; }

}  // namespace

Traffic::Traffic(int ranks, std::vector<std::uint64_t> bytes, std::uint64_t hot_bytes)
    : ranks_(ranks),
      bytes_(std::move(bytes)),
      hot_bytes_(hot_bytes),
      largest_pair_(*std::max_element(bytes_.begin(), bytes_.end()) + hot_bytes),
      common_divisor_(hot_bytes) {
  for (const std::uint64_t pair : bytes_) common_divisor_ = std::gcd(common_divisor_, pair);
  for (int rank = 0; rank < (rotates() ? 1 : ranks_); ++rank) {
    largest_total_ = std::max({largest_total_, sent_by(rank), received_by(rank)});
  }
}

Traffic Traffic::generated(int ranks, std::uint64_t total_bytes, double spread) {
  const auto total = static_cast<double>(total_bytes);
  if (ranks == 1) return {1, {down_to_16(total)}};
  const double n = ranks;
  std::vector<std::uint64_t> row(static_cast<std::size_t>(ranks));
  if (spread == hot_pair_spread) {
    const std::uint64_t cold = down_to_16(total / n / 16);
    const std::uint64_t hot = down_to_16(total) - cold * row.size();
    std::fill(row.begin(), row.end(), cold);
    return {ranks, std::move(row), hot};
  }
  for (std::size_t distance = 0; distance < row.size(); ++distance) {
    const double weighted = static_cast<double>(distance) * total / (n * (n - 1) / 2);
    row[distance] = down_to_16((1 - spread) * (total / n) + spread * weighted);
  }
  return {ranks, std::move(row)};
}

Traffic Traffic::from_matrix(int ranks, const Matrix& matrix, double scale) {
  const auto size = static_cast<std::size_t>(ranks);
  if (matrix.rows.size() < size) {
    fail(Exit::error,
         "{0}, line {1}, column {2}: the matrix is {2} x {2}, smaller than the {3} ranks. Add rows and "
         "columns, or use fewer ranks.",
         printable(matrix.path), matrix.last_line, matrix.rows.size(), ranks);
  }
  std::vector<std::uint64_t> bytes;
  std::uint64_t rounded_away = 0;
  for (std::size_t sender = 0; sender < size; ++sender) {
    for (std::size_t receiver = 0; receiver < size; ++receiver) {
      const double cell = matrix.rows[sender][receiver];
      if (cell * scale > static_cast<double>(max_size_bytes)) {
        fail(Exit::error, "{}: rank {} would send {:g} bytes to rank {}, which is beyond any device's memory.",
             printable(matrix.path), sender, cell * scale, receiver);
      }
      bytes.push_back(down_to_16(cell * scale));
      rounded_away += cell > 0 && bytes.back() == 0 ? 1 : 0;
    }
  }
  Traffic traffic(ranks, std::move(bytes));
  traffic.is_from_matrix_ = true;
  traffic.pairs_rounded_away_ = rounded_away;
  return traffic;
}

Traffic Traffic::from_table(int ranks, std::vector<std::uint64_t> bytes) { return {ranks, std::move(bytes)}; }

std::uint64_t Traffic::bytes(int sender, int receiver) const {
  if (rotates()) {
    return bytes_[static_cast<std::size_t>((receiver - sender + ranks_) % ranks_)] +
           (sender == 0 && receiver == 1 ? hot_bytes_ : 0);
  }
  return bytes_[static_cast<std::size_t>(sender) * static_cast<std::size_t>(ranks_) +
                static_cast<std::size_t>(receiver)];
}

std::uint64_t Traffic::sent_by(int rank) const {
  std::uint64_t total = 0;
  for (int peer = 0; peer < ranks_; ++peer) total += bytes(rank, peer);
  return total;
}

std::uint64_t Traffic::received_by(int rank) const {
  std::uint64_t total = 0;
  for (int peer = 0; peer < ranks_; ++peer) total += bytes(peer, rank);
  return total;
}

std::string Traffic::hash() const {
  std::uint64_t state = 0;
  for (const std::uint64_t pair : bytes_) state = mix(state, pair);
  return fmt::format("{:012x}", state >> 16U);
}

}  // namespace collrun::runner

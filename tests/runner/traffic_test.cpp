// The byte counts that nccl-tests 2.19.6 gives.
#include <gtest/gtest.h>

#include "spec/collective.hpp"

namespace collrun::runner {
namespace {

using Bytes = std::vector<std::uint64_t>;

Bytes row_of(const Traffic& traffic, int sender, int ranks) {
  Bytes row(static_cast<std::size_t>(ranks));
  for (int peer = 0; peer < ranks; ++peer) row[static_cast<std::size_t>(peer)] = traffic.bytes(sender, peer);
  return row;
}

CallSpec sized(std::string_view collective, int ranks, double spread = 1) {
  CallSpec call{.collective = find_collective(collective), .ranks = ranks, .spread = spread};
  resize(call, 1024);
  return call;
}

TEST(Traffic, the_generated_pattern_has_nccl_tests_byte_counts) {
  const CallSpec three = sized("alltoallv", 3);
  EXPECT_EQ(three.count, 84U);
  EXPECT_EQ(row_of(*three.traffic, 0, 3), (Bytes{0, 336, 672}));
  EXPECT_EQ(row_of(*three.traffic, 1, 3), (Bytes{672, 0, 336}));
  EXPECT_EQ(moved_bytes(three), 1008U);
  EXPECT_EQ(row_of(*sized("alltoallv", 4).traffic, 0, 4), (Bytes{0, 160, 336, 512}));
  EXPECT_EQ(row_of(*sized("alltoallv", 4, 0.5).traffic, 0, 4), (Bytes{128, 208, 288, 384}));
  EXPECT_EQ(moved_bytes(sized("alltoallv", 1)), 1024U);
}

TEST(Traffic, a_matrix_is_scaled_and_then_rounded_down) {
  const Matrix matrix{.rows = {{100, 200, 150}, {50, 100, 75}, {300, 150, 200}}};
  EXPECT_EQ(row_of(Traffic::from_matrix(3, matrix, 1), 1, 3), (Bytes{48, 96, 64}));
  EXPECT_EQ(Traffic::from_matrix(3, matrix, 1).largest_total(), 624U);
  EXPECT_EQ(row_of(Traffic::from_matrix(3, matrix, 2), 2, 3), (Bytes{592, 288, 400}));
  EXPECT_EQ(Traffic::from_matrix(2, matrix, 1).largest_total(), 288U);
}

TEST(Traffic, scattered_segments_leave_gaps_descend_and_fit_the_buffer) {
  CallSpec call = sized("alltoallv", 4, 0.5);
  call.gap = 3;
  const Layout layout = find_collective("alltoallv")->layout(call, 3);
  for (std::size_t peer = 1; peer < 4; ++peer) {
    EXPECT_GE(layout.inputs[peer - 1].first, layout.inputs[peer].first + layout.inputs[peer].count + 3);
  }
  EXPECT_LE(std::max(layout.send_count, layout.receive_count) * 4, buffer_bytes(call));
}

TEST(Collectives, sizes_and_bus_factors_follow_nccl_tests) {
  EXPECT_EQ(moved_bytes(sized("allreduce", 3)), 1024U);
  EXPECT_EQ(moved_bytes(sized("allgather", 3)), 1008U);
  EXPECT_EQ(find_collective("allreduce")->bus_factor(4), 1.5);
  EXPECT_EQ(find_collective("allreduce")->bus_factor(1), 0);
  EXPECT_EQ(find_collective("reduce")->bus_factor(4), 1);
  EXPECT_EQ(find_collective("alltoallv")->bus_factor(4), 0.75);
}

}  // namespace
}  // namespace collrun::runner

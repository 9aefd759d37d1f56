#include <gtest/gtest.h>

#include <atomic>
#include <numeric>

#include "collrun/kernels/alltoallv/direct.hpp"
#include "collrun/kernels/alltoallv/flagged.hpp"
#include "collrun/kernels/alltoallv/staged.hpp"
#include "kernels/memory.hpp"

namespace collrun::kernels::testing {
namespace {

enum Way { flagged_words, staged, staged_in_tiles, pushed, pulled, shared, shared_in_tiles, dynamic, way_count };

using Matrix = std::vector<std::vector<std::uint64_t>>;

/// One call: segments lie in a random order, with gaps, at any alignment.
struct Traffic {
  Traffic(const Matrix& bytes, Way chosen, int late, std::mt19937& random)
      : way(chosen), late_rank(late), routes(bytes.size(), std::vector<Route>(bytes.size())) {
    const std::size_t ranks = bytes.size();
    const auto lay_out = [&](std::size_t rank, Span Route::*side) {
      std::vector<std::size_t> order(ranks);
      std::iota(order.begin(), order.end(), 0);
      std::shuffle(order.begin(), order.end(), random);
      std::uint64_t end = 0;
      for (const std::size_t peer : order) {
        const std::uint64_t count = side == &Route::send ? bytes[rank][peer] : bytes[peer][rank];
        const std::uint64_t first = random() % 2 == 0 ? end + random() % 20 : slice_length(end, 1, 16);
        routes[rank][peer].*side = {first, count};
        end = first + count;
        max_pair = std::max(max_pair, count);
      }
      max_buffer = std::max(max_buffer, end);
      return random_inputs(uint8, 1, end, random()).front();
    };
    for (std::size_t rank = 0; rank < ranks; ++rank) {
      inputs.push_back(lay_out(rank, &Route::send));
      before.push_back(lay_out(rank, &Route::receive));
    }
    after = before;
    for (std::size_t from = 0; from < ranks; ++from) {
      for (std::size_t to = 0; to < ranks; ++to) {
        std::copy_n(inputs[from].data() + routes[from][to].send.first, bytes[from][to],
                    after[to].data() + routes[to][from].receive.first);
      }
    }
  }

  Way way;
  int late_rank;
  std::vector<std::vector<Route>> routes;
  Inputs inputs, before, after;
  std::uint64_t max_pair = 0;
  std::uint64_t max_buffer = 0;
};

bool exchange(const Lane& lane, const Traffic& call, Scratch& scratch, Guarded& send, Guarded& receive) {
  const int blocks = lane.block.blocks();
  const std::vector<Route>& routes = call.routes[lane.rank];
  if (call.way >= pushed) {
    DirectArgs args{
        .area = scratch.flagged, .peers = scratch.peers(lane), .send = send.table(0), .receive = receive.table(0)};
    if (call.way == dynamic) {
      // The ranks choose for themselves, so some schedule dynamically while others do not.
      plan_direct(args, routes, {.shared_above = call.max_pair / 2}, blocks * lane.block.lanes(),
                  {scratch.tickets, lane.rank == 1 ? call.max_pair / 2 : 0});
      return launch<DirectAlltoallv<1>>(lane, blocks, args);
    }
    plan_direct(args, routes, {call.way == pulled, call.way >= shared ? 0 : UINT64_MAX},
                blocks * lane.block.lanes() / 2);
    return (call.way == shared_in_tiles ? launch<DirectAlltoallv<2>, DirectMemory>
                                        : launch<DirectAlltoallv<2>>)(lane, blocks, args);
  }
  RelayArgs args{.send = send.at(lane.rank, 0),
                 .receive = receive.at(lane.rank, 0),
                 .max_pair_bytes = call.max_pair,
                 .block_bytes = 208,
                 .lane_bits = lane.block.lanes() % 2 == 0 ? 1U : 0U,
                 .area = scratch.plain,
                 .peers = scratch.peers(lane)};
  std::copy(routes.begin(), routes.end(), args.routes);
  if (call.way == staged) return launch<StagedAlltoallv>(lane, blocks, args);
  if (call.way == staged_in_tiles) return launch<StagedAlltoallv, DirectMemory>(lane, blocks, args);
  args.area = scratch.flagged;
  args.block_bytes = static_cast<std::uint32_t>(slice_length(call.max_pair + 1, blocks, 16));
  return launch<FlaggedAlltoallv>(lane, blocks, args);
}

/// Runs every matrix every way, back to back.
void run_matrices(const Shape& shape, const std::vector<Matrix>& matrices, bool with_late_ranks = false,
                  std::uint32_t first_epoch = 0) {
  std::mt19937 random(shape.ranks);
  std::vector<Traffic> calls;
  std::uint64_t max_buffer = 0;
  for (const Matrix& matrix : matrices) {
    for (int way = 0; way < way_count; ++way) {
      const int late = with_late_ranks ? static_cast<int>(random() % shape.ranks) : -1;
      max_buffer = std::max(max_buffer, calls.emplace_back(matrix, static_cast<Way>(way), late, random).max_buffer);
    }
  }
  std::shuffle(calls.begin(), calls.end(), random);
  Scratch scratch(shape, static_cast<std::uint32_t>(2 * slice_length(max_buffer + 256, 1, 128) * shape.ranks),
                  first_epoch);
  Guarded send(shape.ranks, max_buffer);
  Guarded receive(shape.ranks, max_buffer);

  const Outcome outcome = run_lanes(shape, [&](const Lane& lane) {
    const int rank = lane.rank;
    for (const Traffic& call : calls) {
      lane.between_kernels([&] {
        if (rank == call.late_rank) std::this_thread::sleep_for(std::chrono::milliseconds(2));
        send.write(rank, 0, call.inputs[rank]);
        receive.write(rank, 0, call.before[rank]);
      });
      EXPECT_TRUE(exchange(lane, call, scratch, send, receive));
      lane.between_kernels([&] {
        EXPECT_EQ(send.difference(rank, 0, call.inputs[rank]), "") << "way " << call.way << ", rank " << rank;
        EXPECT_EQ(receive.difference(rank, 0, call.after[rank]), "") << "way " << call.way << ", rank " << rank;
      });
    }
  });
  EXPECT_FALSE(outcome.timed_out);
}

std::vector<Matrix> random_matrices(int ranks, int count) {
  std::mt19937 random(count);
  std::vector<Matrix> matrices(count, Matrix(ranks, std::vector<std::uint64_t>(ranks)));
  for (Matrix& matrix : matrices) {
    for (std::vector<std::uint64_t>& row : matrix) {
      for (std::uint64_t& bytes : row) bytes = random() % 4 == 0 ? 0 : random() % (2U << random() % 10);
    }
  }
  return matrices;
}

TEST(Alltoallv, segments_may_have_gaps_any_order_and_any_alignment) {
  for (const Shape& shape : {Shape{1, 2, 2}, Shape{2, 3, 6}, Shape{3, 2, 10}, Shape{9, 2, 1}}) {
    SCOPED_TRACE(shape.ranks);
    run_matrices(shape, random_matrices(shape.ranks, 12));
  }
}

TEST(Alltoallv, traffic_may_be_absent_or_lopsided) {
  const Matrix nothing(3, {0, 0, 0});
  const Matrix idle_rank{{40, 0, 300}, {0, 0, 0}, {77, 0, 8}};
  const Matrix hot_pair{{1, 2, 9000}, {3, 0, 5}, {8, 13, 21}};
  run_matrices({3, 3, 2}, {nothing, idle_rank, hot_pair});
}

TEST(Alltoallv, a_late_rank_is_neither_touched_early_nor_left_behind) {
  run_matrices({3, 2, 2}, random_matrices(3, 5), true);
}

TEST(Alltoallv, epochs_pass_the_32_bit_wrap) { run_matrices({3, 2, 2}, random_matrices(3, 6), false, 0xfffffffc); }

struct LoadCounter : PackedMemory {
  std::atomic<std::uint64_t>* loaded;

  void note(Access access, const void* /*address*/, std::uint64_t bytes) const {
    if (access == Access::load) *loaded += bytes;
  }
};

TEST(Alltoallv, a_hot_pair_is_shared_by_its_two_ends_and_gets_most_of_their_lanes) {
  constexpr std::uint64_t hot = 1 << 20;
  std::mt19937 random(1);
  const Traffic call({{100, 100, hot}, {100, 100, 100}, {100, 100, 100}}, shared, -1, random);
  for (const int rank : {0, 2}) {
    DirectArgs args{.peers = {.rank = rank}};
    plan_direct(args, call.routes[rank], {.shared_above = hot / 2}, 512);
    const int leg = rank == 0 ? 2 : 1;
    EXPECT_EQ(moved_part(args.legs[leg], rank == 2).count, hot / 2);
    EXPECT_GE(args.legs[leg].end_subgroup - args.legs[leg - 1].end_subgroup, 505);
    EXPECT_LE(+args.legs[5].end_subgroup, 512);
  }
}

TEST(Alltoallv, dynamically_scheduled_warps_all_start_just_after_a_hot_leg) {
  constexpr std::uint64_t hot = 1 << 20;
  std::mt19937 random(1);
  const Traffic call({{100, 100, hot}, {100, 100, 100}, {100, 100, 100}}, dynamic, -1, random);
  const auto ends_of = [&](int rank) {
    DirectArgs args{.peers = {.rank = rank}};
    plan_direct(args, call.routes[rank], {.shared_above = hot / 2}, 32, {.tickets_offset = 64, .from_leg_bytes = 0});
    std::vector<std::uint32_t> ends(6);
    for (int leg = 0; leg < 6; ++leg) ends[leg] = args.legs[leg].end_subgroup;
    return ends;
  };
  EXPECT_EQ(ends_of(0), (std::vector<std::uint32_t>{0, 0, 0, 32, 32, 32}));
  EXPECT_EQ(ends_of(1), (std::vector<std::uint32_t>{10, 10, 20, 20, 30, 30}));
  EXPECT_EQ(ends_of(2), (std::vector<std::uint32_t>{0, 0, 32, 32, 32, 32}));
}

TEST(Alltoallv, the_memory_policy_hears_of_every_byte_once) {
  const Shape shape{2, 2, 6};
  std::mt19937 random(1);
  const Traffic call({{1000, 7000}, {3000, 5000}}, pushed, -1, random);
  Scratch scratch(shape, line_bytes);
  Guarded send(shape.ranks, call.max_buffer);
  Guarded receive(shape.ranks, call.max_buffer);
  std::atomic<std::uint64_t> loaded = 0;
  run_lanes(shape, [&](const Lane& lane) {
    DirectArgs args{
        .area = scratch.flagged, .peers = scratch.peers(lane), .send = send.table(0), .receive = receive.table(0)};
    plan_direct(args, call.routes[lane.rank], {}, shape.blocks * shape.lanes);
    EXPECT_TRUE(DirectAlltoallv<1>::run(lane.group(LoadCounter{{}, &loaded}), args));
  });
  EXPECT_EQ(loaded, 16000U);
}

}  // namespace
}  // namespace collrun::kernels::testing

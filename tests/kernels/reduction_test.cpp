// Every result is compared bit for bit with one fold in rank order, so all ranks, sizes and algorithms also agree.
#include <gtest/gtest.h>

#include "kernels/reduction_calls.hpp"

namespace collrun::kernels::testing {
namespace {

/// `call` with each of its arithmetic's methods in turn.
void add_with_every_method(std::vector<Call>& calls, Call call) {
  for (const Method method : call.arithmetic->methods()) {
    call.method = method;
    calls.push_back(call);
  }
}

std::vector<Call> random_calls(const Shape& shape, const std::vector<Arithmetic>& arithmetics, int count) {
  std::mt19937 random(shape.ranks);
  const auto below = [&](std::size_t bound) { return static_cast<int>(random() % bound); };
  std::vector<Call> calls;
  for (int i = 0; i < count; ++i) {
    const Arithmetic& arithmetic = arithmetics[below(arithmetics.size())];
    const std::vector<Method> methods = arithmetic.methods();
    calls.push_back({.arithmetic = &arithmetic,
                     .method = methods[below(methods.size())],
                     .count = random() % (2U << below(9)),
                     .send_offset = random() % 16 * below(2),
                     .receive_offset = random() % 16 * below(2),
                     .in_place = below(3) == 0,
                     .root = below(shape.ranks),
                     .blocks = 1 + below(shape.blocks),
                     .scheduling = static_cast<Scheduling>(below(3)),
                     .escapes = below(4) == 0});
  }
  return calls;
}

std::vector<Arithmetic> every_arithmetic() {
  return {float_sum(), float_sum_in_tiles(), half_sum(), int8_scaled(Fold::avg), int8_scaled(Fold::mulsum),
          int64_min()};
}

TEST(Reduction, mixed_calls_and_grids_follow_each_other_without_a_barrier) {
  const std::vector<Arithmetic> arithmetics = every_arithmetic();
  for (const Shape& shape : {Shape{1, 2, 2}, Shape{2, 3, 3}, Shape{3, 2, 2}, Shape{5, 1, 4}, Shape{9, 2, 1}}) {
    SCOPED_TRACE(shape.ranks);
    run_calls(shape, random_calls(shape, arithmetics, 300));
  }
}

TEST(Reduction, a_known_number_of_ranks_gives_the_same_bits) {
  const Shape shape{4, 2, 2};
  const std::vector<Arithmetic> arithmetics{float_sum_of_four_ranks(), float_sum()};
  run_calls(shape, random_calls(shape, arithmetics, 120));
}

// A counter that is not set back, or too soon, makes the next call skip tiles or fold some twice, which shows in place.
TEST(Reduction, tickets_start_afresh_whether_tiles_are_fewer_or_more_than_lanes) {
  const Arithmetic sum = float_sum();
  std::vector<Call> calls;
  for (const Scheduling scheduling : {Scheduling::tickets, Scheduling::turns}) {
    for (std::uint64_t count = 0; count < 700; count += 1 + count / 8) {
      calls.push_back({&sum, two_shot_vector, count, count % 4, 0, true, 0, 0, -1, scheduling});
    }
  }
  run_calls({3, 2, 2}, calls);
}

TEST(Reduction, the_sentinel_wire_carries_words_that_equal_its_key_or_differ_from_it_in_one_bit) {
  std::vector<Call> calls;
  const std::vector<Arithmetic> arithmetics = every_arithmetic();
  for (const Arithmetic& arithmetic : arithmetics) {
    for (const Method method : {sentinel_one_shot, sentinel_two_shot, pull_then_push}) {
      for (const std::uint64_t count : {100, 101}) {
        calls.push_back({.arithmetic = &arithmetic, .method = method, .count = count, .escapes = true});
      }
    }
  }
  run_calls({3, 2, 2}, calls);
}

TEST(Reduction, the_pulled_one_shot_holds_back_its_stores_over_many_rounds_in_place) {
  const Arithmetic packs = float_sum();
  const Arithmetic tiles = float_sum_in_tiles();
  run_calls({3, 2, 2},
            {{.arithmetic = &packs, .method = pull_one_shot, .count = 1001, .in_place = true, .late_rank = 1},
             {.arithmetic = &tiles, .method = pull_one_shot, .count = 40'001, .in_place = true}});
}

TEST(Reduction, the_largest_peer_group_works) {
  const Arithmetic sum = float_sum();
  std::vector<Call> calls;
  add_with_every_method(calls, {.arithmetic = &sum, .count = 37, .root = max_ranks - 1});
  run_calls({max_ranks, 1, 1}, calls);
}

TEST(Reduction, a_late_rank_is_neither_read_early_nor_left_behind) {
  const Arithmetic sum = float_sum();
  std::vector<Call> calls;
  for (int late = 0; late < 3; ++late) {
    add_with_every_method(calls, {.arithmetic = &sum, .count = 150, .late_rank = late});
  }
  run_calls({3, 2, 2}, calls);
}

TEST(Reduction, a_rank_cannot_run_two_flagged_reduces_ahead_of_a_late_root) {
  const Arithmetic sum = float_sum();
  std::vector<Call> calls;
  for (int root = 0; root < 3; ++root) {
    calls.insert(calls.end(), 4,
                 {.arithmetic = &sum, .method = flagged_reduce, .count = 9, .root = root, .late_rank = root});
  }
  run_calls({3, 2, 2}, calls);
}

TEST(Reduction, counts_below_the_number_of_ranks_and_shorter_than_the_head_work) {
  const Arithmetic bytes = int8_scaled(Fold::sum);
  const Arithmetic halves = half_sum();
  std::vector<Call> calls;
  for (const Arithmetic* arithmetic : {&bytes, &halves}) {
    for (const std::uint64_t count : {0, 1, 2, 4, 6}) add_with_every_method(calls, {arithmetic, {}, count, 1, 1});
  }
  run_calls({3, 2, 2}, calls);
}

// A head as long as the misalignment, or one that runs over the whole buffer, fails here under UBSan or on the guards.
TEST(Reduction, send_and_receive_offsets_are_independent) {
  const Arithmetic halves = half_sum();
  std::vector<Call> calls;
  for (std::uint64_t send = 0; send < 8; ++send) {
    for (std::uint64_t receive = 0; receive < 8; ++receive) {
      add_with_every_method(calls, {&halves, {}, 250 + send, send, receive});
    }
  }
  run_calls({2, 2, 2}, calls);
}

TEST(Reduction, epochs_pass_the_32_bit_wrap) {
  const Shape shape{3, 2, 2};
  const std::vector<Arithmetic> arithmetics = every_arithmetic();
  for (const std::uint32_t first_epoch : {0xfffffffeU, 0xfffffff5U}) {
    for (const std::uint32_t epoch : run_calls(shape, random_calls(shape, arithmetics, 80), first_epoch)) {
      EXPECT_LT(epoch, 200U);
    }
  }
}

}  // namespace
}  // namespace collrun::kernels::testing

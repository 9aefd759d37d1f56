#include <gtest/gtest.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>

#include <atomic>
#include <csignal>

#include "collrun/kernels/allreduce/flagged_one_shot.hpp"
#include "kernels/memory.hpp"

namespace collrun::kernels::testing {
namespace {

constexpr Shape waiting_shape{3, 2, 2};
/// Provokes a race. No correct result depends on its length.
constexpr std::chrono::milliseconds lag(10);

/// Runs a kernel on one rank alone, so that only the abort can end it.
Outcome run_alone(int rank, Scratch& scratch, const auto& kernel) {
  const auto body = [&](const Lane& lane) {
    if (lane.rank != rank) return;
    EXPECT_FALSE(kernel(lane, scratch));
  };
  return run_lanes(waiting_shape, body, 10 * lag);
}

/// Rank 2 never calls. Of the other two, one has sent everything before the other starts, so whenever the abort comes,
/// the later rank lacks only rank 2's words.
void expect_each_waits_for_rank_2(std::uint32_t half_bytes, std::uint32_t seen, const auto& kernel) {
  for (int rank = 0; rank < 2; ++rank) {
    Scratch scratch(waiting_shape, half_bytes, 41);
    run_alone(1 - rank, scratch, kernel);
    const Outcome outcome = run_alone(rank, scratch, kernel);
    EXPECT_TRUE(outcome.timed_out);
    const WaitRecord& record = outcome.records[rank];
    EXPECT_EQ(record.recorded, 1U);
    EXPECT_LT(record.block, 2U);
    EXPECT_EQ(record.peer, 2);
    EXPECT_EQ(record.wanted, 42U);
    EXPECT_EQ(record.seen, seen);
    EXPECT_EQ(outcome.records[2].recorded, 0U);
  }
}

TEST(Wait, an_abort_ends_a_barrier_in_every_lane_and_leaves_a_record) {
  expect_each_waits_for_rank_2(line_bytes, 41, [](const Lane& lane, Scratch& scratch) {
    const Peers peers = scratch.peers(lane);
    return block_barrier(lane.group(), peers).enter();
  });
}

/// Starts while the previous kernel has yet to run, as a programmatic dependent launch may.
struct EarlyBlock : ThreadBlock<PackedMemory> {
  std::function<void()> await_previous;
};

TEST(Wait, a_stale_guess_of_the_epoch_neither_opens_the_barrier_nor_keeps_it_shut) {
  Scratch scratch(waiting_shape, line_bytes, 0xfffffffe);
  std::atomic<bool> rank_2_is_ready = false;
  const auto body = [&](const Lane& lane) {
    const Peers peers = scratch.peers(lane);
    const auto previous_kernel = [&] {
      lane.between_kernels();
      auto barrier = block_barrier(lane.group(), peers);
      EXPECT_TRUE(barrier.enter() && barrier.leave());
      lane.between_kernels([&] {
        if (lane.rank != 2) return;
        std::this_thread::sleep_for(lag);
        rank_2_is_ready = true;
      });
    };
    auto barrier = block_barrier(EarlyBlock{lane.group(), previous_kernel}, peers);
    EXPECT_TRUE(barrier.enter());
    EXPECT_TRUE(rank_2_is_ready);
    EXPECT_TRUE(barrier.leave());
    EXPECT_EQ(barrier.epoch(), 2U);
  };
  EXPECT_FALSE(run_lanes(waiting_shape, body).timed_out);
}

bool sum_of_ones(const Lane& lane, Scratch& scratch, std::uint32_t (&result)[16]) {
  static constexpr std::uint32_t ones[16] = {1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1, 1};
  const PushArgs args{.send = reinterpret_cast<const std::byte*>(ones),
                      .receive = reinterpret_cast<std::byte*>(result),
                      .bytes = sizeof ones,
                      .block_bytes = sizeof ones / 2,
                      .area = scratch.flagged,
                      .peers = scratch.peers(lane)};
  return launch<FlaggedOneShot<Sum<std::uint32_t>>>(lane, 2, args);
}

TEST(Wait, an_abort_ends_a_flagged_exchange_in_every_lane_and_leaves_a_record) {
  std::uint32_t results[3][16];
  expect_each_waits_for_rank_2(2 * line_bytes, 0, [&](const Lane& lane, Scratch& scratch) {
    return sum_of_ones(lane, scratch, results[lane.rank]);
  });
}

TEST(Wait, flags_from_before_the_wrap_do_not_match_after_it) {
  Scratch scratch(waiting_shape, 2 * line_bytes, 0xfffffffe);
  std::uint32_t results[3][16];
  // Half 0 holds what epoch 2 left there, 2^32 calls ago. Call 0 has the last epoch, so call 2 has epoch 2 again.
  for (int rank = 0; rank < 3; ++rank) {
    auto* const area =
        reinterpret_cast<Word*>(reinterpret_cast<std::byte*>(&scratch.state(rank, 0)) + scratch.flagged.offset);
    std::fill_n(area, scratch.flagged.half_bytes / sizeof(Word), make_word(2, 1000));
  }
  run_lanes(waiting_shape, [&](const Lane& lane) {
    for (int call = 0; call < 3; ++call) {
      if (lane.rank == 1) std::this_thread::sleep_for(lag);
      EXPECT_TRUE(sum_of_ones(lane, scratch, results[lane.rank]));
      lane.between_kernels([&] { EXPECT_EQ(std::count(results[lane.rank], results[lane.rank] + 16, 3U), 16); });
    }
  });
}

// A lost wake-up would cost each round the sleep's time limit, and the whole more than the test's.
TEST(Wait, sleepers_in_another_process_are_woken_and_survive_signals) {
  constexpr std::uint32_t rounds = 2000;
  struct Shared {
    Word ping;
    Word pong;
    std::uint32_t abort;
  };
  void* const mapped = mmap(nullptr, sizeof(Shared), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  ASSERT_NE(mapped, MAP_FAILED);
  auto& words = *static_cast<Shared*>(mapped);
  const Watch watch{.abort = &words.abort, .spins = 0};
  const SingleLane lane;

  const pid_t child = fork();
  ASSERT_NE(child, -1);
  if (child == 0) {
    struct sigaction interrupt {};
    interrupt.sa_handler = [](int /*signal*/) {};
    sigaction(SIGALRM, &interrupt, nullptr);
    const itimerval often{{0, 300}, {0, 300}};
    setitimer(ITIMER_REAL, &often, nullptr);
    for (std::uint32_t round = 1; round <= rounds && wait_for_signal(lane, watch, &words.ping, round, 0); ++round) {
      send_flagged(lane, &words.pong, 3 * round, round);
    }
    _exit(0);
  }
  auto echoes = std::async(std::launch::async, [&] {
    std::uint32_t correct = 0;
    for (std::uint32_t round = 1, data = 0; round <= rounds; ++round) {
      send_signal(lane, &words.ping, round);
      if (receive_flagged(lane, watch, &words.pong, round, 1, data) && data == 3 * round) ++correct;
    }
    return correct;
  });
  echoes.wait_until(std::chrono::system_clock::now() + std::chrono::seconds(30));
  store_flag<false>(&words.abort, 1);
  EXPECT_EQ(echoes.get(), rounds);
  EXPECT_EQ(waitpid(child, nullptr, 0), child);
  munmap(mapped, sizeof(Shared));
}

}  // namespace
}  // namespace collrun::kernels::testing

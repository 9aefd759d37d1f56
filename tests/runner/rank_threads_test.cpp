// The barrier and the all-gather of the rank threads. Under ThreadSanitizer this also shows that they order memory.
#include "ranks/rank_threads.hpp"

#include "ranks/mpi_module.hpp"

#include <gtest/gtest.h>

namespace collrun::runner {
namespace {

TEST(RankThreads, every_thread_sees_what_all_wrote_before_a_barrier_or_a_gather) {
  constexpr int size = 5;
  Worker worker(Descriptor(), 1, 1, {});
  LoneProcess process(worker);
  RankThreads threads(size, process);
  std::array<int, size> written{};
  for (int round = 1; round <= 50; ++round) {
    threads.run([&](int thread) {
      written.at(static_cast<std::size_t>(thread)) = round * thread;
      threads.barrier(thread);
      const std::array<int, size> expected{0, round, 2 * round, 3 * round, 4 * round};
      EXPECT_EQ(written, expected);
      std::array<int, size> gathered{};
      const int mine = round * thread;
      threads.all_gather(thread, &mine, gathered.data(), sizeof mine);
      EXPECT_EQ(gathered, expected);
    });
  }
}

}  // namespace
}  // namespace collrun::runner

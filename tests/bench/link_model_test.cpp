// The counted bytes are those of the textbook formulas, and the plugins' limits are the model's.
#include <gtest/gtest.h>

#include <cmath>

#include "link_model/model.hpp"
#include "link_model/published.hpp"
#include "support/gpu_limits.hpp"

namespace collrun::link_model {
namespace {

/// On the busiest link: for each byte of the message, and for each block.
struct Formula {
  const char* collective;
  const char* name;
  double per_byte;
  double per_block;
};

std::vector<Formula> formulas(double n) {
  const double barrier = 8 * (n - 1);
  return {{"allreduce", "flagged one-shot", 2 * (n - 1), 0},
          {"allreduce", "flagged two-shot", 4 * (n - 1) / n, 0},
          {"allreduce", "sentinel one-shot", n - 1, 0},
          {"allreduce", "sentinel two-shot", 2 * (n - 1) / n, 0},
          {"allreduce", "pulled one-shot", n - 1, 2 * barrier},
          {"allreduce", "pull then push", 2 * (n - 1) / n, barrier},
          {"allreduce", "two-shot", 2 * (n - 1) / n, 2 * barrier},
          {"allreduce", "two-shot by element", 2 * (n - 1) / n, 2 * barrier},
          {"allreduce", "one-shot", n - 1, barrier},
          {"allreduce", "multicast", 1 + 1 / n, 2 * barrier},
          {"allreduce", "multicast by element", 1 + 1 / n, 2 * barrier},
          {"allreduce", "scalars of mulsum", 0, 16 * (n - 1)},
          {"reduce", "flagged", 2 * (n - 1), 0},
          {"reduce", "sliced", 1, 2 * barrier},
          {"reduce", "pulled by the root", n - 1, 2 * barrier},
          {"reduce", "one-shot", n - 1, barrier},
          {"reduce", "multicast", 1 + 1 / n, 2 * barrier},
          {"alltoallv", "flagged", 2 * (n - 1) / n, 0},
          {"alltoallv", "direct", (n - 1) / n, 2 * barrier + 32 * (n - 1)},
          {"alltoallv", "direct, pulled", (n - 1) / n, 2 * barrier + 32 * (n - 1)},
          {"alltoallv", "staged", (n - 1) / n, barrier},
          {"allgather", "pushed", (n - 1) / n, 2 * barrier},
          {"allgather", "multicast", 1, 2 * barrier},
          {"reducescatter", "flagged", 2 * (n - 1) / n, 0},
          {"reducescatter", "pulled", (n - 1) / n, 2 * barrier},
          {"reducescatter", "multicast", 1, 2 * barrier}};
}

TEST(LinkModel, every_kernel_moves_what_its_formula_says) {
  for (const int ranks : {2, 3, 8, 72}) {
    ASSERT_EQ(formulas(ranks).size(), all_protocols().size());
    for (const Formula& formula : formulas(ranks)) {
      SCOPED_TRACE(testing::Message() << formula.collective << " " << formula.name << " on " << ranks);
      const Curve curve(protocol(formula.collective, formula.name), ranks);
      EXPECT_NEAR(curve.bytes_per_message_byte(), formula.per_byte, 1e-9);
      EXPECT_EQ(curve.bytes_per_block(), formula.per_block);
    }
  }
}

// The fabric is guarded, and each slice has pages of its own.
TEST(LinkModel, no_kernel_reaches_a_peer_unreported_and_a_longer_run_on_more_blocks_stays_on_the_line) {
  constexpr int ranks = 4;
  constexpr int blocks = 3;
  constexpr std::uint64_t bytes = std::uint64_t{4096} * ranks * (ranks - 1) * blocks;
  for (const Formula& formula : formulas(ranks)) {
    const Trial trial{ranks, bytes, formula.per_byte == 0 ? 1 : blocks, true};
    EXPECT_EQ(busiest(protocol(formula.collective, formula.name).count(trial)),
              std::llround(formula.per_byte * bytes + formula.per_block * trial.blocks))
        << formula.collective << " " << formula.name;
  }
}

TEST(LinkModel, the_guard_stops_an_unreported_load_and_a_store_reported_as_a_load) {
  Fabric fabric(2, 1, true);
  volatile std::byte* const peer = fabric.memory(0, 1);
  EXPECT_DEATH(std::exit(static_cast<int>(*peer)), "");
  fabric.note(0, kernels::Access::load, fabric.memory(0, 1), 1);
  *fabric.memory(1, 1) = std::byte{7};
  EXPECT_EQ(static_cast<int>(*peer), 7);
  EXPECT_DEATH(*peer = std::byte{1}, "");
}

TEST(LinkModel, the_switch_fans_a_multicast_access_out_to_every_copy) {
  Fabric fabric(3, 1000, false);
  fabric.note(1, kernels::Access::multicast_load, fabric.memory(1, 0), 100);
  EXPECT_EQ(fabric.links(), (std::vector<LinkBytes>{{100, 0}, {100, 100}, {100, 0}}));
  fabric.note(2, kernels::Access::multicast_store, fabric.memory(2, 0), 10);
  fabric.note(0, kernels::Access::store, fabric.memory(0, 0), 1000);
  EXPECT_EQ(fabric.links(), (std::vector<LinkBytes>{{100, 10}, {100, 110}, {110, 10}}));
}

TEST(LinkModel, it_is_within_a_fifth_of_every_published_figure) {
  for (const Published& one : published_table) {
    const double predicted =
        one.own_overhead + Curve(protocol("allreduce", one.kernel), published_ranks).microseconds(one.kibibytes << 10);
    EXPECT_NEAR(predicted / one.microseconds, 1, one.fitted ? 0.03 : 0.2) << one.subject << " at " << one.kibibytes;
  }
}

/// One path of an `auto`: its kernel, up to a size.
struct ModelPath {
  Curve curve;
  std::uint64_t limit = UINT64_MAX;
};

/// The limits leave signals out, so right beside one the other kernel may be a little ahead.
void expect_near_best(const std::vector<ModelPath>& paths) {
  for (std::uint64_t bytes = 256; bytes < std::uint64_t{1} << 30U; bytes += bytes / 16) {
    double best = INFINITY;
    double taken = 0;
    for (const ModelPath& path : paths) {
      best = std::min(best, path.curve.microseconds(bytes));
      if (taken == 0 && bytes <= path.limit) taken = path.curve.microseconds(bytes);
    }
    ASSERT_LE(taken, 1.03 * best) << "at " << bytes << " bytes, with the first path up to " << paths.front().limit;
  }
}

TEST(LinkModel, each_auto_takes_the_kernel_that_the_model_predicts_to_be_fastest) {
  for (const int ranks : {2, 3, 4, 8, 16, 72}) {
    SCOPED_TRACE(testing::Message() << ranks << " ranks");
    const auto curve = [&](const char* collective, const char* name) {
      return Curve(protocol(collective, name), ranks);
    };
    const Curve fused = curve("allreduce", "two-shot");
    const Curve multicast = curve("allreduce", "multicast");
    const auto allreduce_paths = [&](const support::AllreduceLimits& limits, const Curve& last) {
      return std::vector<ModelPath>{{curve("allreduce", "flagged one-shot"), limits.flagged_one_shot},
                                    {curve("allreduce", "sentinel one-shot"), limits.sentinel_one_shot},
                                    {curve("allreduce", "pulled one-shot"), limits.pull_one_shot},
                                    {curve("allreduce", "pull then push"), limits.pull_then_push},
                                    {curve("allreduce", "sentinel two-shot"), limits.sentinel_two_shot},
                                    {last},
                                    {fused},
                                    {curve("allreduce", "flagged two-shot")},
                                    {curve("allreduce", "one-shot")}};
    };
    const support::GpuLimits limits = support::gpu_limits(ranks, false);
    expect_near_best(allreduce_paths(limits.allreduce, fused));
    expect_near_best(
        {{curve("reducescatter", "flagged"), limits.flagged_share * ranks}, {curve("reducescatter", "pulled")}});
    expect_near_best({{curve("reduce", "flagged"), limits.flagged_reduce}, {curve("reduce", "sliced")}});
    expect_near_best(
        {{curve("alltoallv", "flagged"), limits.flagged_pair * ranks}, {curve("alltoallv", "direct, pulled")}});

    constexpr std::uint64_t large = std::uint64_t{1} << 30U;
    const bool takes_multicast = ranks >= support::multicast_ranks_over_links;
    EXPECT_EQ(takes_multicast, multicast.microseconds(large) < fused.microseconds(large));
    if (!takes_multicast) continue;
    expect_near_best(allreduce_paths(support::gpu_limits(ranks, false, true).allreduce, multicast));
  }
}

}  // namespace
}  // namespace collrun::link_model

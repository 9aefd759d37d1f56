// The search, on made-up machines whose true times are known.
#include <gtest/gtest.h>

#include <functional>
#include <map>
#include <random>

#include "modes/tune/search.hpp"

namespace collrun::runner {
namespace {

using TrueTime = std::function<std::optional<double>(const Candidate&, std::size_t size)>;

/// Each look is off by up to `noise`, and one in 20 is interrupted.
class NoisyMachine final : public CandidateTimer {
 public:
  NoisyMachine(TrueTime truth, double noise) : truth_(std::move(truth)), noise_(noise) {}

  std::optional<double> time(const Candidate& candidate, std::size_t size) override {
    ++looks;
    const std::optional<double> microseconds = truth_(candidate, size);
    if (!microseconds) return std::nullopt;
    const double error = noise_ * (static_cast<double>(random_() % 2001) / 1000 - 1);
    return *microseconds * 1e-6 * (1 + error) * (noise_ > 0 && random_() % 20 == 0 ? 5 : 1);
  }
  void renew() override {}
  [[nodiscard]] double spent_seconds() const override { return looks; }
  void report(std::size_t size, const std::vector<TimedCandidate>& ranking) override { rankings[size] = ranking; }

  [[nodiscard]] int wins_of(const Candidate& candidate) const {
    int wins = 0;
    for (const auto& size : rankings) wins += size.second.front().candidate == candidate ? 1 : 0;
    return wins;
  }

  int looks = 0;
  std::map<std::size_t, std::vector<TimedCandidate>> rankings;

 private:
  TrueTime truth_;
  double noise_;
  std::mt19937 random_{1};  // NOLINT(cert-msc32-c,cert-msc51-cpp)
};

constexpr double no_deadline = 1e9;

TEST(Search, noise_alone_crowns_neither_an_option_nor_a_rival_of_the_favourite) {
  NoisyMachine machine([](const Candidate&, std::size_t) { return 10; }, 0.1);
  search({{{5, 5}}, {{5, 5, 5}, true}, {{}}}, 200, no_deadline, machine);
  EXPECT_GE(machine.wins_of({1, {0, 0, 0}}), 199);
}

TEST(Search, a_real_gain_is_found_through_noise_and_brings_no_idle_value_along) {
  NoisyMachine machine([](const Candidate& one, std::size_t) { return one.values[1] == 3 ? 8 : 10; }, 0.05);
  search({{{5, 5, 5}}}, 200, no_deadline, machine);
  EXPECT_GE(machine.wins_of({0, {0, 3, 0}}), 180);
}

TEST(Search, costs_the_sum_of_the_candidates_and_finds_each_sizes_own_best) {
  const auto truth = [](const Candidate& one, std::size_t size) {
    double time = 10;
    for (const std::size_t value : one.values) time *= value == size + 1 ? 0.9 : 1;
    return time;
  };
  NoisyMachine machine(truth, 0);
  search({{std::vector<std::size_t>(6, 10)}}, 2, no_deadline, machine);
  EXPECT_EQ(machine.rankings[0].front().candidate.values, std::vector<std::size_t>(6, 1));
  EXPECT_EQ(machine.rankings[1].front().candidate.values, std::vector<std::size_t>(6, 2));
  EXPECT_EQ(machine.rankings[1].back().candidate.values, std::vector<std::size_t>(6, 0));
  EXPECT_LT(machine.looks, 1000) << "of a million combinations";
}

TEST(Search, finds_a_value_that_pays_only_with_that_of_a_later_option) {
  NoisyMachine machine([](const Candidate& one, std::size_t) { return 10 - one.values[1] * (2 + one.values[0]); }, 0);
  search({{{2, 2}}}, 1, no_deadline, machine);
  EXPECT_EQ(machine.wins_of({0, {1, 1}}), 1);
}

TEST(Search, whatever_wins_at_one_size_has_been_run_at_all) {
  bool was_run_at_the_other = false;
  const auto truth = [&](const Candidate& one, std::size_t size) {
    was_run_at_the_other |= size == 1 && one == Candidate{0, {1, 1}};
    return size == 0 ? 10 - one.values[0] - one.values[1] : 10;
  };
  NoisyMachine machine(truth, 0);
  search({{{2, 2}}}, 2, no_deadline, machine);
  EXPECT_EQ(machine.wins_of({0, {1, 1}}), 1);
  EXPECT_TRUE(was_run_at_the_other);
}

TEST(Search, a_rival_beats_the_favourite_only_by_more_than_the_margin) {
  NoisyMachine machine(
      [](const Candidate& one, std::size_t size) { return one.algorithm == 1 ? 100
                                                          : size == 0        ? 98
                                                                             : 95; }, 0);
  search({{}, {{}, true}}, 2, no_deadline, machine);
  EXPECT_EQ(machine.rankings[0].front().candidate.algorithm, 1);
  EXPECT_EQ(machine.rankings[1].front().candidate.algorithm, 0);
}

TEST(Search, an_option_may_win_where_the_defaults_cannot_run) {
  NoisyMachine machine(
      [](const Candidate& one, std::size_t size) {
        return one.values[0] == 2 && size == 0 ? std::optional(1.0) : std::nullopt;
      },
      0);
  search({{{3}}}, 2, no_deadline, machine);
  EXPECT_EQ(machine.rankings[0].front().candidate, (Candidate{0, {2}}));
  EXPECT_TRUE(machine.rankings[1].empty());
}

TEST(Search, short_of_time_it_tunes_the_fastest_algorithm_first_and_names_the_rest) {
  const auto truth = [](const Candidate& one, std::size_t) {
    return (one.algorithm == 0 ? 30 : 10) - 5 * one.values[0];
  };
  NoisyMachine machine(truth, 0);
  EXPECT_EQ(search({{{2}}, {{2}}}, 1, 5, machine), std::vector<std::size_t>{0});
  EXPECT_EQ(machine.wins_of({1, {1}}), 1);
}

TEST(Search, short_of_time_it_finishes_the_small_sizes_and_still_begins_the_large) {
  const auto truth = [](const Candidate& one, std::size_t size) {
    return (size == 0 ? 10 : 1000) * (one.values[size == 0 ? 1 : 0] == 1 ? 0.5 : 1);
  };
  NoisyMachine machine(truth, 0);
  EXPECT_EQ(search({{{40, 2}}}, 2, 300, machine), std::vector<std::size_t>{0});
  EXPECT_EQ(machine.rankings[0].front().candidate, (Candidate{0, {0, 1}}));
  EXPECT_EQ(machine.rankings[1].front().candidate, (Candidate{0, {1, 0}}));
}

}  // namespace
}  // namespace collrun::runner

#include "team/trial.hpp"

#include <algorithm>
#include <cstring>

namespace collrun::kernels::team::testing {
namespace {

/// One allocation on each rank.
class SymmetricMemory {
 public:
  SymmetricMemory(int ranks, std::uint64_t bytes) : bytes_(bytes) {
    for (int rank = 0; rank < ranks; ++rank) owners_.push_back(device::allocate(bytes));
  }

  std::byte* on(int rank) const { return owners_[rank].get(); }

  Region region(std::uint64_t offset, std::uint64_t bytes, void* multicast = nullptr) const {
    std::vector<void*> peers;
    peers.reserve(owners_.size());
    for (const auto& owner : owners_) peers.push_back(owner.get() + offset);
    return make_region(peers, bytes, multicast);
  }

  Image download(int rank) const {
    Image image(bytes_);
    device::copy(image.data(), on(rank), bytes_);
    return image;
  }

  bool is_zero(int rank, std::uint64_t from) const {
    return std::memcmp(&download(rank)[from], Image(bytes_).data(), bytes_ - from) == 0;
  }

 private:
  std::uint64_t bytes_;
  std::vector<std::shared_ptr<std::byte>> owners_;
};

class ScriptRun {
 public:
  ScriptRun(const Trial& trial, const std::vector<Step>& steps)
      : trial_(trial),
        steps_(steps),
        window_(Window::holding(steps)),
        state_(trial.ranks, state_bytes(plan(0, {}))),
        windows_(trial.ranks, trial.groups * window_.bytes()),
        images_(trial.ranks, steps.size() * window_.bytes()),
        lent_(trial.ranks, signals_at + sizeof(ChannelHeader) + trial.scratch_bytes) {
    for (int rank = 0; rank < trial.ranks; ++rank) {
      members_.push_back(plan(rank, {}).members);
      prepare_state(rank);
      for (std::size_t step = 0; step < steps.size(); ++step) tasks_.push_back(task(rank, step));
    }
    task_memory_ = device::allocate(tasks_.size() * sizeof(Task));
    launch_ = device::capture({reinterpret_cast<Task*>(task_memory_.get()), static_cast<int>(steps.size()), trial.ranks,
                               trial.groups, trial.absent_rank, trial.scope, trial.broken_scope});
  }

  void launch_and_check(std::mt19937_64& random) {
    const std::vector<std::vector<Image>> expected = upload_inputs(random);
    std::vector<Task> tasks = tasks_;
    device::copy(task_memory_.get(), tasks.data(), tasks.size() * sizeof(Task));
    launch_(trial_.absent_rank >= 0 ? std::chrono::milliseconds(30) : device::time_limit());
    device::copy(tasks.data(), task_memory_.get(), tasks.size() * sizeof(Task));

    std::vector<Image> actual;
    actual.reserve(trial_.ranks);
    for (int rank = 0; rank < trial_.ranks; ++rank) actual.push_back(images_.download(rank));
    for (std::size_t step = 0; step < steps_.size(); ++step) {
      for (int rank = 0; rank < trial_.ranks && !::testing::Test::HasFailure(); ++rank) {
        if (rank == trial_.absent_rank) continue;
        const Task& done = tasks[rank * steps_.size() + step];
        check_results(step, rank, done);
        if (steps_[step].status != Status::aborted) check_bytes(step, rank, done, expected[step][rank], actual);
      }
    }
    for (int rank = 0; rank < trial_.ranks && trial_.is_silent; ++rank) {
      EXPECT_TRUE(state_.is_zero(rank, 0) && lent_.is_zero(rank, signals_at)) << "rank " << rank << " was reached";
    }
  }

 private:
  /// A rank's lent memory holds its Workspace, then the signal words and the scratch.
  static constexpr std::uint64_t signals_at = (sizeof(Workspace) + 127) / 128 * 128;

  TeamPlan plan(int rank, Settings settings) const {
    const World world = trial_.nodes.empty() ? World(rank, trial_.ranks) : World(rank, trial_.nodes);
    settings.scratch_bytes = trial_.scratch_bytes;
    settings.barrier_radix = trial_.barrier_radix;
    settings.selection = trial_.selection;
    settings.flagged_limit = trial_.flagged_limit;
    return {world, members_in(world), settings, static_cast<std::uint32_t>(trial_.groups)};
  }

  Members members_in(const World& world) const {
    switch (trial_.team) {
      case TeamKind::world: return world.everyone();
      case TeamKind::node: return world.node();
      case TeamKind::same_local_rank: return world.same_local_rank();
      case TeamKind::strided: return world.strided(trial_.strided);
      case TeamKind::listed: break;
    }
    Members members;
    for (const int member : trial_.listed) members.add(member, world.rank());
    return members;
  }

  void prepare_state(int rank) const {
    ChannelHeader header{.barriers = trial_.first_barrier};
    std::fill(std::begin(header.arrivals), std::end(header.arrivals), Word{trial_.first_barrier});
    device::copy(state_.on(rank), &header, sizeof header);
    const Workspace workspace{rank, lent_.region(signals_at, sizeof header),
                              lent_.region(signals_at + sizeof header, trial_.scratch_bytes), device::watch()};
    device::copy(lent_.on(rank), &workspace, sizeof workspace);
  }

  Task task(int rank, std::size_t index) const {
    const Step& step = steps_[index];
    const auto group = static_cast<std::uint32_t>(index % trial_.groups);
    const std::uint64_t first = group * window_.bytes();
    std::byte* const window = windows_.on(rank) + first;
    const auto maybe_invalid = [&](std::byte* address, Placement null, Placement foreign) {
      return step.placement == null ? nullptr : step.placement == foreign ? images_.on(rank) : address;
    };
    const TeamPlan teams = plan(rank, step.settings);
    void* const multicast = trial_.has_world_multicast ? reinterpret_cast<void*>(0x1000) : nullptr;
    return {step.kind,
            step.pair,
            step.count,
            step.tiling,
            trial_.team == TeamKind::strided ? trial_.strided : Strided{0, 1, step.missing_team ? 0 : trial_.ranks},
            rank == step.late_rank,
            step.missing_team ? teams.count : group,
            make_teams(teams, state_.region(0, state_bytes(teams)), device::watch(),
                       windows_.region(first, window_.region_bytes, multicast),
                       windows_.region(first + window_.region_bytes,
                                       step.placement == Placement::unregistered_destination ? 0 : window_.region_bytes,
                                       multicast)),
            reinterpret_cast<const Workspace*>(lent_.on(rank)),
            maybe_invalid(window + window_.destination_at(step), Placement::null_destination,
                          Placement::foreign_destination),
            maybe_invalid(window + Window::source_at(step), Placement::null_source, Placement::foreign_source),
            window,
            images_.on(rank) + index * window_.bytes(),
            window_.bytes(),
            {{{Status::aborted, -1}, {Status::aborted, -1}}}};
  }

  /// Gives what each step must leave on each rank.
  std::vector<std::vector<Image>> upload_inputs(std::mt19937_64& random) const {
    std::vector<std::vector<Image>> expected;
    std::vector<Image> uploads(trial_.ranks, Image(steps_.size() * window_.bytes()));
    for (std::size_t step = 0; step < steps_.size(); ++step) {
      std::vector<Image> before;
      before.reserve(trial_.ranks);
      for (int rank = 0; rank < trial_.ranks; ++rank) {
        before.emplace_back(window_.bytes(), static_cast<std::byte>(0x31 + rank));
      }
      expected.push_back(before);
      for (const Members& team : members_) {
        if (team.rank != 0) continue;
        std::vector<Image*> windows(team.size);
        for (int i = 0; i < team.size; ++i) windows[i] = &before[team.world_rank[i]];
        std::vector<Image> after = fill_and_predict(steps_[step], window_, windows, random);
        for (int i = 0; i < team.size; ++i) expected.back()[team.world_rank[i]] = std::move(after[i]);
      }
      for (int rank = 0; rank < trial_.ranks; ++rank) {
        std::memcpy(&uploads[rank][step * window_.bytes()], before[rank].data(), window_.bytes());
      }
    }
    for (int rank = 0; rank < trial_.ranks; ++rank) {
      device::copy(images_.on(rank), uploads[rank].data(), uploads[rank].size());
    }
    return expected;
  }

  std::string where(std::size_t step, int rank) const {
    return "rank " + std::to_string(rank) + " of " + std::to_string(trial_.ranks) + ", scope " +
           std::string(name_of(trial_.scope)) + ", scratch " + std::to_string(trial_.scratch_bytes) + ", step " +
           std::to_string(step) + ": " + describe(steps_[step]);
  }

  void check_results(std::size_t index, int rank, const Task& done) const {
    const Step& step = steps_[index];
    const Members& team = members_[rank];
    const Status status = team.rank < 0 ? Status::bad_team : step.status;
    std::optional<int> algorithm;
    if (step.kind == Kind::maxloc) {
      algorithm = static_cast<int>(step.maxloc_runs.value_or(step.settings.maxloc));
    } else if (step.kind == Kind::allreduce && (step.count == 0 || team.size == 1)) {
      algorithm = static_cast<int>(step.count == 0 ? Algorithm::none : Algorithm::copy);
    } else if (step.kind == Kind::allreduce && (step.runs || step.settings.algorithm != Algorithm::none)) {
      algorithm = static_cast<int>(step.runs.value_or(step.settings.algorithm));
    }
    for (const Result<int>& result : done.results) {
      ASSERT_EQ(team::describe(result.status), team::describe(status)) << where(index, rank);
      ASSERT_NE(result.algorithm, -1) << "the call never returned; " << where(index, rank);
      if (status == Status::ok && algorithm) {
        ASSERT_EQ(result.algorithm, *algorithm) << where(index, rank);
      }
    }
  }

  void check_bytes(std::size_t index, int rank, const Task& done, Image wanted,
                   const std::vector<Image>& actual) const {
    const Step& step = steps_[index];
    const auto ran = static_cast<Algorithm>(done.results[0].algorithm);
    const std::uint64_t first = index * window_.bytes();
    if (step.kind == Kind::allreduce && step.data == Data::real &&
        (ran == Algorithm::recursive || ran == Algorithm::hierarchical_gather)) {
      const std::uint64_t at = window_.destination_at(step);
      std::memcpy(&wanted[at], &actual[members_[rank].world_rank[0]][first + at],
                  step.count * element_bytes(step.pair));
    }
    const std::byte* const found = &actual[rank][first];
    if (std::memcmp(found, wanted.data(), wanted.size()) == 0) return;
    const auto at = std::mismatch(wanted.begin(), wanted.end(), found).first - wanted.begin();
    FAIL() << "byte " << at - static_cast<std::int64_t>(window_.destination_at(step)) << " of the destination is "
           << static_cast<int>(found[at]) << ", not " << static_cast<int>(wanted[at]) << "; " << where(index, rank);
  }

  const Trial& trial_;
  const std::vector<Step>& steps_;
  Window window_;
  SymmetricMemory state_;
  SymmetricMemory windows_;
  SymmetricMemory images_;
  SymmetricMemory lent_;
  std::vector<Members> members_;
  std::vector<Task> tasks_;
  std::shared_ptr<std::byte> task_memory_;
  device::Launch launch_;
};

}  // namespace

void run(const Trial& trial, const std::vector<Step>& steps) {
  if (::testing::Test::HasFailure()) return;
  ScriptRun script_run(trial, steps);
  std::mt19937_64 random(steps.size());
  for (int launch = 0; launch < trial.launches; ++launch) script_run.launch_and_check(random);
}

#ifdef COLLRUN_SANITIZED
// On the CPU a scope is only a number of lanes, and a sanitizer makes each lane slow.
constexpr std::array tested_scopes{Scope::thread, Scope::warpgroup};
#else
constexpr std::array tested_scopes{Scope::thread, Scope::warp, Scope::warpgroup, Scope::block};
#endif

INSTANTIATE_TEST_SUITE_P(Team, AtEachScope, ::testing::ValuesIn(tested_scopes),
                         [](const auto& test) { return std::string(name_of(test.param)); });

}  // namespace collrun::kernels::team::testing

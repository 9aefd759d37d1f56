// The analysis against a slow one that has no clocks, and works from the definitions on a table of all pairs of events.
// The programs are random: weak accesses to a few words, flags at system scope, fences, barriers and launches.
#include <gtest/gtest.h>

#include <bitset>
#include <random>
#include <set>

#include "memory_order/script.hpp"

namespace collrun::runner::memory_order {
namespace {

constexpr std::uint16_t ranks = 3;
constexpr std::array<std::uint16_t, 3> threads{0, 1, 32};

enum class Kind : std::uint8_t {
  read,
  write,
  signal,
  poll,
  gpu_fence,
  system_fence,
  block_barrier,
  warp_barrier,
  launch
};

struct Action {
  Kind kind;
  Who who;
  std::uint64_t address = 0;
  int launch = 0;  ///< How many of its rank's came before.

  [[nodiscard]] bool is_fence() const { return kind == Kind::gpu_fence || kind == Kind::system_fence; }
  [[nodiscard]] bool in_block_of(const Action& other) const {
    return who.rank == other.who.rank && launch == other.launch && who.block == other.who.block;
  }
  [[nodiscard]] bool involves(std::uint16_t thread) const {
    return kind == Kind::block_barrier ||
           (kind == Kind::warp_barrier ? thread / 32 == who.thread / 32 : thread == who.thread);
  }
};

constexpr std::size_t program_length = 120;
using Program = std::vector<Action>;
using Verdicts = std::set<std::tuple<std::size_t, std::size_t, std::string_view>>;

/// Mostly each action is by the thread of the one before, or by one that the action before leads to.
Program random_program(std::uint32_t seed) {
  std::mt19937 random(seed);
  const auto below = [&](std::size_t limit) { return static_cast<std::uint16_t>(random() % limit); };
  constexpr std::array kinds{Kind::read,         Kind::read,         Kind::write,         Kind::write,
                             Kind::signal,       Kind::signal,       Kind::signal,        Kind::gpu_fence,
                             Kind::system_fence, Kind::system_fence, Kind::block_barrier, Kind::warp_barrier,
                             Kind::launch,       Kind::poll};
  Program program;
  std::array<int, ranks> launches{};
  Who who;
  while (program.size() < program_length) {
    const Kind last = program.empty() ? Kind::read : program.back().kind;
    if (last == Kind::block_barrier || last == Kind::warp_barrier) who.thread = threads.at(below(3));
    if (last == Kind::signal || below(16) == 0) who = {below(ranks), below(2), threads.at(below(3))};
    Action action{last == Kind::signal ? Kind::poll : kinds.at(below(kinds.size())), who};
    action.address = action.kind <= Kind::write ? 0x100 + 4 * below(5)
                     : last == Kind::signal     ? program.back().address
                                                : 0x200 + 4 * below(3);
    action.launch = launches.at(who.rank) += action.kind == Kind::launch ? 1 : 0;
    program.push_back(action);
  }
  return program;
}

class Reference {
 public:
  explicit Reference(const Program& program) : program_(program) {
    for (std::size_t later = 0; later < program.size(); ++later) {
      for (std::size_t earlier = 0; earlier < later; ++earlier) link(earlier, later);
      for (std::size_t earlier = 0; earlier < later; ++earlier) {
        publishes_[later][earlier] = publishes(later, earlier);
      }
    }
  }

  [[nodiscard]] Verdicts verdicts() const {
    Verdicts verdicts;
    for (std::size_t later = 0; later < program_.size(); ++later) {
      for (std::size_t earlier = later; program_[later].kind <= Kind::write && earlier-- > 0;) {
        if (program_[earlier].kind > Kind::write || program_[earlier].address != program_[later].address) continue;
        if (const std::optional<Problem> problem = judge(earlier, later)) {
          verdicts.emplace(earlier, later, info_of(*problem).name);
        }
        if (program_[earlier].kind == Kind::write) break;
      }
    }
    return verdicts;
  }

 private:
  using Set = std::bitset<program_length>;

  void link(std::size_t earlier, std::size_t later) {
    const Action& first = program_[earlier];
    const Action& second = program_[later];
    const bool shares_thread = first.in_block_of(second) && std::ranges::any_of(threads, [&](std::uint16_t thread) {
                                 return first.involves(thread) && second.involves(thread);
                               });
    const bool is_by_stream =
        first.who.rank == second.who.rank && (first.kind == Kind::launch || second.kind == Kind::launch);
    const bool is_by_flag = first.kind == Kind::signal && second.kind == Kind::poll && first.address == second.address;
    if (shares_thread || is_by_stream) local_[later] |= Set(local_[earlier]).set(earlier);
    if (shares_thread || is_by_stream || is_by_flag) executed_[later] |= Set(executed_[earlier]).set(earlier);
  }

  /// Whether that action is a fence or a launch which publishes the write, at least to its own GPU.
  [[nodiscard]] bool publishes(std::size_t point, std::size_t write) const {
    const Action& action = program_[point];
    if (action.who.rank != program_[write].who.rank || !executed_[point][write]) return false;
    if (!action.is_fence()) return action.kind == Kind::launch;
    return action.in_block_of(program_[write]) || is_released(write, point, false);
  }

  [[nodiscard]] bool is_released(std::size_t write, std::size_t point, bool to_all_ranks) const {
    for (std::size_t fence = write; fence < point; ++fence) {
      const bool has_scope = !to_all_ranks || program_[fence].kind != Kind::gpu_fence;
      if (has_scope && publishes_[fence][write] && executed_[point][fence]) return true;
    }
    return false;
  }

  /// Or else written before the kernel that signalled began.
  [[nodiscard]] bool is_acquired(std::size_t write, std::size_t read, bool is_remote) const {
    for (std::size_t point = write; point < read; ++point) {
      const Action& action = program_[point];
      if (action.kind == Kind::launch && publishes_[point][write] && executed_[read][point]) return true;
      if (action.kind == Kind::launch && local_[read][point] && executed_[point][write]) return true;
      const bool has_scope = action.kind == Kind::system_fence || (action.kind == Kind::gpu_fence && !is_remote);
      if (has_scope && local_[read][point] && is_released(write, point, is_remote)) return true;
    }
    return false;
  }

  [[nodiscard]] std::optional<Problem> judge(std::size_t earlier, std::size_t later) const {
    const Action& first = program_[earlier];
    const Action& second = program_[later];
    if (first.kind == Kind::read && second.kind == Kind::read) return std::nullopt;
    if (!executed_[later][earlier]) return first.in_block_of(second) ? Problem::within_a_block : Problem::unordered;
    if (first.kind == Kind::read || first.in_block_of(second)) return std::nullopt;
    const bool is_remote = first.who.rank != second.who.rank;
    if (!is_released(earlier, later, is_remote)) return Problem::no_release;
    if (second.kind == Kind::read && !is_acquired(earlier, later, is_remote)) return Problem::no_acquire;
    return std::nullopt;
  }

  const Program& program_;
  // For each action, those before it: by program order, barriers and streams; by those and flags; and that it
  // publishes.
  std::array<Set, program_length> local_;
  std::array<Set, program_length> executed_;
  std::array<Set, program_length> publishes_;
};

/// An action's line is its place in the program.
Verdicts analysed(const Program& program) {
  constexpr std::array opcodes{"ld.global.u32",   "st.global.u32", "st.volatile.u32",
                               "ld.volatile.u32", "membar.gl",     "membar.sys"};
  Script script(ranks);
  for (const Action& action : program) {
    const auto line = static_cast<int>(&action - program.data());
    if (action.kind <= Kind::system_fence) {
      script.run(action.who, opcodes.at(static_cast<std::size_t>(action.kind)), action.address, line);
    } else if (action.kind == Kind::launch) {
      script.launch(action.who.rank);
    } else {
      const bool is_of_warp = action.kind == Kind::warp_barrier;
      for (const std::uint16_t thread : threads) {
        if (!action.involves(thread)) continue;
        script.log({action.who.rank, action.who.block, thread}, is_of_warp ? "bar.warp.sync" : "bar.sync", {"0"},
                   {.extra = is_of_warp ? UINT32_MAX : 0});
      }
    }
  }
  const auto place = [&](const Access& access) {
    return std::stoul(script.trace.sites[access.site.value()].source.substr(std::string_view("test.cu:").size()));
  };
  Verdicts verdicts;
  for (const Finding& finding : analyse(script.trace).findings) {
    const std::size_t later = place(finding.second);
    if (program[later].kind > Kind::write) continue;
    verdicts.emplace(place(finding.first.value()), later, info_of(finding.problem).name);
  }
  return verdicts;
}

TEST(ReferenceAnalysis, agrees_on_every_pair_of_accesses_in_random_programs) {
  std::map<std::string_view, int> counts;
  for (std::uint32_t seed = 1; seed <= 400; ++seed) {
    const Program program = random_program(seed);
    const Verdicts expected = Reference(program).verdicts();
    ASSERT_EQ(analysed(program), expected) << "seed " << seed;
    for (const auto& verdict : expected) ++counts[std::get<2>(verdict)];
  }
  for (const char* name : {"unordered", "no release", "no acquire", "within a block"})
    EXPECT_GT(counts[name], 30) << name;
}

}  // namespace
}  // namespace collrun::runner::memory_order

// What the user chose to run. An empty list leaves the choice to the subcommand.
#pragma once

#include <algorithm>

#include "base/text.hpp"
#include "host/tuning.hpp"
#include "spec/call_selection.hpp"
#include "spec/collective.hpp"

namespace collrun::runner {

enum class DeviceChoice : std::uint8_t { automatic, cuda, cpu };

struct Setting {
  std::string key;
  std::vector<std::string> values;  ///< Each makes a variant of the algorithms that it is for.
  std::string scope;  ///< Empty for all, or a glob of PLUGIN or PLUGIN.ALGORITHM. With the key it is unique.

  [[nodiscard]] std::string name() const { return scope.empty() ? key : scope + "." + key; }
  /// 0 if the algorithm is outside the scope. Otherwise it is higher for a narrower scope.
  [[nodiscard]] int closeness_to(const Algorithm& algorithm) const {
    if (scope.empty()) return 1;
    if (scope.find('.') == std::string::npos) return glob_matches(scope, algorithm.plugin) ? 2 : 0;
    return glob_matches(scope, algorithm.full_name()) ? 3 : 0;
  }
};

struct AlgorithmSelection {
  std::vector<std::string> plugins;
  std::vector<std::string> globs;
  std::vector<std::string> baselines;    ///< Globs. With none, the algorithms that say that they are.
  std::vector<std::string> collectives;  ///< Those that the runner lacks are as typed, since a plugin may declare them.
  std::vector<Setting> settings;
  std::shared_ptr<const Tuning> tuning;  ///< Null without --tuning.

  bool runs_every_algorithm = false;  ///< The tuning then chooses only each one's options.

  /// The closest for that option of the algorithm, and of equals the last. Null if there is none.
  [[nodiscard]] const Setting* setting_for(const Algorithm& algorithm, const std::string& option) const {
    const Setting* found = nullptr;
    for (const Setting& setting : settings) {
      const int least = found != nullptr ? found->closeness_to(algorithm) : 1;
      if (setting.key == option && setting.closeness_to(algorithm) >= least) found = &setting;
    }
    return found;
  }
  [[nodiscard]] bool sets(const Algorithm& algorithm, const std::string& option) const {
    return setting_for(algorithm, option) != nullptr;
  }
  /// For all algorithms, unless the user has set it for all.
  void set_by_default(const std::string& option, const std::string& value) {
    if (std::ranges::count(settings, option, &Setting::name) == 0) settings.push_back({option, {value}});
  }
};

struct RankSelection {
  DeviceChoice device = DeviceChoice::automatic;
  std::optional<int> per_process;
};

struct TimingMode {
  std::uint64_t graph_replays = 0;  ///< In a sample of a call that is captured.
  bool rewrites = false;            ///< Time single calls, on buffers that the ranks use in between.
  bool has_kernel_between =
      false;                     ///< One that reads a call's result and writes the next input. Its time is taken off.
  bool is_cold = false;          ///< No timed call finds its buffers in the cache.
  bool has_percentiles = false;  ///< Also time single calls.
  bool is_profiled = false;      ///< No gate, and ranges for a profiler.
};

struct Selection {
  AlgorithmSelection algorithms;
  RankSelection ranks;
  CallSelection calls;
  TimingMode timing;
};

}  // namespace collrun::runner

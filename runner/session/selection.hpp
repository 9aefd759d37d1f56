// What the user chose to run. An empty list leaves the choice to the subcommand.
#pragma once

#include <algorithm>

#include "host/tuning.hpp"
#include "spec/call_selection.hpp"
#include "spec/collective.hpp"

namespace collrun::runner {

enum class DeviceChoice : std::uint8_t { automatic, cuda, cpu };

struct Setting {
  std::string key;                  ///< No other setting has it.
  std::vector<std::string> values;  ///< Each makes a variant of the algorithms that have this option.
};

struct AlgorithmSelection {
  std::vector<std::string> plugins;
  std::vector<std::string> globs;
  std::vector<std::string> baselines;  ///< Globs. With none, the algorithms that say that they are.
  std::vector<const Collective*> collectives;
  std::vector<Setting> settings;
  std::shared_ptr<const Tuning> tuning;  ///< Null without --tuning.

  [[nodiscard]] bool sets(const std::string& option) const {
    return std::ranges::count(settings, option, &Setting::key) > 0;
  }
};

struct RankSelection {
  DeviceChoice device = DeviceChoice::automatic;
  std::optional<int> per_process;
};

struct TimingMode {
  std::uint64_t graph_replays = 0;  ///< In a sample of a call that is captured.
  bool rewrites = false;            ///< Time single calls, on buffers that the ranks use in between.
};

struct Selection {
  AlgorithmSelection algorithms;
  RankSelection ranks;
  CallSelection calls;
  TimingMode timing;
};

}  // namespace collrun::runner

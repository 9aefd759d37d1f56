// Every bundled allreduce and reduce: it takes a list of paths by size from its plugin, and does the rest.
#pragma once

#include <collrun/plugin.hpp>

#include <optional>

#include "collrun/kernels/reduce/sliced.hpp"
#include "collrun/support/queue.hpp"
#include "support/bypass.hpp"
#include "support/paths.hpp"
#include "support/size_limits.hpp"

namespace collrun::support {

/// What the peer-pointer kernels promise, and which promises remain when a switch does the arithmetic.
inline constexpr std::uint64_t multicast_promises = COLLRUN_PROMISES_IN_PLACE | COLLRUN_PROMISES_GRAPH_CAPTURE |
                                                    COLLRUN_PROMISES_SAME_BITS_ON_ALL_RANKS |
                                                    COLLRUN_PROMISES_FP32_ACCUMULATION;
inline constexpr std::uint64_t fold_promises = multicast_promises | COLLRUN_PROMISES_SAME_BITS_IN_EVERY_RUN |
                                               COLLRUN_PROMISES_SAME_BITS_AT_EVERY_SIZE |
                                               COLLRUN_PROMISES_NAN_AND_ZERO_RULES;

inline constexpr collrun_option root_folds_option =
    choice_option("root_folds", "how much the root folds itself", "auto", "auto,nothing,slice,everything");

class Reducer {
 public:
  static Support supports(const Query& query, const Settings& settings, PathsBySize paths);
  Reducer(const Setup& setup, const Settings& settings, PathsBySize paths);

  void launch(const collrun_call& call);

 private:
  const std::uint64_t* exchange_scalars(const Queue& queue, const collrun_call& call);
  void push(const Queue& queue, const collrun_call& call, Scheme scheme, const PushKernel& kernel);
  void slice(const Queue& queue, const collrun_call& call, const Path& path, const SlicedKernel& kernel);
  void stage(const Queue& queue, const collrun_call& call, const Path& path, const SlicedKernel& kernel);
  void launch_sliced(const Queue& queue, const Path& path, const SlicedKernel& kernel, std::uint64_t count,
                     std::uint64_t element_bytes, const kernels::Bypass& bypass = {});

  const collrun_team* team_;
  Settings settings_;
  PathsBySize paths_;
  std::uint64_t max_bytes_;
  bool is_rooted_;
  std::optional<kernels::RootFolds> root_folds_;  ///< Empty if it depends on the size.
  BypassRule bypass_;
  const collrun_allocation* scratch_ = nullptr;
  std::uint32_t* tickets_ = nullptr;
  kernels::Area flagged_area_;
  kernels::Area one_shot_area_;
  std::uint32_t staging_offset_ = 0;
  std::uint64_t staging_bytes_ = 0;
  // Kept between calls only so that their constant parts are filled once.
  kernels::ScalarArgs scalar_args_{};
  kernels::PushArgs push_args_{};
  kernels::SlicedArgs sliced_args_{};
};

/// The class to give to Plugin::add.
template <PathsBySize (*paths_of)(const Settings&, const Options&)>
class ReductionAlgorithm {
 public:
  static Support supports(const Query& query) {
    const Settings settings(query.description, query.team, query.options);
    return Reducer::supports(query, settings, paths_of(settings, query.options));
  }

  explicit ReductionAlgorithm(const Setup& setup)
      : ReductionAlgorithm(setup, Settings(setup.description, setup.team, setup.options)) {}

  void launch(const collrun_call& call) { reducer_.launch(call); }

 private:
  ReductionAlgorithm(const Setup& setup, const Settings& settings)
      : reducer_(setup, settings, paths_of(settings, setup.options)) {}

  Reducer reducer_;
};

/// Adds a multicast algorithm, and its emulation under another name.
template <class Hardware, class Emulated>
void add_with_emulation(Plugin& plugin, const char* emulated_name, Description description) {
  Description emulation = description;
  emulation.name = emulated_name;
  emulation.emulates = description.name;
  emulation.promises = fold_promises;
  description.needs = COLLRUN_NEEDS_MULTICAST;
  description.promises = multicast_promises;
  add_for_devices<Hardware>(plugin, std::move(description));
  add_for_devices<Emulated>(plugin, std::move(emulation));
}

}  // namespace collrun::support

// Every bundled allreduce, reduce and reduce-scatter: it takes a list of paths by size from its plugin, and does the
// rest.
#pragma once

#include <collrun/plugin.hpp>

#include "support/multicast_algorithm.hpp"
#include "support/reduction_pushes.hpp"
#include "support/size_limits.hpp"
#include "support/symmetric_reductions.hpp"

namespace collrun::support {

/// What the peer-pointer kernels promise, and which promises remain when a switch does the arithmetic.
inline constexpr std::uint64_t multicast_promises =
    COLLRUN_PROMISES_IN_PLACE | COLLRUN_PROMISES_GRAPH_CAPTURE | COLLRUN_PROMISES_APPLICATION_BUFFERS |
    COLLRUN_PROMISES_SAME_BITS_ON_ALL_RANKS | COLLRUN_PROMISES_FP32_ACCUMULATION;
inline constexpr std::uint64_t fold_promises = multicast_promises | COLLRUN_PROMISES_SAME_BITS_IN_EVERY_RUN |
                                               COLLRUN_PROMISES_SAME_BITS_AT_EVERY_SIZE |
                                               COLLRUN_PROMISES_NAN_AND_ZERO_RULES;

class Reducer {
 public:
  static Support supports(const Query& query, const Settings& settings, PathsBySize paths);
  Reducer(const Setup& setup, const Settings& settings, PathsBySize paths);

  void launch(const collrun_call& call);

 private:
  const collrun_team* team_;
  Settings settings_;
  PathsBySize paths_;
  std::uint64_t max_bytes_;
  bool is_rooted_;
  ScratchLayout layout_;
  ReductionPushes pushes_;
  SymmetricReductions symmetric_;
};

/// The class to give to Plugin::add.
template <PathsBySize (*paths_of)(const Settings&, const Options&)>
class ReductionAlgorithm {
 public:
  static Support supports(const Query& query) {
    const Settings settings(query.description, query.team, query.options);
    return Reducer::supports(query, settings, paths_of(settings, query.options));
  }

  explicit ReductionAlgorithm(const Setup& setup) : ReductionAlgorithm(setup, accepted_settings(setup)) {}

  void launch(const collrun_call& call) { reducer_.launch(call); }

 private:
  ReductionAlgorithm(const Setup& setup, const Settings& settings)
      : reducer_(setup, settings, paths_of(settings, setup.options)) {}

  Reducer reducer_;
};

/// Adds a multicast reduction, and its emulation under another name.
template <class Hardware, class Emulated>
void add_reduction_with_emulation(Plugin& plugin, const char* emulated_name, Description description) {
  description.promises = multicast_promises;
  add_with_emulation<Hardware, Emulated>(plugin, emulated_name, std::move(description), fold_promises);
}

}  // namespace collrun::support

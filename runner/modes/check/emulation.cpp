#include "modes/check/emulation.hpp"

namespace collrun::runner {

ChosenAlgorithms choose_emulated(ChosenAlgorithms chosen, const World& world) {
  ChosenAlgorithms emulated{chosen.backend, chosen.world};
  // Multimem takes sm_90, and two ranks or more.
  const bool can_emulate =
      world.team().compute_capability >= 90 && world.size() > 1 && world.unavailable().peers.empty();
  if (!can_emulate || world.unavailable().multicast.empty()) return emulated;

  emulated.world.wants = {};
  for (Variant& variant : chosen.variants) {
    const Algorithm& algorithm = variant.algorithm();
    const bool uses_it = algorithm.needs(COLLRUN_NEEDS_MULTICAST) || algorithm.has_trait(COLLRUN_TRAIT_USES_MULTICAST);
    // The memory of a plugin's own allocator gets no emulated multicast pointer.
    if (!uses_it || algorithm.has_trait(COLLRUN_TRAIT_BLOCKS_IN_LAUNCH) || algorithm.needs(COLLRUN_NEEDS_OWN_ALLOCATOR))
      continue;
    emulated.variants.push_back(std::move(variant));
    add_wanted_features(emulated.world.wants, algorithm);
  }
  emulated.world.wants.multicast = false;
  emulated.world.emulates_multicast = true;
  emulated.notes.push_back(fmt::format(
      "Where a name ends in {}, the plugin's own PTX ran with a loop over the ranks for each multimem instruction.",
      emulation_label));
  return emulated;
}

}  // namespace collrun::runner

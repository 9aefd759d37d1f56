// From the catalog and the user's choices to the algorithms that run, and their device.
#pragma once

#include "backends/backend.hpp"
#include "ranks/world.hpp"
#include "results/overview.hpp"
#include "session/job.hpp"

namespace collrun::runner {

/// The variants point into the job's catalog.
struct ChosenAlgorithms {
  std::shared_ptr<const Backend> backend;
  WorldPlan world;
  std::vector<Variant> variants;
  Skips skips;
  Skips unselected;  ///< What the user named and their other flags rule out. A Session adds it to the skips.
  std::vector<std::string> notes;  ///< Sentences for the report's head.
};

/// Chooses the device and the algorithms, and checks the options. It starts CUDA if a selected algorithm uses it.
ChosenAlgorithms choose_algorithms(const Job& job);

/// Those of the variants, each once.
Algorithms algorithms_of(const std::vector<Variant>& variants);

/// The values that --set gives the option, or else its default.
std::vector<OptionValue> values_to_try(const Algorithm& algorithm, const Option& option,
                                       const AlgorithmSelection& selection);

/// For a step that narrowed `before` to `after`. Each --plugin and each glob that the step left with no algorithm gets
/// its former algorithms listed in `skips`.
void list_dropped_names(const AlgorithmSelection& selection, const Algorithms& before, const Algorithms& after,
                        const std::string& reason, Skips& skips);

}  // namespace collrun::runner

// Applying --tuning: from the file's choices to variants of the lineup's algorithms.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "plan/lineup.hpp"
#include "plan/tuning.hpp"

namespace collrun::runner {

/// The file only chooses among what is selected: it loads no plugin, and --set overrides its options. Whatever it names
/// in vain gets a warning.
class TunedVariants {
 public:
  /// The selection has a tuning, and the lineup fits the world. The variants that are returned live in the lineup.
  TunedVariants(const Selection& selection, Lineup& lineup, World& world)
      : selection_(selection), tuning_(*selection.tuning), lineup_(lineup), world_(world) {}

  /// The first choice that is selected and takes the call, once for each combination of --set. Empty if there is none.
  std::vector<const Variant*> for_call(const CallSpec& call, std::uint64_t swept_bytes);

  /// Replaces the lineup's variants by those that win at some size. A collective without any keeps its variants.
  void keep_winners();

 private:
  const std::vector<const Variant*>& variants_of(const Choice& choice, const std::string& collective);
  const Variant& with_options(const Variant& selected, const Choice& choice);
  void warn(const std::string& text);

  const Selection& selection_;
  const Tuning& tuning_;
  Lineup& lineup_;
  World& world_;
  std::map<CallTraits, const TunedCall*> nearest_;
  std::map<std::string, std::vector<const Variant*>> resolved_;
  std::set<std::string> warned_;
  std::set<std::string> borrowers_;  // The collectives with a call that was not tuned.
};

/// Warns of each way in which this run differs from the one that was tuned. `context` is from run_context.
void warn_of_other_setup(const Tuning& tuning, const nlohmann::ordered_json& context, Link& link);

}  // namespace collrun::runner

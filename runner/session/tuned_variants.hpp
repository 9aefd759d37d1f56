// Applying --tuning: from the file's choices to variants of the session's algorithms.
#pragma once

#include <list>
#include <set>

#include "session/session.hpp"

namespace collrun::runner {

/// The file only chooses among what is selected: it loads no plugin, and --set overrides its options. Whatever it names
/// in vain gets a warning.
class TunedVariants {
 public:
  /// The selection has a tuning. The variants that are returned live as long as this object and the session.
  explicit TunedVariants(Session& session) : session_(session) {}

  /// Warns of each way in which this run differs from the one that was tuned.
  void warn_of_other_setup() const;

  /// The first choice that is selected and takes the call, once for each combination of --set. Empty if there is none.
  std::vector<const Variant*> for_call(const CallSpec& call, std::uint64_t swept_bytes);

  /// With the options of its first choice that takes the call. Without one, as it is.
  const Variant& at_its_best(const Variant& selected, const CallSpec& call, std::uint64_t swept_bytes);

  /// Replaces the session's variants by those that win at some size. A collective without any keeps its variants.
  void keep_winners();

 private:
  /// Null if the collective was not tuned.
  const TunedCall* nearest_to(const CallSpec& call);
  std::vector<const Variant*> variants_that_take(const CallSpec& call, const Choice& choice);
  const std::vector<const Variant*>& variants_of(const Choice& choice, const std::string& collective);
  const Variant& with_options(const Variant& selected, const Choice& choice);
  void warn(const std::string& text);

  Session& session_;
  const AlgorithmSelection& selection_ = session_.selection.algorithms;
  const Tuning& tuning_ = *selection_.tuning;
  ChosenAlgorithms& chosen_ = session_.chosen;
  std::list<Variant> tuned_;  // The session's algorithms with the options that the file gives them.
  std::map<CallKeys, const TunedCall*> nearest_;
  std::map<std::string, std::vector<const Variant*>> resolved_;
  std::set<std::string> warned_;
  std::set<std::string> with_untuned_call_;  // Collectives.
};

}  // namespace collrun::runner

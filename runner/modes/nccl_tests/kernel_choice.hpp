// Which algorithm a *_perf program runs. Only these programs know plugins by name.
#pragma once

#include "modes/nccl_tests/options.hpp"
#include "session/tuned_variants.hpp"

namespace collrun::runner {

/// Fails unless some variant is left, each with one value for every option.
void require_variants(const ChosenAlgorithms& chosen, const AlgorithmSelection& selection, Exit code);

/// One kernel for the whole table or, with --tuning, one for each row.
class KernelChoice {
 public:
  KernelChoice(const PerfOptions& options, Session& session);

  /// The call is that of the row's first half, which is out of place.
  const Variant& for_row(const CallSpec& call, std::uint64_t swept_bytes);
  /// "ar_lsa.auto", or "the tuning's choice".
  [[nodiscard]] std::string name() const;

 private:
  [[nodiscard]] const Variant& untuned() const;
  void warn_of_unused_names() const;

  const PerfOptions& options_;
  const Session& session_;
  const ChosenAlgorithms& chosen_ = session_.chosen;
  std::optional<TunedVariants> tuned_;
};

/// A reason for a skip, in which the advice to use a flag of `collrun run` names the flag of these programs instead.
std::string with_perf_flags(std::string reason);

}  // namespace collrun::runner

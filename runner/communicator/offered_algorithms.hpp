// The plugins of a communicator, and the order in which a call tries their algorithms.
#pragma once

#include <deque>

#include "communicator/settings.hpp"
#include "host/services.hpp"
#include "host/tuning.hpp"

namespace collrun::runner {

class OfferedAlgorithms {
 public:
  /// Loads the plugins and the tuning file.
  OfferedAlgorithms(const CommunicatorSettings& settings, Log& log);

  /// Every one that some call may take.
  [[nodiscard]] const std::deque<Variant>& variants() const { return variants_; }
  /// Whether the caller asked for it, so that its absence is worth a warning.
  [[nodiscard]] bool was_asked_for(const Variant& variant) const;
  /// Throws a usage Failure for a collective that no algorithm serves.
  [[nodiscard]] const Collective& collective_named(std::string_view name) const;
  /// The preferred one first.
  [[nodiscard]] std::vector<const Variant*> candidates(const CallSpec& call, std::uint64_t swept_bytes) const;
  /// What all ranks must agree on.
  [[nodiscard]] std::vector<std::string> facts() const;

 private:
  [[nodiscard]] bool is_wanted(const std::string& collective) const;
  [[nodiscard]] bool is_usable(const Algorithm& algorithm) const;
  std::size_t load(const std::string& given);
  void load_tuned_plugins();
  [[nodiscard]] const Algorithm* algorithm_of(const std::string& collective, const Choice& choice) const;
  void add_named(const LoadedPlugin& plugin);
  void add_tuned(const std::string& collective, const std::vector<Choice>& choices);
  const Variant& variant_of(const Algorithm& algorithm, const std::map<std::string, std::string>& options = {});

  const CommunicatorSettings& settings_;
  Log& log_;
  Tuning tuning_;
  Catalog catalog_;
  std::deque<Variant> variants_;
  std::vector<const Variant*> named_;
  std::vector<const Variant*> bundled_;
  std::map<std::string, const Variant*> tuned_;  // By collective and choice.
};

}  // namespace collrun::runner

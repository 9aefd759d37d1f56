#include "modes/check/option_variants.hpp"

#include <algorithm>

namespace collrun::runner {

std::vector<std::string> candidates_to_check(const Option& option) {
  std::vector<std::string> candidates = option.candidates;
  if (option.name == first_epoch_name && option.kind == COLLRUN_OPTION_INTEGER) {
    // The calls that warm an instance up come first, and the wrap should fall among those that race.
    constexpr std::int64_t epochs_before_wrap = 48;
    const std::int64_t last = std::min<std::int64_t>(option.maximum, UINT32_MAX);
    if (last > epochs_before_wrap)
      candidates.push_back(std::to_string(std::max(last - epochs_before_wrap, option.minimum)));
  }
  return candidates;
}

std::vector<Variant> option_variants(const Variant& base, const AlgorithmSelection& selection) {
  std::vector<Variant> variants;
  const std::vector<Option>& options = base.algorithm().options;
  for (std::size_t place = 0; place < options.size(); ++place) {
    if (selection.sets(base.algorithm(), options[place].name) || base.changed().contains(options[place].name)) continue;
    for (const std::string& candidate : candidates_to_check(options[place])) {
      std::vector<OptionValue> values = base.option_values();
      values[place] = options[place].parse(candidate);
      if (values[place].text == base.option_values()[place].text) continue;
      variants.emplace_back(base.algorithm(), std::move(values), base.is_baseline());
    }
  }
  return variants;
}

}  // namespace collrun::runner

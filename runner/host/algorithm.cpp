#include "host/algorithm.hpp"

#include <algorithm>

#include "base/failure.hpp"
#include "base/text.hpp"

namespace collrun::runner {

bool Algorithm::needs_extension(std::string_view id) const {
  return std::find(needed_extensions.begin(), needed_extensions.end(), id) != needed_extensions.end();
}

bool Algorithm::matches(const std::vector<std::string>& globs) const {
  return std::ranges::any_of(
      globs, [&](const std::string& glob) { return glob_matches(glob, name) || glob_matches(glob, full_name()); });
}

Algorithms algorithms_of(const Catalog& catalog) {
  Algorithms all;
  for (const LoadedPlugin& plugin : catalog) {
    for (const Algorithm& algorithm : plugin.algorithms) all.push_back(&algorithm);
  }
  return all;
}

std::vector<const Collective*> collectives_of(const Catalog& catalog) {
  std::vector<const Collective*> all(all_collectives().begin(), all_collectives().end());
  for (const LoadedPlugin& plugin : catalog) {
    for (const std::shared_ptr<const Declaration>& declared : plugin.declarations) {
      const auto earlier = std::ranges::find(all, declared->name, &Collective::name);
      if (earlier == all.end()) {
        all.push_back(&declared->collective);
      } else if ((*earlier)->declaration->signature() != declared->signature()) {
        fail(Exit::error, "{} and {} both declare the collective {}, with other operands or parameters. Load one.",
             (*earlier)->declaration->plugin, plugin.name, declared->name);
      }
    }
  }
  return all;
}

void link_collectives(Catalog& catalog) {
  const std::vector<const Collective*> all = collectives_of(catalog);
  for (LoadedPlugin& plugin : catalog) {
    for (Algorithm& algorithm : plugin.algorithms) {
      const auto found = std::ranges::find(all, algorithm.collective, &Collective::name);
      // ABI 1.0 has no operands.
      const bool is_known = found != all.end() && ((*found)->declaration == nullptr || plugin.abi_minor >= 1);
      algorithm.definition = is_known ? *found : nullptr;
    }
  }
}

}  // namespace collrun::runner

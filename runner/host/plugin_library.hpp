// Loading one shared library as a plugin, and reading the table that its entry point returns.
#pragma once

#include <filesystem>

#include "host/algorithm.hpp"

namespace collrun::runner {

// Both functions throw a Failure whose text completes "cannot load FILE: ".

/// Finds what the system's loader would report badly, or not at all.
void check_plugin_file(const std::filesystem::path& file);

/// Runs the plugin's constructors in this process. The library stays loaded for good.
LoadedPlugin open_plugin(const std::filesystem::path& file);

/// Checks every field, and throws a Failure that says which is wrong. `path` names the plugin.
LoadedPlugin read_table(const collrun_plugin* table, const std::string& path);

/// Empty, or why the algorithm is never run: the error bound that it declares tells no right result from a wrong one.
std::string why_bound_is_refused(const Algorithm& algorithm);

}  // namespace collrun::runner

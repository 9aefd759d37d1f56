// Finding plugin files. Only a file that the user names is ever taken from the current directory.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace collrun::runner {

bool is_python_plugin(const std::filesystem::path& file);

/// The file's name without lib and .so, or without .py. A plugin.py has the name of its folder.
std::string plugin_name_of(const std::filesystem::path& file);

/// The absolute path that `--plugin given` means.
std::filesystem::path locate_plugin(const std::string& given);

/// Every .so in the plugin folders, folder by folder and then by name.
std::vector<std::filesystem::path> discover_plugins();

/// The files that a run with these values of --plugin would load, as far as they can be found.
std::vector<std::string> plugin_files(const std::vector<std::string>& named);

}  // namespace collrun::runner

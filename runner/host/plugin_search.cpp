#include "host/plugin_search.hpp"

#include <algorithm>

#include "base/environment.hpp"
#include "base/failure.hpp"
#include "base/installation.hpp"
#include "base/text.hpp"

namespace collrun::runner {
namespace {

namespace fs = std::filesystem;

bool is_present(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

/// Links in the folders are resolved. One in the last part is kept, since that part names the plugin.
fs::path absolute_file(const fs::path& path) {
  const fs::path whole = fs::absolute(path);
  std::error_code error;
  const fs::path folder = fs::canonical(whole.parent_path(), error);
  return error ? whole : folder / whole.filename();
}

std::vector<fs::path> plugin_folders() {
  std::vector<fs::path> folders;
  for (const std::string& folder : split(environment_value("COLLRUN_PLUGIN_PATH"), ':')) {
    if (!folder.empty()) folders.emplace_back(folder);
  }
  folders.push_back(installation_prefix() / "lib" / "collrun");
  return folders;
}

}  // namespace

bool is_python_plugin(const fs::path& file) { return file.extension() == ".py"; }

std::string plugin_name_of(const fs::path& file) {
  if (is_python_plugin(file)) return (file.stem() == "plugin" ? file.parent_path().filename() : file.stem()).string();
  std::string name = file.filename();
  if (name.ends_with(".so")) name.resize(name.size() - 3);
  return name.starts_with("lib") ? name.substr(3) : name;
}

fs::path locate_plugin(const std::string& given) {
  const bool is_file_name = given.ends_with(".so") || is_python_plugin(given);
  if (given.find('/') != std::string::npos || (is_file_name && is_present(given))) {
    if (!is_present(given)) fail(Exit::error, "cannot load {}: there is no such file.", printable(given));
    return absolute_file(given);
  }
  const std::vector<std::string> names =
      is_file_name ? std::vector{given, "lib" + given} : std::vector{"lib" + given + ".so", given + ".so"};
  std::vector<std::string> searched;
  for (const fs::path& folder : plugin_folders()) {
    for (const std::string& name : names) {
      if (is_present(folder / name)) return absolute_file(folder / name);
    }
    searched.push_back(printable(folder.string()));
  }
  fail(Exit::error,
       "cannot find the plugin {} in {}. Give its path, or add its folder to COLLRUN_PLUGIN_PATH; "
       "`collrun list` shows those found.",
       printable(given), join(searched, " or "));
}

std::vector<fs::path> discover_plugins() {
  std::vector<fs::path> files;
  for (const fs::path& folder : plugin_folders()) {
    const auto first = static_cast<std::ptrdiff_t>(files.size());
    std::error_code unreadable;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, unreadable)) {
      if (entry.path().extension() == ".so") files.push_back(absolute_file(entry.path()));
    }
    std::sort(files.begin() + first, files.end());
  }
  return files;
}

std::vector<std::string> plugin_files(const std::vector<std::string>& named) {
  std::vector<std::string> files;
  if (named.empty()) {
    for (const fs::path& file : discover_plugins()) files.push_back(file);
  }
  for (const std::string& given : named) {
    try {
      files.push_back(locate_plugin(given));
    } catch (const Failure&) {
      continue;  // Loading it will say why.
    }
  }
  return files;
}

}  // namespace collrun::runner

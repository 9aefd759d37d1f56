// The project that `collrun new` writes: a starter from sdk/starters, with its blanks filled in.
#pragma once

#include <array>
#include <filesystem>
#include <map>
#include <string>
#include <string_view>

namespace collrun::runner {

/// The text of each file, by name.
using FileTexts = std::map<std::string, std::string>;

/// Makes `folder` and its parents where they are missing. Fails, and leaves everything as it was, if a name is taken or
/// a file cannot be written.
void write_new_files(const std::filesystem::path& folder, const FileTexts& files);

struct Language {
  std::string_view name;  ///< Also the starter's folder.
  std::string_view kernel_file;
  bool runs_on_gpu = false;

  [[nodiscard]] bool is_python() const { return kernel_file.ends_with(".py"); }
};

inline constexpr std::array languages{Language{"cuda", "allreduce.hpp", true}, Language{"c++", "plugin.cpp"},
                                      Language{"c", "plugin.c"}, Language{"python", "plugin.py"},
                                      Language{"triton", "plugin.py", true}};

/// CUDA if the starter's build would find nvcc, and otherwise C++.
const Language& default_language();

/// The folder's name, made fit to name a plugin and a CMake target.
std::string plugin_name_for(const std::filesystem::path& folder);

/// How the user can start this program from any folder, as a word for the shell.
std::string collrun_word();

FileTexts project_files(const Language& language, const std::string& name);

}  // namespace collrun::runner

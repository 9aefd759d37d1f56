#include "cli/new_project.hpp"

#include <unistd.h>

#include <algorithm>

#include "base/environment.hpp"
#include "base/failure.hpp"
#include "base/installation.hpp"
#include "base/text.hpp"
#include "base/text_file.hpp"

namespace collrun::runner {
namespace {

/// Names that CMake or its generators keep for themselves, and libraries that the CUDA starter links.
constexpr std::string_view taken_target_names =
    " all clean depend edit_cache help install package package_source preinstall rebuild_cache test CMakeFiles Makefile"
    " ALL_BUILD INSTALL PACKAGE RUN_TESTS ZERO_CHECK cudadevrt cudart_static dl pthread rt ";

/// Empty if none of the folders, which colons separate, has the program.
std::filesystem::path find_program(const std::string& name, const std::string& folders) {
  for (const std::string& folder : split(folders, ':')) {
    std::filesystem::path file = std::filesystem::path(folder) / name;
    std::error_code ignored;
    if (is_regular_file(file, ignored) && access(file.c_str(), X_OK) == 0) return file;
  }
  return {};
}

bool has_nvcc() {
  std::string folders = environment_value("PATH") + ":/usr/local/cuda/bin";
  for (const char* home : {"CUDA_HOME", "CUDA_PATH"}) {
    if (!environment_value(home).empty()) folders += ":" + environment_value(home) + "/bin";
  }
  const std::string chosen = environment_value("CUDACXX");  // Flags may follow the program.
  return !find_program(chosen.empty() ? "nvcc" : chosen.substr(0, chosen.find(" -")), folders).empty();
}

/// The flags that time something worth beating beside the starter.
std::string rival_flags(const Language& language) {
  std::error_code ignored;
  if (language.runs_on_gpu && exists(installation_prefix() / "lib/collrun/libnccl_baseline.so", ignored)) {
    return "--plugin nccl_baseline";
  }
  return std::string("--plugin ar_lsa --algo sliced --baseline auto") + (language.runs_on_gpu ? "" : " --device cpu");
}

/// For the inside of a quoted CMake argument.
std::string cmake_escaped(const std::string& text) {
  std::string escaped = text;
  for (const char* special : {"\\", "\"", "$", ";"})
    escaped = replace_all(escaped, special, std::string("\\") + special);
  return escaped;
}

[[noreturn]] void fail_for_starter(const std::filesystem::path& path) {
  fail(Exit::error, "cannot read {}. Keep the program in the tree that it was installed with, or install it again.",
       printable(path.string()));
}

/// In one pass, so that a value is never taken for a blank.
std::string fill_blanks(const std::filesystem::path& source, const std::map<std::string, std::string>& values) {
  if (access(source.c_str(), R_OK) != 0) fail_for_starter(source);
  const std::string text = read_bytes(source);
  std::string filled;
  for (std::size_t at = 0; at < text.size();) {
    const auto blank = std::find_if(values.begin(), values.end(), [&](const auto& value) {
      return text.compare(at, value.first.size(), value.first) == 0;
    });
    filled += blank != values.end() ? blank->second : text.substr(at, 1);
    at += blank != values.end() ? blank->first.size() : 1;
  }
  return filled;
}

}  // namespace

const Language& default_language() { return languages[has_nvcc() ? 0 : 1]; }

std::string plugin_name_for(const std::filesystem::path& folder) {
  std::error_code error;
  const std::filesystem::path whole = std::filesystem::absolute(folder, error).lexically_normal();
  const std::string given = (whole.has_filename() ? whole : whole.parent_path()).filename();
  std::string name;
  bool after_gap = false;
  for (const char character : given) {
    const bool fits = is_name({&character, 1});
    if (fits && after_gap && !name.empty()) name += '_';
    if (fits) name += character;
    after_gap = !fits;
  }
  if (!is_name(name)) {
    fail(Exit::usage, "cannot name a plugin after the folder '{}'. Choose one with 1 to 100 ASCII letters and digits.",
         printable(folder.string()));
  }
  return taken_target_names.find(" " + name + " ") == std::string_view::npos ? name : name + "_plugin";
}

std::string collrun_word() {
  const std::filesystem::path found = find_program("collrun", environment_value("PATH"));
  std::error_code ignored;
  return found.is_absolute() && equivalent(found, program_to_start(), ignored)
             ? "collrun"
             : shell_word(program_to_start().string());
}

FileTexts project_files(const Language& language, const std::string& name) {
  const std::map<std::string, std::string> values{
      {"@NAME@", name},
      {"@KERNEL@", std::string(language.kernel_file)},
      {"@RIVAL@", rival_flags(language)},
      {"@COLLRUN@", collrun_word()},
      {"@PREFIX@", cmake_escaped(installation_prefix())},
      {"@MANUAL@", printable((installation_prefix() / "share/doc/collrun/sdk" /
                              (language.is_python() ? "docs/python.md" : "README.md"))
                                 .string())}};
  const std::filesystem::path starters = installation_prefix() / "share/collrun/starters";
  FileTexts files{
      {"README.md", fill_blanks(starters / (language.is_python() ? "README.python.md.in" : "README.md.in"), values)}};
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator(starters / language.name, error)) {
    if (entry.is_regular_file()) files[entry.path().filename()] = fill_blanks(entry.path(), values);
  }
  if (!files.contains(std::string(language.kernel_file))) {
    fail_for_starter(starters / language.name / language.kernel_file);
  }
  return files;
}

}  // namespace collrun::runner

#include "cli/python.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "base/environment.hpp"
#include "base/installation.hpp"
#include "base/lists.hpp"
#include "base/text.hpp"
#include "cli/completion.hpp"
#include "host/plugin_search.hpp"
#include "supervise/python_plugins.hpp"

namespace collrun::runner {
namespace {

/// It takes the package that belongs to this program, whatever the environment holds, and nothing from the current
/// folder.
constexpr const char* python_start = R"(import sys
assert sys.version_info >= (3, 10), "collrun needs Python 3.10 or later. Name one in COLLRUN_PYTHON."
sys.path[:] = [sys.argv.pop(1), *filter(None, sys.path)]
from collrun.hosting.interpreter import main
del sys.path[0]
main())";

/// Empty if there is none.
std::string first_python_plugin(const std::vector<std::string>& words) {
  for (std::size_t place = 0; place < words.size(); ++place) {
    const std::string& word = words[place];
    if (!is_python_plugin(word)) continue;
    if (word.starts_with("--plugin=")) return word.substr(word.find('=') + 1);
    if (place > 0 && words[place - 1] == "--plugin") return word;
  }
  return {};
}

/// The folder that holds the package. A wheel's package is the installed tree itself.
std::filesystem::path python_folder() {
  std::error_code ignored;
  const std::filesystem::path& prefix = installation_prefix();
  return exists(prefix / "__init__.py", ignored) ? prefix.parent_path() : prefix / "share/collrun/python";
}

}  // namespace

void move_into_python_if_needed(const std::vector<std::string>& words) {
  const std::string plugin = first_python_plugin(words);
  if (plugin.empty() || runs_in_python() || words.front() == completion_request) return;
  const std::string python =
      environment_value(python_variable).empty() ? "python3" : environment_value(python_variable);
  std::vector<std::string> command{python, "-c", python_start, python_folder(), program_invocation_name};
  append(command, words);
  std::vector<char*> arguments(command.size() + 1);
  std::ranges::transform(command, arguments.begin(), [](std::string& word) { return word.data(); });
  execvp(python.c_str(), arguments.data());
  fail(Exit::error, "cannot load {}: {} does not start ({}). Name your interpreter in {}.", printable(plugin),
       printable(python), std::strerror(errno), python_variable);
}

}  // namespace collrun::runner

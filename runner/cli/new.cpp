// collrun new: a plugin project to start from.
#include "base/failure.hpp"
#include "base/output.hpp"
#include "base/text.hpp"
#include "cli/commands.hpp"
#include "cli/flags.hpp"
#include "cli/new_project.hpp"

namespace collrun::runner {

int new_command(const std::vector<std::string>& words) {
  Flags flags("collrun new", "Writes a small plugin project that builds and passes `collrun check`.",
              "The plugin is named after DIR, which may exist. No file is overwritten.\n\n"
              "Examples:\n  collrun new my_allreduce\n  collrun new my_sum --language triton");
  const std::vector<std::string> language_names = names_in(languages);
  std::vector<std::string> folders;
  const Language* language = &default_language();
  flags.value("folder", "DIR", "Where to write it", append_to(folders));
  flags.value(
      "--language", join(language_names, "|"), "The default is cuda where nvcc is found, and otherwise c++",
      [&](const std::string& text) { language = &languages[parse_choice(text, "--language", language_names)]; });
  if (!flags.parse(words)) return 0;
  if (folders.size() != 1 || folders.front().empty()) {
    fail(Exit::usage, "give one folder, as in `collrun new my_allreduce`. See collrun new --help.");
  }

  const std::string& folder = folders.front();
  const std::string name = plugin_name_for(folder);
  write_new_files(folder, project_files(*language, name));
  const std::string steps =
      language->is_python()
          ? fmt::format("{} check --plugin plugin.py", collrun_word())
          : fmt::format("cmake -S . -B build && cmake --build build\n  {} check --plugin build/lib{}.so",
                        collrun_word(), name);
  print(fmt::format("Wrote the {} plugin {}. Its README.md goes on from here:\n\n  cd {}\n  {}\n", language->name, name,
                    shell_word(folder.starts_with('-') ? "./" + folder : folder), steps));
  return 0;
}

}  // namespace collrun::runner

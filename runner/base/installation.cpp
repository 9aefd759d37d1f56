#include "base/installation.hpp"

#include <dlfcn.h>
#include <link.h>

#include "base/environment.hpp"

namespace collrun::runner {
namespace {

/// Empty if this code is in a program.
const char* own_library() {
  Dl_info info{};
  void* object = nullptr;
  dladdr1(reinterpret_cast<void*>(&own_library), &info, &object, RTLD_DL_LINKMAP);
  return static_cast<const link_map*>(object)->l_name;
}

bool is_in_library() { return own_library()[0] != '\0'; }

}  // namespace

const std::filesystem::path& installation_prefix() {
  static const std::filesystem::path prefix =
      (is_in_library() ? std::filesystem::canonical(own_library()) : installed_program()).parent_path().parent_path();
  return prefix;
}

std::filesystem::path installed_program() {
  return is_in_library() ? installation_prefix() / "bin/collrun" : std::filesystem::read_symlink("/proc/self/exe");
}

std::filesystem::path program_to_start() {
  const std::filesystem::path command =
      std::filesystem::path(environment_value(python_variable)).replace_filename("collrun");
  std::error_code ignored;
  const bool is_wheel = exists(installation_prefix() / "__init__.py", ignored);
  return is_wheel && command.is_absolute() && exists(command, ignored) ? command : installed_program();
}

}  // namespace collrun::runner

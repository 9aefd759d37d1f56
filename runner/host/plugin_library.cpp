#include "host/plugin_library.hpp"

#include <dlfcn.h>
#include <elf.h>
#include <fcntl.h>
#include <link.h>
#include <unistd.h>

#include <boost/dll/shared_library.hpp>
#include <cerrno>
#include <cstring>

#include "base/descriptor.hpp"
#include "base/failure.hpp"
#include "base/text.hpp"

namespace collrun::runner {
void check_plugin_file(const std::filesystem::path& file) {
  std::error_code error;
  if (!std::filesystem::is_regular_file(file, error)) fail(Exit::error, "it is not a file.");
  const Descriptor opened(open(file.c_str(), O_RDONLY | O_CLOEXEC));
  if (!opened.is_open()) fail(Exit::error, "{}.", std::strerror(errno));
  const std::uintmax_t size = std::filesystem::file_size(file, error);
  ElfW(Ehdr) header{};
  const ssize_t got = read(opened.number(), &header, sizeof header);
  if (got < SELFMAG || std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0) {
    fail(Exit::error, "it is {}not a shared library. Build a plugin with collrun_add_plugin.",
         size == 0 ? "empty, " : "");
  }
  // Linkers put the section headers last.
  const std::uint64_t end = header.e_shoff + std::uint64_t{header.e_shnum} * header.e_shentsize;
  if (size < sizeof header || (header.e_ident[EI_CLASS] == ELFCLASS64 && size < end)) {
    fail(Exit::error, "it is truncated at {} bytes. Copy or build it again.", size);
  }
  ElfW(Ehdr) own{};
  const Descriptor program(open("/proc/self/exe", O_RDONLY | O_CLOEXEC));
  if (read(program.number(), &own, sizeof own) == sizeof own && own.e_machine != header.e_machine) {
    fail(Exit::error, "it is built for another processor architecture. Build it on this machine.");
  }
}

LoadedPlugin open_plugin(const std::filesystem::path& file) {
  constexpr const char* entry_point = "collrun_get_plugin";
  namespace dll = boost::dll;
  // Never unloaded: a plugin's threads and CUDA's exit handlers may still need its code.
  const auto mode = static_cast<dll::load_mode::type>(RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
  dll::shared_library library;
  std::error_code error;
  library.load(file, mode, error);
  if (error) {
    // Boost gives every failure the code of a bad file descriptor. Only the loader's own text has the cause.
    const char* const cause = dlerror();
    fail(Exit::error, "{}.", printable(cause != nullptr ? cause : "the system's loader refused it"));
  }
  if (!library.has(entry_point)) {
    fail(Exit::error, "it has no entry point {}, so it is not a collrun plugin. See collrun/plugin.h.", entry_point);
  }
  return read_table(library.get<const collrun_plugin*()>(entry_point)(), file);
}

}  // namespace collrun::runner

#include "ranks/mpi_module.hpp"

#include <dlfcn.h>

#include "base/installation.hpp"
#include "base/text.hpp"

namespace collrun::runner {
namespace {

std::string load_mpi_module() {
  if (COLLRUN_HAS_MPI == 0) return "this collrun was built without MPI";
  const auto file = installation_prefix() / "libexec/collrun/mpi.so";
  // Globally, because an MPI library's own modules expect to find its symbols.
  if (dlopen(file.c_str(), RTLD_NOW | RTLD_GLOBAL) != nullptr) return {};
  return fmt::format("the MPI that collrun was built with cannot be loaded ({})", printable(dlerror()));
}

}  // namespace

const std::string& why_no_mpi() {
  static const std::string cause = load_mpi_module();
  return cause;
}

std::unique_ptr<Processes> start_mpi(Worker& worker) {
  if (!why_no_mpi().empty()) return nullptr;
  const auto start = reinterpret_cast<decltype(&collrun_start_mpi)>(dlsym(RTLD_DEFAULT, "collrun_start_mpi"));
  return std::unique_ptr<Processes>(start(worker));
}

}  // namespace collrun::runner

#include "twins/plugin_ptx.hpp"

#include <collrun/extensions/ptx.h>
#include <sys/wait.h>

#include <boost/core/demangle.hpp>

#include <algorithm>
#include <bit>
#include <cstdio>
#include <filesystem>
#include <mutex>

#include "base/failure.hpp"
#include "base/text.hpp"
#include "host/plugin_search.hpp"

namespace collrun::runner {
namespace {

using memory_order::Module;

constexpr std::size_t nowhere = std::string::npos;

std::string file_name(const std::string& path) { return printable(std::filesystem::path(path).filename().string()); }

std::string advice(int target) {
  return fmt::format(
      "Build it with collrun_add_plugin, or with nvcc -lineinfo -gencode arch=compute_{0},code=compute_{0} too",
      target);
}

/// What `cuobjdump -ptx` prints, which is nothing for a file without device code.
std::string dump_ptx(const std::string& path) {
  const std::string command =
      R"(PATH="$PATH:${CUDA_HOME:-/usr/local/cuda}/bin" cuobjdump -ptx 2>&1 )" + shell_word(path);
  std::FILE* const pipe = popen(command.c_str(), "re");
  if (pipe == nullptr) throw NoTwin("cuobjdump cannot be started");
  std::string text;
  std::string chunk(1U << 16U, '\0');
  while (const std::size_t bytes = std::fread(chunk.data(), 1, chunk.size(), pipe)) text.append(chunk, 0, bytes);
  const int status = pclose(pipe);
  if (status == 0) return text;
  if (WIFEXITED(status) && WEXITSTATUS(status) == 127) {
    throw NoTwin(
        "there is no cuobjdump in PATH. It is in the CUDA Toolkit, and in NVIDIA's wheel nvidia-cuda-cuobjdump");
  }
  if (text.find("does not contain device code") != nowhere) return {};
  const std::string_view said = trim(text, " \n");
  throw NoTwin(fmt::format("cuobjdump cannot read {} ({}). Put that of the CUDA which built it first in PATH",
                           file_name(path), printable(said.substr(said.rfind('\n') + 1, 200))));
}

/// One translation unit's PTX for one target. It is parsed when a kernel of it is wanted.
struct Unit {
  std::string text;
  std::optional<Module> module;
};

/// Each unit follows a heading, and starts at its `.version`.
std::vector<Unit> split_units(std::string_view dump) {
  std::vector<Unit> units;
  for (std::size_t start = dump.find("\n.version "); start != nowhere; start = dump.find("\n.version ", start + 1)) {
    const std::size_t end = std::min(dump.find("\nFatbin ", start), dump.find("\nmember ", start));
    units.push_back({std::string(dump.substr(start + 1, end - start - 1))});
  }
  return units;
}

std::mutex ptx_mutex;

std::vector<Unit>& units_of(const std::string& path) {
  static std::map<std::string, std::vector<Unit>> by_path;
  const auto known = by_path.find(path);
  return known != by_path.end() ? known->second : by_path.emplace(path, split_units(dump_ptx(path))).first->second;
}

/// Copies of one template differ in their labels and line numbers.
std::ptrdiff_t statement_count(const Module& module, const std::string& kernel) {
  return std::ranges::count(module.find(kernel)->body, ';');
}

/// All zero if the algorithm has no such extension.
collrun_ptx ptx_extension_of(const Algorithm& algorithm) {
  const auto get = algorithm.table.get_extension;
  const void* const found = get != nullptr ? get(algorithm.original, COLLRUN_EXTENSION_PTX) : nullptr;
  if (found == nullptr) return {};
  constexpr std::size_t first_size = 32;
  const collrun_ptx extension =
      copy_struct(static_cast<const collrun_ptx*>(found), first_size, "the PTX extension of " + algorithm.full_name());
  check_array(extension.libraries, extension.library_count, "the libraries of " + algorithm.full_name());
  return extension;
}

const Module& offered_module(const KernelSource& kernel) {
  static std::map<std::string, std::optional<Module>> by_text;
  auto& [text, module] = *by_text.try_emplace(kernel.offered_ptx).first;
  if (!module) module.emplace(text);
  if (module->find(kernel.name) == nullptr)
    throw NoTwin(fmt::format("the PTX that it offers for {} has no such kernel", readable_kernel_name(kernel.name)));
  return *module;
}

/// Null if the file lacks it.
const Module* module_in_file(const std::string& path, const std::string& kernel, int target) {
  const std::string target_line = fmt::format("\n.target sm_{}", target);
  const Module* found = nullptr;
  for (Unit& unit : units_of(path)) {
    if (unit.text.find(target_line) == nowhere || unit.text.find(kernel) == nowhere) continue;
    if (!unit.module) unit.module.emplace(unit.text);
    const Module& module = *unit.module;
    const memory_order::Declaration* declaration = module.find(kernel);
    if (module.compute_capability != target || declaration == nullptr || declaration->body.empty()) continue;
    if (found != nullptr && found->target == module.target &&
        statement_count(*found, kernel) != statement_count(module, kernel)) {
      throw NoTwin(
          fmt::format("{} has two kernels called {}. Rename one", file_name(path), readable_kernel_name(kernel)), true);
    }
    // The driver prefers sm_90a to sm_90.
    if (found == nullptr || module.target.size() > found->target.size()) found = &module;
  }
  return found;
}

}  // namespace

KernelSource source_of(const Algorithm& algorithm, const CapturedKernel& kernel) {
  const auto ptx_of = ptx_extension_of(algorithm).ptx_of;
  const char* const text = ptx_of != nullptr
                               ? ptx_of(algorithm.original, std::bit_cast<void*>(kernel.handle), kernel.name.c_str())
                               : nullptr;
  return {kernel.name, kernel.ptx_target, whole_text(text)};
}

void require_ptx(const Algorithm& algorithm, int target) {
  if (ptx_extension_of(algorithm).struct_size != 0) return;
  const std::lock_guard lock(ptx_mutex);
  const std::string& path = algorithm.plugin_path;
  if (units_of(path).empty()) throw NoTwin(fmt::format("{} has no PTX. {}", file_name(path), advice(target)));
}

const Module& module_with(const Algorithm& algorithm, const KernelSource& kernel) {
  const collrun_ptx extension = ptx_extension_of(algorithm);
  std::vector<std::string> files;
  for (const char* library : std::span(extension.libraries, extension.library_count))
    files.push_back(optional_text(library));
  if (!is_python_plugin(algorithm.plugin_path)) files.push_back(algorithm.plugin_path);

  const std::lock_guard lock(ptx_mutex);
  if (!kernel.offered_ptx.empty()) return offered_module(kernel);
  for (const std::string& path : files) {
    if (const Module* found = module_in_file(path, kernel.name, kernel.ptx_target)) return *found;
  }
  if (files.empty()) {
    throw NoTwin(
        fmt::format("the kernel {} is not Triton's. Name its library in `libraries`, or give its PTX in `kernel_ptx`",
                    readable_kernel_name(kernel.name)));
  }
  throw NoTwin(fmt::format("{} has no PTX for sm_{} of the kernel {}. {}", file_name(files.back()), kernel.ptx_target,
                           readable_kernel_name(kernel.name), advice(kernel.ptx_target)));
}

std::string readable_kernel_name(const std::string& kernel) {
  constexpr std::size_t max_length = 100;
  const std::string name = replace_all(boost::core::demangle(kernel.c_str()), "(anonymous namespace)::", "");
  const std::string_view bare =
      std::string_view(name).substr(0, name.rfind('(')).substr(name.starts_with("void ") ? 5 : 0);
  return printable(bare.substr(0, max_length)) + (bare.size() > max_length ? "..." : "");
}

}  // namespace collrun::runner

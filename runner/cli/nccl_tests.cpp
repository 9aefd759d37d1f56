// all_reduce_perf and its kin: from nccl-tests' flags to a selection.
#include <fcntl.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "base/output.hpp"
#include "base/text.hpp"
#include "cli/commands.hpp"
#include "cli/nccl_tests_flags.hpp"
#include "cli/process_flags.hpp"
#include "cli/selection_flags.hpp"
#include "cli/supervision_flags.hpp"
#include "host/plugin_search.hpp"
#include "modes/nccl_tests/perf.hpp"

namespace collrun::runner {
namespace {

/// Creates the first of PATH, PATH.0, PATH.1, ... that does not exist, so that no other run takes that name.
std::string claim_json_path(const std::string& wanted) {
  for (int suffix = -1;; ++suffix) {
    std::string path = suffix < 0 ? wanted : fmt::format("{}.{}", wanted, suffix);
    if (Descriptor(open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666)).is_open()) return path;
    if (errno != EEXIST)
      fail(Exit::usage, "-J: cannot write {}: {}. Choose another path.", printable(path), std::strerror(errno));
  }
}

Supervision perf_supervision(const PerfOptions& options) {
  return {.timeout_seconds = options.timeout_seconds > 0 ? options.timeout_seconds : longest_timeout_seconds,
          .in_process = options.in_process,
          .needs_stdout = options.json_path.empty() || options.cycles == 0,
          .independent = options.independent,
          .status_of = perf_status};
}

/// The flags of `collrun run` that choose what nccl-tests would run.
std::vector<std::string> stock_kernel_words(const PerfOptions& options) {
  constexpr std::array device_kernels{"lsa_scalar", "lsa_vector", "multimem_scalar", "multimem_vector"};
  if (options.device_kernel == 0) {
    if (options.on_cpu) return {"--plugin", "mpi_baseline"};
    if (options.rma_contexts > 0) {
      return {"--plugin",  nccl_plugin, "--algo",
              "symmetric", "--set",     fmt::format("rma_contexts={}", options.rma_contexts)};
    }
    return {"--plugin", nccl_plugin, "--algo", options.registration == 2 ? "symmetric,default" : "default"};
  }
  const auto kernel = static_cast<std::size_t>(options.device_kernel);
  if (options.collective->name != COLLRUN_ALLREDUCE || kernel > device_kernels.size()) {
    fail(Exit::nothing_ran,
         "-D {} is not implemented: all_reduce_perf has -D 1 to 4. For another kernel, use --plugin.", kernel);
  }
  if (options.on_cpu) fail(Exit::nothing_ran, "-D runs only on a GPU. On the CPU, use --plugin ar_lsa.");
  return {"--plugin", "ar_devapi", "--algo", device_kernels.at(kernel - 1)};
}

/// The plugin, algorithms, types, ops and traffic that the options stand for.
void select_for_perf(PerfOptions& options, Selection& selection) {
  std::vector<std::string> words = options.names_kernel() ? std::vector<std::string>() : stock_kernel_words(options);
  const auto add = [&](const char* flag, const std::vector<std::string>& values) {
    for (const std::string& value : values) words.insert(words.end(), {flag, value});
  };
  add("--plugin", options.plugins);
  add("--algo", options.algorithms);
  add("--set", options.settings);
  add("--tuning", options.tunings);
  add("-d", {options.type});
  add("-o", {options.op});
  if (!options.collective->has_traffic) unsetenv("NCCL_TESTS_ALLTOALLV_MATRIX_FILE");
  Flags flags(program_invocation_short_name, "", "");
  SelectionFlags selection_flags(flags, selection, "-J");
  flags.parse(words);
  selection_flags.finish();
  options.per_rank = selection_flags.per_rank;

  AlgorithmSelection& algorithms = selection.algorithms;
  algorithms.collectives = {std::string(options.collective->name)};
  // Two of nccl-tests' flags stand for options, unless --set gives those.
  const bool has_nccl = std::ranges::count(algorithms.plugins, nccl_plugin, plugin_name_of) > 0;
  if (options.registration == 1 && has_nccl) algorithms.set_by_default("register", "on");
  if (options.device_kernel > 0) algorithms.set_by_default("blocks", std::to_string(options.device_blocks));
}

}  // namespace

int perf_command(const Collective& collective, const std::string& program, const std::vector<std::string>& words) {
  if (!words.empty() && words.front() == completion_request) {
    print(complete(perf_flag_shapes(), {words.begin() + 1, words.end()}));
    return 0;
  }
  // What NCCL logs must not cut a row in two.
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  PerfCommand command{program, words, {.collective = &collective}};
  PerfOptions& options = command.options;
  std::optional<Supervision> supervision;
  try {
    options.independent = asks_for_independence(words);
    parse_perf_flags(words, options);
    supervision = perf_supervision(options);
    if (options.help) {
      if (supervision->leads()) print(perf_help(program));
      return 0;
    }
    command.selection.ranks = {options.on_cpu ? DeviceChoice::cpu : DeviceChoice::cuda, options.threads * options.gpus};
    ProcessFlags own{options.processes, options.mps};
    if (!settle_processes(own, command.selection.ranks, *supervision)) return 0;
    const bool leads = supervision->leads();
    for (const std::string& warning : correct_perf_options(options)) {
      if (leads) print_error("warning: " + warning);
    }
    read_perf_variables(options);
    select_for_perf(options, command.selection);
    if (leads && !options.json_path.empty()) {
      command.file.emplace(claim_json_path(options.json_path), "-J", std::vector<std::string>());
      print(fmt::format("# Writing JSON output to {}\n", printable(command.file->path())));
    }
  } catch (const Failure& failure) {
    command.refusal = failure;
    if (!supervision) supervision = perf_supervision(options);
    supervision->layout = {};
  }
  return run_perf(command, *supervision);
}

}  // namespace collrun::runner

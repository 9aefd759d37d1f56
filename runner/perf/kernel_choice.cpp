#include "perf/kernel_choice.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>

#include "base/text.hpp"
#include "catalog/locate.hpp"
#include "commands/selection_flags.hpp"

namespace collrun::runner {
namespace {

constexpr const char* nccl_plugin = "nccl_baseline";
constexpr std::array<const char*, 4> device_kernels{"lsa_scalar", "lsa_vector", "multimem_scalar", "multimem_vector"};

/// The flags of `collrun run` that choose what nccl-tests would run.
std::vector<std::string> stock_kernel_words(const PerfOptions& options) {
  if (options.device_kernel == 0) {
    if (options.on_cpu) return {"--plugin", "mpi_baseline"};
    return {"--plugin", nccl_plugin, "--algo", options.registration == 2 ? "symmetric,default" : "default"};
  }
  const auto kernel = static_cast<std::size_t>(options.device_kernel);
  if (options.collective != &allreduce_collective || kernel > device_kernels.size()) {
    fail(Exit::nothing_ran,
         "-D {} is not implemented: all_reduce_perf has -D 1 to 4. For another kernel, use --plugin.", kernel);
  }
  if (options.on_cpu) fail(Exit::nothing_ran, "-D runs only on a GPU. On the CPU, use --plugin ar_lsa.");
  return {"--plugin", "ar_devapi",
          "--algo",   device_kernels.at(kernel - 1),
          "--set",    fmt::format("blocks={}", options.device_blocks)};
}

std::string last_skip_text(const Lineup& lineup) {
  if (lineup.skips.all().empty()) return "no selected algorithm runs on this device.";
  const Skip& skip = lineup.skips.all().back();
  return fmt::format("{} {}.", join(skip.algorithms, ", "), skip.reason);
}

}  // namespace

Selection perf_selection(const PerfOptions& options) {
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
  SelectionFlags selection_flags(flags, "-J");
  flags.parse(words);
  Selection selection = selection_flags.finish();
  selection.collectives = {options.collective};
  selection.device = options.on_cpu ? DeviceChoice::cpu : DeviceChoice::cuda;
  selection.ranks_per_process = options.threads * options.gpus;
  const auto is_nccl = [](const std::string& plugin) { return plugin_name_of(plugin) == nccl_plugin; };
  if (options.registration == 1 && std::any_of(selection.plugins.begin(), selection.plugins.end(), is_nccl)) {
    selection.settings.push_back({"register", {"on"}});
  }
  return selection;
}

std::optional<Failure> why_no_stock_plugin(const PerfOptions& options, const Selection& selection) {
  if (options.names_kernel()) return std::nullopt;
  try {
    locate_plugin(selection.plugins.front());
    return std::nullopt;
  } catch (const Failure& missing) {
    try {
      require_gpus(options);
    } catch (const Failure& no_gpu) {
      return no_gpu;
    }
    return Failure(Exit::nothing_ran,
                   fmt::format("{} It takes a build with {}.", missing.what(), options.on_cpu ? "MPI" : "NCCL"));
  }
}

void require_gpus(const PerfOptions& options) {
  if (options.on_cpu) return;
  if (const GpuCensus gpus = count_gpus(); gpus.count == 0) {
    fail(Exit::cuda, "no GPU can be used: {}. To run on the CPU instead, add --device cpu.", gpus.why_none);
  }
}

KernelChoice::KernelChoice(const PerfOptions& options, const Selection& selection, const Catalog& catalog,
                           Lineup& lineup, World& world)
    : options_(options), lineup_(lineup) {
  if (lineup.variants.empty()) throw Failure(Exit::nothing_ran, last_skip_text(lineup));
  fit_to_world(lineup, selection, catalog, world);
  if (lineup.variants.empty()) throw Failure(Exit::unmet_device, last_skip_text(lineup));

  // As in nccl-tests, -R 2 goes on with NCCL's usual kernels where there are no windows.
  if (!options.names_kernel() && options.registration == 2 && world.on_gpu() && !world.lacks().windows.empty()) {
    world.link().warn(fmt::format("-R 2 has no effect: {}.", world.lacks().windows));
  }
  if (selection.tuning) tuned_.emplace(selection, lineup, world);
}

const Variant& KernelChoice::for_row(const CallSpec& call, std::uint64_t swept_bytes) {
  const std::vector<const Variant*> chosen =
      tuned_ ? tuned_->for_call(call, swept_bytes) : std::vector<const Variant*>();
  if (chosen.size() > 1) fail(Exit::usage, "this program runs one kernel for each size. Give --set one value.");
  return chosen.empty() ? untuned() : *chosen.front();
}

std::string KernelChoice::name() const { return tuned_ ? "the tuning's choice" : untuned().algorithm().full_name(); }

const Variant& KernelChoice::untuned() const {
  const auto named = [&](std::string_view name) {
    std::vector<const Variant*> found;
    for (const Variant& variant : lineup_.variants) {
      if (name.empty() || variant.algorithm().name == name) found.push_back(&variant);
    }
    return found;
  };
  for (const char* name : {"", options_.registration == 2 ? "symmetric" : "", "auto", "auto_emulated", "default"}) {
    if (const std::vector<const Variant*> found = named(name); found.size() == 1) return *found.front();
  }
  std::vector<std::string> names;
  for (const Variant* variant : named("")) names.push_back(variant->algorithm().full_name());
  fail(Exit::usage,
       "this program runs one kernel, and these were selected: {}. Choose with --algo, and give --set one value.",
       join(names, ", "));
}

bool accepts_any_overlap(const Algorithm& algorithm) { return algorithm.plugin == nccl_plugin; }

}  // namespace collrun::runner

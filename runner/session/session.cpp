#include "session/session.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "base/environment.hpp"
#include "base/installation.hpp"
#include "base/lists.hpp"
#include "host/plugin_search.hpp"
#include "session/gpu_states.hpp"
#include "verify/call_pattern.hpp"

namespace collrun::runner {
namespace {

/// The algorithm that this one emulates, or null.
const Algorithm* original_of(const Algorithm& emulation, const Catalog& catalog) {
  const Algorithm* found = nullptr;
  for (const Algorithm* other : algorithms_of(catalog)) {
    const bool named = other->plugin == emulation.plugin && other->name == emulation.emulates &&
                       other->collective == emulation.collective;
    if (named && (found == nullptr || other->device == emulation.device)) found = other;
  }
  return found;
}

std::string program_command(bool needs_python) {
  const std::string python = environment_value(python_variable);
  const bool names_python = needs_python && !python.empty() && program_to_start() == installed_program();
  return (names_python ? fmt::format("env {}={} ", python_variable, shell_word(python)) : "") +
         shell_word(program_to_start().string());
}

std::string sharing_text(const World& world) {
  const auto ranks = static_cast<std::uint64_t>(world.size());
  const std::size_t devices = world.topology().shared_devices.parts.size();
  const collrun_team& team = world.team();
  if (world.device().uses_host_cores) {
    const std::string cores = counted(static_cast<std::uint64_t>(team.processor_count), "core");
    const std::string hosts = devices == 1 ? "" : fmt::format(" on each of {} hosts", devices);
    return fmt::format("{} {} {}{}", counted(ranks, "rank"),
                       team.ranks_per_device > team.processor_count ? "sharing" : "on", cores, hosts);
  }
  if (team.ranks_per_device == 1) return fmt::format("{} on {}", counted(ranks, "rank"), counted(devices, "GPU"));
  const char* const turns = world.topology().processes_take_turns() ? ", in processes that take turns" : "";
  return devices == 1 ? fmt::format("{} ranks on one GPU{}", ranks, turns)
                      : fmt::format("{} ranks sharing {} GPUs{}", ranks, devices, turns);
}

std::string timing_text(const Selection& selection, const DeviceKind& device) {
  const std::vector<std::string>& launches = selection.calls.chosen("launch");
  const std::string launch =
      !device.has_graphs ? "" : (launches.empty() ? "stream" : join(launches, " and ")) + " launch; ";
  const TimingMode& mode = selection.timing;
  const std::string calls =
      mode.rewrites
          ? "single calls on rewritten buffers"
          : fmt::format("{} on {} buffers",
                        mode.has_kernel_between ? "calls with a kernel between, less its time," : "back-to-back calls",
                        mode.is_cold ? "cold" : "warm");
  return fmt::format("{}; {}{}; {}slowest rank", device.timer, launch, calls,
                     mode.is_profiled ? "for a profiler, with the host's launch cost; " : "");
}

}  // namespace

Session::Session(const Job& own_job, ChosenAlgorithms algorithms)
    : job(own_job), chosen(std::move(algorithms)), world(chosen.world, job.processes(), job.worker) {
  std::map<std::string, std::set<std::string>> emulations;
  std::erase_if(chosen.variants, [&](const Variant& variant) {
    const Algorithm& algorithm = variant.algorithm();
    std::string reason = unmet_need(algorithm, world);
    if (reason.empty() && !algorithm.emulates.empty()) {
      const Algorithm* original = original_of(algorithm, job.catalog);
      const std::string lack = original != nullptr ? unmet_need(*original, world) : "";
      if (!lack.empty()) {
        emulations["the real form " + lack].insert(algorithm.full_name());
      } else if (original != nullptr && original->device == algorithm.device && selection.algorithms.globs.empty()) {
        reason = "emulates hardware that is present. To run it anyway, name it with --algo";
      } else {
        emulations["it was selected"].insert(algorithm.full_name());
      }
    }
    if (!reason.empty()) chosen.skips.add(algorithm.full_name(), reason);
    return !reason.empty();
  });
  chosen.skips.add_all(chosen.unselected.all());
  if (world.topology().processes_take_turns()) {
    chosen.notes.push_back(
        fmt::format("Processes take turns on a GPU, which adds milliseconds to each call. To run them at once, {}.",
                    job.worker.launch.is_own() ? "add --mps" : "start NVIDIA's MPS, or use --processes with --mps"));
  }
  for (const auto& [cause, names] : emulations) {
    chosen.notes.push_back(
        fmt::format("The hardware is emulated in {}, because {}.", join({names.begin(), names.end()}, ", "), cause));
  }
}

Support Session::support_for(const CallSpec& call, const Variant& variant) const {
  std::string reason = why_undefined(call);
  return reason.empty() ? ask_support(call, variant, world.team()) : Support{false, std::move(reason)};
}

Context Session::context() const {
  const Topology& topology = world.topology();
  std::set<std::string> models;
  for (const DeviceFacts& device : topology.devices) models.insert(device.model.data());
  std::set<std::string> baselines;
  for (const Variant& variant : chosen.variants) {
    if (variant.is_baseline()) baselines.insert(variant.algorithm().full_name());
  }
  Context facts = environment_with_prefix("NCCL_");
  facts.insert(world.device().facts.begin(), world.device().facts.end());
  facts.insert({{"collrun_version", COLLRUN_VERSION},
                {"device", world.device().name},
                {"device_name", join({models.begin(), models.end()}, ", ")},
                {"ranks", std::to_string(world.size())},
                {"processes", std::to_string(topology.processes.size())},
                {"hosts", std::to_string(topology.hosts.parts.size())},
                {"ranks_per_device", std::to_string(world.team().ranks_per_device)},
                {"processors_per_device", std::to_string(world.team().processor_count)},
                {"sharing", sharing_text(world)},
                {"timing", timing_text(selection, world.device())},
                {"seed", std::to_string(selection.calls.seed)},
                {"baselines", join({baselines.begin(), baselines.end()}, ",")}});
  if (selection.algorithms.tuning) facts["tuning"] = selection.algorithms.tuning->path;
  if (world.nccl() != nullptr) facts["nccl_version"] = nccl_version_text(nccl_library_version());
  for (const LoadedPlugin& plugin : job.catalog) facts["plugin." + plugin.name] = plugin.version;
  return facts;
}

SessionBegan Session::began(std::size_t planned, std::string machine) const {
  SessionBegan record{context(), chosen.notes, chosen.skips.all(), std::move(machine), planned};
  GpuStates states = read_gpu_states(*this, "gpu");
  record.context.merge(states.context);
  append(record.notes, states.notes);
  return record;
}

std::string Session::command_line(std::string_view subcommand, const Variant& variant,
                                  const CallSelection& calls) const {
  const Launch& launch = job.worker.launch;
  const int processes = world.processes().count();
  std::string text = processes > 1 && !launch.is_own() ? fmt::format("mpirun -np {} ", processes) : "";
  text += program_command(is_python_plugin(variant.algorithm().plugin_path));
  if (!subcommand.empty()) text.append(" ").append(subcommand);
  const auto add = [&](std::string_view flag, std::string_view value) {
    if (!value.empty()) text += fmt::format(" {} {}", flag, shell_word(value));
  };
  const Algorithm& algorithm = variant.algorithm();
  add("--plugin", algorithm.plugin_path);
  const Declaration* const declared = algorithm.definition->declaration;
  const bool has_other_judge = declared != nullptr && !declared->plugin.empty() && declared->plugin != algorithm.plugin;
  if (has_other_judge) add("--plugin", std::ranges::find(job.catalog, declared->plugin, &LoadedPlugin::name)->path);
  add("--algo", has_other_judge ? algorithm.full_name() : algorithm.name);
  add("--collective", algorithm.collective);
  add("--device", algorithm.device);
  for (const auto& [option, value] : variant.changed()) add("--set", fmt::format("{}={}", option, value));
  if (launch.is_own()) text += fmt::format(" --processes {}{}", processes, launch.has_mps ? " --mps" : "");
  add("--ranks", std::to_string(world.team().process_size));
  for (const Axis& axis : all_axes()) {
    if (!axis.flag.names.empty()) add(axis.flag.first_name(), join(calls.chosen(axis.key), ","));
  }
  if (calls.matrix && algorithm.definition->has_traffic) {
    add("--matrix", calls.matrix->path);
    add("--matrix-scale", fmt::format("{}", calls.matrix_scale));
  } else {
    add("--sizes", fmt::format("{}", fmt::join(calls.sizes, ",")));
    add("--tokens", fmt::format("{}", fmt::join(calls.tokens, ",")));
  }
  if (!calls.chosen("launch").empty()) add("-G", std::to_string(selection.timing.graph_replays));
  if (selection.timing.rewrites) text += " --rewrite";
  if (selection.timing.has_kernel_between) text += " --between kernel";
  if (selection.timing.is_cold) text += " --cold";
  add("--seed", std::to_string(calls.seed));
  return text;
}

void require_same_support(Processes& processes, const std::vector<std::string>& names, std::string_view topic) {
  require_agreement(processes, names, Exit::error, topic, "A plugin's `supports` must answer alike on all ranks.");
}

}  // namespace collrun::runner

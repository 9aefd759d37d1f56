#include "session/job.hpp"

#include <algorithm>
#include <cerrno>

#include "backends/driver_variables.hpp"
#include "base/environment.hpp"
#include "base/text_file.hpp"
#include "host/tuning_file.hpp"
#include "peer_group/socket_processes.hpp"
#include "ranks/mpi_module.hpp"
#include "session/algorithm_choice.hpp"
#include "supervise/plugin_probe.hpp"
#include "supervise/python_plugins.hpp"

namespace collrun::runner {
namespace {

/// The command line, and the variables that stand for flags. A launcher may pass those to some hosts only.
std::vector<std::string> flag_facts() {
  std::vector<std::string> facts;
  for (const char* prefix : {"BENCHMARK_FILTER", "NCCL_TESTS_"}) {
    for (const auto& [name, value] : environment_with_prefix(prefix)) {
      if (name != "NCCL_TESTS_DEVICE") facts.push_back(fmt::format("{}={}", name, value));
    }
  }
  std::vector<std::string> words = split(read_bytes("/proc/self/cmdline"), '\0');
  words.front() = program_invocation_short_name;
  facts.emplace_back(trim(join(words, " ")));
  facts.emplace_back("collrun " COLLRUN_VERSION);
  return facts;
}

std::vector<std::string> plugin_facts(const Catalog& catalog) {
  std::vector<std::string> facts;
  for (const LoadedPlugin& plugin : catalog) {
    facts.push_back(
        fmt::format("{} {}, with the hash {}", plugin.name, plugin.version, digest(read_bytes(plugin.path))));
  }
  return facts;
}

/// A plugin that only some processes could load ends the job, with one's cause.
void require_same_left_out(Processes& processes, const LeftOutPlugins& left_out) {
  const std::vector<std::uint64_t> counts = processes.exchange(std::uint64_t{left_out.size()});
  const auto most = std::ranges::max_element(counts);
  if (*most == std::ranges::min(counts)) return;
  if (processes.index() == most - counts.begin()) {
    std::string causes;
    for (const auto& plugin : left_out) causes += plugin.second + "\n";
    fail(Exit::error, "{}Another process could load more, and all need the same plugins.", causes);
  }
  processes.barrier();  // That process never comes, and its failure ends this one.
}

std::vector<std::string> matrix_facts(const Matrix* matrix) {
  std::vector<std::string> facts;
  for (std::size_t row = 0; matrix != nullptr && row < matrix->rows.size(); ++row) {
    const std::vector<double>& cells = matrix->rows[row];
    facts.push_back(fmt::format("the row of rank {}, with the hash {}", row,
                                digest({reinterpret_cast<const char*>(cells.data()), cells.size() * sizeof(double)})));
  }
  return facts;
}

std::vector<std::string> tuning_facts(const Tuning* tuning) {
  if (tuning == nullptr) return {};
  return {fmt::format("{}, with the hash {}", printable(tuning->path), digest(to_text(calls_json(tuning->calls))))};
}

std::unique_ptr<Processes> join_processes(Worker& worker) {
  const Launch& launch = worker.launch;
  if (launch.count == 1) return std::make_unique<LoneProcess>(worker);
  if (launch.is_own()) {
    worker.watchdog.startup_step("waiting for the other processes");
    return SocketProcesses::start(launch.socket_name, launch.index, launch.count);
  }
  if (std::unique_ptr<Processes> all = start_mpi(worker)) return all;
  throw LaunchFailure(
      Exit::communication,
      fmt::format("the launcher started {} processes ({}), but {}. On one host, use --processes in place "
                  "of the launcher. To run each process on its own, add --independent.",
                  launch.count, launch.variable, why_no_mpi()));
}

}  // namespace

Job::Job(const Selection& chosen, Worker& own_worker, std::optional<int> most_threads)
    : selection(chosen), worker(own_worker) {
  const auto make_room_for_threads = [&] {
    // By default, ranks share a GPU only if it is the only one.
    if (selection.ranks.device != DeviceChoice::cpu)
      raise_connections_if_sharing(most_threads.value_or(ranks_per_process(1)), worker);
  };
  if (runs_in_python()) make_room_for_threads();  // An import may start CUDA.
  try {
    catalog = load_catalog(selection.algorithms.plugins, worker);
    link_collectives(catalog);
  } catch (const Failure& failure) {
    fail_before_job(failure, worker);
  }
  if (!runs_in_python() && std::ranges::count(algorithms_of(catalog), COLLRUN_DEVICE_CUDA, &Algorithm::device) > 0)
    make_room_for_threads();
  // The steps above fork, so MPI starts only now.
  all_ = join_processes(worker);
  if (all_->count() == 1) return;
  worker.watchdog.startup_step("comparing the processes' flags and files");
  require_agreement(*all_, flag_facts(), Exit::usage, "flags", "Start all with the same flags and variables.");
  require_same_left_out(*all_, worker.left_out);
  require_agreement(*all_, plugin_facts(catalog), Exit::error, "plugin files", "Install the same files on every host.");
  require_agreement(*all_, matrix_facts(selection.calls.matrix.get()), Exit::error, "matrices",
                    "Copy one file to every host.");
  require_agreement(*all_, tuning_facts(selection.algorithms.tuning.get()), Exit::error, "tuning files",
                    "Copy one file to every host.");
}

void Job::split(int number) { group_ = all_->split(number); }

int Job::ranks_per_process(int devices) const {
  return selection.ranks.per_process.value_or(worker.launch.has_launcher() ? 1 : std::max(devices, 2));
}

void fail_before_job(const Failure& failure, Worker& worker) {
  // Nothing catches the exception, so MPI is never finalized, which would wait for the other processes.
  const bool has_others = worker.launch.has_launcher() && worker.launch.count > 1;
  const std::unique_ptr<Processes> processes = has_others ? start_mpi(worker) : nullptr;
  throw Failure(failure);
}

}  // namespace collrun::runner

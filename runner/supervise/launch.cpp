#include "supervise/launch.hpp"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <numeric>
#include <thread>

#include "base/environment.hpp"
#include "base/numbers.hpp"
#include "base/text.hpp"
#include "supervise/child.hpp"

namespace collrun::runner {
namespace {

struct Launcher {
  const char* count;
  const char* index;
};

/// Slurm is last, because mpirun starts its daemons through srun and its processes inherit that step's variables.
constexpr std::array<Launcher, 4> launchers{{{"OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_RANK"},
                                             {"MV2_COMM_WORLD_SIZE", "MV2_COMM_WORLD_RANK"},
                                             {"PMI_SIZE", "PMI_RANK"},
                                             {"SLURM_STEP_NUM_TASKS", "SLURM_PROCID"}}};

constexpr std::array<std::string_view, 9> launcher_prefixes{
    "OMPI_COMM_WORLD_", "OMPI_MCA_ess", "OMPI_MCA_orte_", "OMPI_MCA_pmix", "OMPI_APP_CTX_",
    "MV2_COMM_WORLD_",  "PMI_",         "PMIX_",          "SLURM_"};

/// -1 unless the variable is a number.
int number_in(const char* variable) { return whole_number<int>(environment_value(variable)).value_or(-1); }

}  // namespace

Launch Launch::detect() {
  const int slurm_tasks = number_in(launchers.back().count);
  for (const Launcher& launcher : launchers) {
    const int count = number_in(launcher.count);
    if (count < 1) continue;
    // Inside an allocation Hydra starts a daemon on each host through srun, so the two counts can agree.
    const bool by_hydra = number_in("MPI_LOCALNRANKS") > 0 && number_in("PMI_SIZE") == count;
    const bool by_srun = count == slurm_tasks && &launcher >= &launchers[2] && !by_hydra;
    // A step of one task is usually an interactive shell.
    if (by_srun && count == 1) break;
    return {.variable = launcher.count,
            .index = std::clamp(number_in(launcher.index), 0, count - 1),
            .count = count,
            .is_srun = by_srun,
            .hydra_socket = by_hydra && count > 1 ? number_in("PMI_FD") : -1,
            .slurm_step = by_srun ? fmt::format("{}.{}", number_in("SLURM_JOB_ID"), number_in("SLURM_STEP_ID")) : ""};
  }
  return {};
}

std::string Launch::who() const {
  if (!is_own()) return fmt::format("MPI rank {} on host {}", index, printable(host_name()));
  std::vector<int> ranks(static_cast<std::size_t>(ranks_each));
  std::iota(ranks.begin(), ranks.end(), index * ranks_each);
  return rank_list(ranks);
}

void forget_launcher() {
  for (const std::string_view prefix : launcher_prefixes) {
    for (const auto& [name, value] : environment_with_prefix(prefix)) {
      // SLURM_CONF describes the cluster, and scancel needs it.
      if (!name.starts_with("SLURM_CONF")) unsetenv(name.c_str());
    }
  }
}

std::string host_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

void sign_off_from_hydra(const Launch& launch) {
  const int socket = launch.hydra_socket;
  constexpr std::string_view request = "cmd=finalize\n";
  if (send(socket, request.data(), request.size(), MSG_NOSIGNAL) < 0) return;
  // Hydra takes it amiss if its answer cannot be delivered. It closes the socket after that.
  std::array<char, 256> answer{};
  for (pollfd watched{socket, POLLIN, 0}; TEMP_FAILURE_RETRY(poll(&watched, 1, 10'000)) > 0;) {
    const ssize_t size = read(socket, answer.data(), answer.size());
    if (size <= 0) return;
    if (std::string_view(answer.data(), static_cast<std::size_t>(size)).ends_with("finalize_ack\n")) return;
  }
}

void abort_launch(const Launch& launch, int status) {
  if (launch.is_srun) {
    const std::string signal = fmt::format("--signal={}", abort_signal());
    Child([&] {
      return execlp("scancel", "scancel", signal.c_str(), launch.slurm_step.c_str(), nullptr);
    }).ends_within(10);
  }
  // Time for Hydra to pass this process's output on. Under srun, process 0 writes its files in it.
  std::this_thread::sleep_for(std::chrono::milliseconds(500));
  const std::string request = fmt::format("cmd=abort exitcode={}\n", status);
  if (send(launch.hydra_socket, request.data(), request.size(), MSG_NOSIGNAL) < 0) return;
  // An exit before Hydra has read that would give another status.
  std::this_thread::sleep_for(std::chrono::seconds(5));
}

int abort_signal() { return SIGRTMIN + 7; }

}  // namespace collrun::runner

// The launcher, such as mpirun or srun: what it says of this process, and what a supervisor asks of it without MPI.
#pragma once

#include <string_view>

#include "base/failure.hpp"

namespace collrun::runner {

struct Launch {
  std::string variable;  ///< The one that gave `count`. Empty without a launcher.
  int index = 0;
  int count = 1;
  bool is_srun = false;     ///< Unlike other launchers, it lets the rest live when one process fails.
  int hydra_socket = -1;    ///< The inherited connection to MPICH's launcher, in a launch of several.
  std::string slurm_step;   ///< JOB.STEP, under srun.
  std::string socket_name;  ///< Where the workers meet, if collrun itself has started the processes.
  int ranks_each = 1;       ///< Of such a process.
  bool has_mps = false;     ///< Whether those run under collrun's MPS daemon.

  /// From the variables of one job step. Those of an allocation, which an sbatch script has too, do not count.
  static Launch detect();

  [[nodiscard]] bool has_launcher() const { return !variable.empty(); }
  [[nodiscard]] bool is_own() const { return !socket_name.empty(); }
  /// "MPI rank 3 on host node1" or, in collrun's own launch, "rank 3".
  [[nodiscard]] std::string who() const;
};

/// A failure that every process of the launch is bound to have too.
struct LaunchFailure : Failure {
  using Failure::Failure;
};

/// Removes the launcher's variables, so that MPI, or a later Launch::detect, sees a process on its own.
void forget_launcher();

std::string host_name();

/// The step in which an MPI library that does not suit the launcher exits or hangs, and the cure for that.
inline constexpr std::string_view starting_mpi = "starting MPI";
inline constexpr std::string_view launcher_cure =
    "Use the launcher of the MPI that collrun was built with (for srun, try --mpi=pmix or --mpi=pmi2). To run each "
    "process on its own, add --independent.";

/// Tells MPICH's launcher that this process has done with MPI. It then neither kills the others at this one's exit nor
/// makes up an exit code. Does nothing under another launcher.
void sign_off_from_hydra(const Launch& launch);

/// Just before this process exits with `status`: has the launcher end the other processes, in such a way that it exits
/// with that status too. Open MPI's mpirun does so unasked.
void abort_launch(const Launch& launch, int status);

/// The signal by which `abort_launch` reaches the others under srun. srun exits with its tasks' highest status, and
/// counts a kill as 137, so they have to exit by themselves.
int abort_signal();

}  // namespace collrun::runner

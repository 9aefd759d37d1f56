// Runs the work in a process of its own, and outlives whatever a plugin does there.
// The supervisor never touches CUDA, MPI or a plugin. It owns the deadlines and the signals.
#pragma once

#include <memory>

#include "supervise/ending.hpp"
#include "supervise/worker.hpp"

namespace collrun::runner {

/// It stands for no limit.
inline constexpr double longest_timeout_seconds = 1e7;

/// So many processes with so many rank threads each.
struct RankLayout {
  int processes = 1;
  int ranks_each = 1;

  bool operator==(const RankLayout&) const = default;
};
COLLRUN_FIELDS(RankLayout, processes, ranks_each)

/// For --processes.
inline constexpr int max_own_processes = 1024;

struct Supervision {
  double timeout_seconds = 60;
  double startup_factor = 1;  ///< A start-up step has this many times the timeout.
  bool in_process = false;    ///< The worker is a thread, for debuggers and profilers.
  bool times_out_in_process = false;
  bool verbose = false;
  bool stdout_is_data = false;  ///< What plugins and libraries print then goes to standard error.
  bool needs_stdout = false;    ///< Whether to stop the work once standard output cannot be written.
  bool independent = false;     ///< Whether to ignore the launcher.
  RankLayout layout;            ///< With several processes, collrun starts them itself.
  bool mps = false;             ///< Whether those run under an MPS daemon of collrun's.
  int (*status_of)(Exit) = usual_status;
  /// Saves what has been received so far. Under a launcher, which may kill without warning, it is called
  /// whenever the worker falls silent.
  std::function<void()> checkpoint;
  Launch launcher = Launch::detect();
  /// Filled as workers report them, and shared by all copies.
  std::shared_ptr<LeftOutPlugins> left_out = std::make_shared<LeftOutPlugins>();

  [[nodiscard]] double startup_seconds() const { return startup_factor * timeout_seconds; }
  [[nodiscard]] Launch launch() const { return independent ? Launch{} : launcher; }
  /// Whether the worker is one of several.
  [[nodiscard]] bool is_joint() const { return launch().count > 1; }
  /// MPI starts once, and a thread cannot be ended.
  [[nodiscard]] bool can_replace_worker() const { return !launch().has_launcher() && !in_process; }
  /// Whether this process writes the reports.
  [[nodiscard]] bool leads() const { return launch().index == 0; }
  /// A command that has left out a named plugin has failed, whatever the others did.
  [[nodiscard]] int final_status(int status) const {
    const bool hides_it = status == status_of(Exit::success) || status == status_of(Exit::nothing_ran);
    return hides_it && !left_out->empty() ? status_of(Exit::error) : status;
  }
};

using Receiver = std::function<void(const ModeRecord& record)>;

/// `receive` gets each record that `work` sends. Warnings are printed here, each once.
/// Stop signals stay caught afterwards, so that a second Ctrl-C cannot cut the reports short. Under --in-process, work
/// that was cut short outlives this call, so it must own what it uses.
/// Of a launcher's processes only the first gets records and returns, with the outcome of all. The others exit here.
Outcome supervise(const Supervision& supervision, const Work& work, const Receiver& receive);

/// The last call of main, once all output is written. It lets a launcher's other processes exit, and returns `status`.
int end_program(int status);

}  // namespace collrun::runner

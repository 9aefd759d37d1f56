// Which failure is reported, and by which process. These functions only decide: they neither wait nor print.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "base/fields.hpp"
#include "supervise/launch.hpp"

namespace collrun::runner {

/// Why a worker ended. One of these can bring about those above it in other processes, so the last is reported.
enum class Cause : std::uint8_t {
  finished,
  stop_request,  ///< Another process had failed.
  timeout,
  error,  ///< The worker reported a failure.
  crash,
  signal,
  lost_supervisor,  ///< The supervisor ended without a message, so it was killed.
};

/// What one supervisor knows of its worker's end.
struct Ending {
  Cause cause = Cause::finished;
  Exit code = Exit::success;
  std::string text;
  int signal = 0;
  int index = 0;
  std::string who;           ///< As Launch::who. Empty in a launch of one process.
  std::string whereabouts;   ///< After a stop: where its ranks were, each line after a line break.
  bool answered = true;      ///< Whether it answered the request to stop.
  bool is_common = false;    ///< Whether every process is bound to have the same failure.
  bool is_reported = false;  ///< Whether the cause has been printed already.
};
COLLRUN_FIELDS(Ending, cause, code, text, signal, index, who, whereabouts, answered, is_common, is_reported)

inline Ending stop_request_ending() { return {Cause::stop_request, Exit::error, "another process has failed."}; }

/// The *_perf programs have other numbers for some codes.
inline int usual_status(Exit code) { return static_cast<int>(code); }

/// How the work ended.
struct Outcome {
  std::optional<Failure> failure;  ///< Empty if the work was completed. For a crash or a timeout it names the step.
  int signal = 0;                  ///< The signal that stopped it, if one did.
  bool crashed = false;            ///< Whether a worker or one of its kernels died.
  bool is_silent = false;          ///< Whether the failure is reported elsewhere.

  /// Prints the failure, if there is one and it is this process's to tell.
  void print_failure() const;

  [[nodiscard]] int exit_status(int (*status_of)(Exit) = usual_status) const {
    return signal != 0 ? 128 + signal : status_of(failure ? failure->code() : Exit::success);
  }
};

/// The outcome of a launch, from the endings of its processes in the order in which they became known.
Outcome outcome_of(const std::vector<Ending>& endings);

/// Whether the supervisors of a launch can tell each other of a failure. A lone process counts as connected.
enum class Contact : std::uint8_t {
  connected,
  before_mpi,  ///< They connect once MPI has started.
  cut_off,     ///< MPI has started, and a firewall keeps them apart.
};

struct Turn {
  bool reports = true;
  /// How long the process stays before it reports and exits. A launcher that ends it meanwhile does so because another
  /// process has reported and exited.
  double wait_seconds = 0;

  bool operator==(const Turn&) const = default;
};

/// Whether this process reports its failure, and when, so that a launch prints one message however it fails.
Turn turn_to_report(const Ending& ending, const Launch& launch, Contact contact, double timeout_seconds);

}  // namespace collrun::runner

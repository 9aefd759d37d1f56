// Following one worker from its start to its end: its messages, the clock of its current step, and signals.
#include <poll.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstring>
#include <thread>
#include <variant>

#include "base/clock.hpp"
#include "base/output.hpp"
#include "base/serialize.hpp"
#include "base/signals.hpp"
#include "supervise/worker_process.hpp"

namespace collrun::runner {
namespace {

/// How long a worker has to say where its ranks are, or to exit after its last record.
constexpr double grace_seconds = 2;
/// The longest that the supervisor goes without a look at the clock and at the other processes.
constexpr double look_seconds = 0.02;
/// A worker that is silent for this long may be waiting for a process that is lost.
constexpr double checkpoint_after_seconds = 1;

using How = WorkerEnded::How;

class WorkerWatch {
 public:
  WorkerWatch(const Supervision& supervision, WorkerProcess& worker, Peers& peers, const Receiver& receive)
      : supervision_(supervision),
        worker_(worker),
        peers_(peers),
        receive_(receive),
        step_{"starting", supervision.startup_seconds()} {}

  Ending until_it_ends() {
    for (;;) {
      read_records();
      if (last_ && last_->how == How::finished) return finished();
      // Workers are killed only after process 0 has said "stop". An end that follows that may be a mere consequence.
      if (last_ || is_gone_ ? !supervision_.leads() : steady_seconds() >= next_look_at_peers_) {
        peers_.listen(0);
        next_look_at_peers_ = steady_seconds() + look_seconds;
      }
      if (stop_signal() != 0) return signalled();
      if (peers_.must_stop()) return stopped(stop_request_ending());
      if (last_ && last_->how == How::failed) return failed();
      if (last_ || is_gone_) return crashed();
      if (supervision_.needs_stdout && has_stdout_failed()) return unread();
      if (quiet_seconds_ >= step_.limit_seconds && (!supervision_.in_process || supervision_.times_out_in_process))
        return timed_out();
      if (quiet_seconds_ > checkpoint_after_seconds) offer_checkpoint();
    }
  }

 private:
  /// Waits a moment for records, and handles them.
  void read_records() {
    Channel& channel = worker_.channel();
    // A process that the worker started may keep the socket open after the worker's death.
    const bool was_dead = was_idle_ && worker_.process() != nullptr && worker_.process()->ends_within(0);
    pollfd watched{channel.socket().number(), POLLIN, 0};
    const double start = steady_seconds();
    const int ready = poll(&watched, 1, was_dead ? 0 : static_cast<int>(look_seconds * 1000));
    // Time spent suspended, as after Ctrl-Z, is not the worker's fault.
    const bool is_excused = !is_ending_ && peers_.is_excused() && excused_seconds_ < max_excused_seconds;
    (is_excused ? excused_seconds_ : quiet_seconds_) += std::min(steady_seconds() - start, 0.5);
    was_idle_ = ready == 0;
    for (const std::string& line : ready > 0 ? channel.receive() : std::vector<std::string>()) {
      const std::optional<WorkerMessage> message = deserialize<WorkerMessage>(line);
      if (!message) continue;  // A plugin can write to any descriptor of its process.
      // A stuck plugin that keeps logging is still stuck.
      if (!std::holds_alternative<LogLine>(*message) && !std::holds_alternative<Excuse>(*message)) quiet_seconds_ = 0;
      std::visit([this](const auto& kind) { this->handle(kind); }, *message);
    }
    is_gone_ = channel.has_ended() || (was_dead && was_idle_);
  }

  void handle(const StepBegan& step) {
    step_ = step;
    excused_seconds_ = 0;
  }
  void handle(const Excuse& excuse) { peers_.excuse(excuse); }
  void handle(const PluginLeftOut& plugin) {
    if (supervision_.left_out->emplace(plugin.path, plugin.text).second && supervision_.leads())
      print_error(plugin.text);
  }
  void handle(Heartbeat /*beat*/) {}
  void handle(const PeerConnected& peer) { peers_.add(worker_.channel().take_attachment(), peer.index, peer.who); }
  void handle(PeersUnreachable /*news*/) { peers_.cut_off(); }
  void handle(KeepOpen /*request*/) { peers_.keep_open(worker_.channel().take_attachment()); }
  void handle(const WorkerEnded& last) { last_ = last_.value_or(last); }

  void handle(const LogLine& line) {
    if (line.is_warning) return peers_.warn(line.text);
    if (supervision_.verbose) print_error("debug: " + line.text);
  }

  void handle(const ModeRecord& record) {
    if (!supervision_.leads()) return;
    receive_(record);
    has_news_ = true;
  }

  void read_to_the_end() {
    is_ending_ = true;
    for (const double deadline = steady_seconds() + 5 * grace_seconds; steady_seconds() < deadline; read_records()) {
      if (last_ || is_gone_ || quiet_seconds_ >= grace_seconds) return;
    }
  }

  /// A checkpoint costs more the longer the run, so they take at most a tenth of the time.
  void offer_checkpoint() {
    const double start = steady_seconds();
    if (!has_news_ || !supervision_.checkpoint || !supervision_.is_joint() || start < next_checkpoint_) return;
    supervision_.checkpoint();
    has_news_ = false;
    next_checkpoint_ = start + 10 * (steady_seconds() - start);
  }

  [[nodiscard]] bool is_starting_mpi() const { return supervision_.is_joint() && step_.doing == starting_mpi; }

  Ending finished() {
    if (Child* process = worker_.process()) process->ends_within(grace_seconds);
    return {};
  }

  Ending stopped(Ending ending) {
    worker_.request_stop();
    quiet_seconds_ = 0;
    read_to_the_end();
    ending.answered = last_ || is_gone_;
    if (last_ && last_->how == How::stopped) ending.whereabouts = last_->text;
    return ending;
  }

  Ending timed_out() {
    return stopped({Cause::timeout, Exit::timeout,
                    fmt::format("timed out after {:g} s while {}. If it is only slow, raise -T.{}", step_.limit_seconds,
                                step_.doing, is_starting_mpi() ? "\n" + std::string(launcher_cure) : "")});
  }

  /// It does not ask where the ranks are, since the launcher may soon follow its signal with SIGKILL.
  Ending cut_short(Ending ending) {
    if (worker_.process() == nullptr) return stopped(std::move(ending));
    worker_.process()->send_signal(SIGKILL);
    quiet_seconds_ = grace_seconds - 5 * look_seconds;
    read_to_the_end();
    return ending;
  }

  Ending signalled() {
    const int signal = stop_signal();
    return cut_short({Cause::signal, Exit::error,
                      fmt::format("stopped by a signal ({}) while {}.", strsignal(signal), step_.doing), signal});
  }

  Ending unread() {
    return cut_short({.cause = Cause::error,
                      .code = Exit::error,
                      .text = "standard output could not be written.",
                      .is_reported = true});
  }

  Ending failed() {
    const std::string step = last_->names_step ? "\nThis happened while " + step_.doing + "." : "";
    return {.cause = Cause::error, .code = last_->code, .text = last_->text + step, .is_common = last_->is_common};
  }

  Ending crashed() {
    Child* process = worker_.process();
    std::string how = last_ ? last_->text : "closed its connection";
    if (!last_ && process != nullptr) {
      if (!process->ends_within(grace_seconds)) process->kill();
      if (shares_signal(process->fatal_signal())) return signalled();
      how = process->ending();
    }
    const std::string_view cure = is_starting_mpi() ? launcher_cure : "To debug it, add --in-process.";
    const bool has_cure = is_starting_mpi() || (process != nullptr && !supervision_.launch().is_own());
    return {.cause = Cause::crash,
            .code = is_starting_mpi() ? Exit::communication : Exit::error,
            .text = fmt::format("the worker {} while {}.{}", how, step_.doing, has_cure ? " " + std::string(cure) : ""),
            .is_common = is_starting_mpi()};
  }

  /// A scheduler signals a job's processes one by one, so the signal that ended the worker may be on its way here.
  static bool shares_signal(int signal) {
    const bool may_come = signal != 0 && signal != SIGKILL && !is_fault_signal(signal);
    for (const double deadline = steady_seconds() + 1; may_come && stop_signal() == 0 && steady_seconds() < deadline;) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
    return stop_signal() != 0;
  }

  const Supervision& supervision_;
  WorkerProcess& worker_;
  Peers& peers_;
  const Receiver& receive_;

  StepBegan step_;
  double quiet_seconds_ = 0;
  double excused_seconds_ = 0;  // In this step.
  bool is_ending_ = false;
  std::optional<WorkerEnded> last_;  // The worker's last message, once that has come.
  bool is_gone_ = false;             // Whether no more records can come.
  bool was_idle_ = false;
  bool has_news_ = false;
  double next_checkpoint_ = 0;
  double next_look_at_peers_ = 0;
};

}  // namespace

Ending watch_worker(const Supervision& supervision, WorkerProcess& worker, Peers& peers, const Receiver& receive) {
  Ending ending = WorkerWatch(supervision, worker, peers, receive).until_it_ends();
  ending.index = supervision.launch().index;
  if (supervision.is_joint()) ending.who = supervision.launch().who();
  return ending;
}

}  // namespace collrun::runner

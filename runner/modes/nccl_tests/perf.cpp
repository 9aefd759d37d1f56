#include "modes/nccl_tests/perf.hpp"

#include <variant>

#include "session/job.hpp"
#include "session/records.hpp"

namespace collrun::runner {
namespace {

class PerfMode final : public Mode {
 public:
  explicit PerfMode(const PerfCommand& command) : command_(command) {}

  [[nodiscard]] Work work() const override {
    return [command = command_](Worker& worker) {
      if (command.refusal) fail_before_job(*command.refusal, worker);
      perf_in_worker(command.options, command.selection, worker, sender_of<PerfRecord>(worker));
    };
  }

  void receive(const ModeRecord& record) override {
    if (const auto typed = unpack<PerfRecord>(record))
      std::visit([this](const auto& kind) { print(report_.add(kind)); }, *typed);
  }

  [[nodiscard]] std::vector<Delivery> interim_files() const override {
    return files_with("the run had not ended when this was written.");
  }
  std::vector<Delivery> final_files(const Outcome& outcome) override {
    return files_with(outcome.failure ? outcome.failure->what() : "");
  }

  void print_report(const Outcome& outcome) override {
    if (!outcome.failure) print(report_.footer());
  }

  int exit_status(const Outcome& outcome) override {
    const bool is_wrong = !outcome.failure && (report_.failed_checks > 0 || report_.is_too_slow());
    const int status =
        status_after_output(is_wrong ? perf_status(Exit::wrong_result) : outcome.exit_status(perf_status));
    if (status != 0 && status != perf_status(Exit::usage)) print(failure_lines(status, command_.program));
    return status;
  }

 private:
  [[nodiscard]] std::vector<Delivery> files_with(const std::string& error) const {
    if (!command_.file) return {};
    return {{*command_.file, report_.json(error)}};
  }

  const PerfCommand& command_;
  PerfReport report_{command_.options, command_.program, command_.words};
};

}  // namespace

int run_perf(const PerfCommand& command, const Supervision& supervision) {
  return run_mode(PerfMode(command), supervision);
}

}  // namespace collrun::runner

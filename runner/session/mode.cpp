#include "session/mode.hpp"

#include "base/output.hpp"

namespace collrun::runner {

int run_mode(Mode&& mode, Supervision supervision) {
  supervision.checkpoint = [&] {
    for (const Delivery& delivery : mode.interim_files()) delivery.file.write_interim(delivery.text);
  };
  const bool can_resume = !supervision.launch().has_launcher() && !supervision.in_process;
  Outcome outcome;
  for (Recovery recovery = Recovery::resume; recovery == Recovery::resume;) {
    outcome = supervise(supervision, mode.work(), [&](const ModeRecord& record) { mode.receive(record); });
    show_progress("");
    recovery = outcome.failure && outcome.signal == 0 ? mode.recover(outcome, can_resume) : Recovery::none;
    if (recovery == Recovery::finished) outcome = {};
  }
  deliver(mode.final_files(outcome), [&] {
    mode.print_report(outcome);
    outcome.print_failure();
  });
  return mode.exit_status(outcome);
}

}  // namespace collrun::runner

#include "session/mode.hpp"

#include "base/output.hpp"

namespace collrun::runner {

int run_mode(Mode&& mode, Supervision supervision) {
  supervision.checkpoint = [&] {
    for (const Delivery& delivery : mode.interim_files()) delivery.file.write_interim(delivery.text);
  };
  const RankLayout given = supervision.layout;
  Outcome outcome;
  for (Recovery recovery = Recovery::resume; recovery == Recovery::resume;) {
    supervision.layout = mode.layout(given);
    outcome = supervise(supervision, mode.work(), [&](const ModeRecord& record) { mode.receive(record); });
    show_progress("");
    if (outcome.failure) {
      recovery = outcome.signal == 0 ? mode.recover(outcome, supervision.can_replace_worker()) : Recovery::none;
    } else {
      recovery = mode.has_more_work() ? Recovery::resume : Recovery::none;
    }
    if (recovery == Recovery::finished) outcome = {};
  }
  deliver(mode.final_files(outcome), [&] {
    mode.print_report(outcome);
    outcome.print_failure();
  });
  return supervision.final_status(mode.exit_status(outcome));
}

}  // namespace collrun::runner

// The supervisor's side of a subcommand that runs ranks. `run_mode` starts a worker, gives the mode its records,
// replaces a worker that a plugin has brought down, and ends with the files, the report and the exit status.
#pragma once

#include "supervise/output_file.hpp"
#include "supervise/supervisor.hpp"

namespace collrun::runner {

/// What follows a worker's failure.
enum class Recovery : std::uint8_t {
  none,      ///< The failure is the command's.
  resume,    ///< The mode has recorded it, and a new worker goes on.
  finished,  ///< The mode has recorded it, and no worker follows.
};

class Mode {
 public:
  virtual ~Mode() = default;

  /// What the next worker does. It must own what it uses, including a copy of the progress so far.
  [[nodiscard]] virtual Work work() const = 0;
  /// Where it runs, given what the flags say.
  [[nodiscard]] virtual RankLayout layout(const RankLayout& given) const { return given; }
  /// After a worker that ended well: whether it has left work for one in another layout.
  [[nodiscard]] virtual bool has_more_work() const { return false; }
  virtual void receive(const ModeRecord& record) = 0;
  /// Not called after a signal.
  virtual Recovery recover(const Outcome& /*outcome*/, bool /*can_resume*/) { return Recovery::none; }

  /// The output files as they would be if the process were killed now.
  [[nodiscard]] virtual std::vector<Delivery> interim_files() const = 0;
  // These three are called in order, once the last worker has ended.
  virtual std::vector<Delivery> final_files(const Outcome& outcome) = 0;
  virtual void print_report(const Outcome& outcome) = 0;
  /// The failure of the outcome has been printed by then.
  virtual int exit_status(const Outcome& outcome) = 0;
};

int run_mode(Mode&& mode, Supervision supervision);

/// How a worker sends the records of its mode. `Record` is a variant of structs.
template <class Record>
using Send = std::function<void(const Record&)>;

}  // namespace collrun::runner

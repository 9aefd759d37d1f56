// The ranks of a job, and the algorithms that can run on them. Every mode's worker starts with
//
//   Job job(selection, worker);
//   Session session(job, choose_algorithms(job));
#pragma once

#include "host/abi_call.hpp"
#include "session/algorithm_choice.hpp"

namespace collrun::runner {

class Session {
 public:
  /// Collective. Starts the ranks, and leaves out the variants whose needs they do not meet. Unless the user chose
  /// algorithms by name, it also leaves out emulations of hardware that is there.
  Session(const Job& own_job, ChosenAlgorithms algorithms);

  /// Whether the call can be checked, and the variant takes it.
  [[nodiscard]] Support support_for(const CallSpec& call, const Variant& variant) const;

  /// The facts that a reader needs to judge the figures. Of the environment it holds only NCCL's and two of CUDA's.
  [[nodiscard]] Context context() const;
  /// Collective over the processes of every group. The record that opens a report of so many cases or calls.
  [[nodiscard]] SessionBegan began(std::size_t planned, std::string machine = {}) const;

  /// Collective over the processes, after the record that says what runs next. A crash in any process is charged to
  /// what process 0 last announced, so none may enter a plugin before that record is sent.
  void await_announcement() { world.processes().barrier(); }

  /// A command line that a user can paste into a shell to run just these calls of the variant, on the same data.
  /// `subcommand` may be followed by flags of its own.
  [[nodiscard]] std::string command_line(std::string_view subcommand, const Variant& variant,
                                         const CallSelection& calls) const;

  const Job& job;
  const Selection& selection = job.selection;
  ChosenAlgorithms chosen;
  World world;
};

/// Collective. `names` are those of the `topic`, such as the cases, that the plugins of this process support.
void require_same_support(Processes& processes, const std::vector<std::string>& names, std::string_view topic);

}  // namespace collrun::runner

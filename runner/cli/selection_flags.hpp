// The flags that choose what to run, which several subcommands share.
#pragma once

#include "cli/flags.hpp"
#include "session/selection.hpp"

namespace collrun::runner {

/// The subcommands differ in a few flags.
enum class SelectionFor : std::uint8_t { run, check, tune };

/// It must outlive the parsing, because the flags write into it, and through it into the selection.
class SelectionFlags {
 public:
  /// `output_flag` is offered to a user who takes -o for the output.
  SelectionFlags(Flags& flags, Selection& selection, std::string output_flag,
                 SelectionFor subcommand = SelectionFor::run);
  SelectionFlags(const SelectionFlags&) = delete;
  SelectionFlags& operator=(const SelectionFlags&) = delete;

  /// After parsing. It also reads the NCCL_TESTS_ALLTOALLV_* variables, which flags override, the matrix and the
  /// tuning.
  void finish();
  /// The files that the selection names, which no output may replace.
  [[nodiscard]] std::vector<std::string> inputs() const;

  bool per_rank = false;

 private:
  void add_algorithm_flags(Flags& flags);
  void add_size_flags(Flags& flags);
  void add_call_flags(Flags& flags);
  void add_setting(const std::string& text);
  void add_values(const Axis& axis, const std::string& text);
  void add_graph_replays(const std::string& text);
  void finish_traffic();

  Selection& selection_;
  std::string output_flag_;
  SelectionFor subcommand_;
  Sweep sweep_;
  std::map<std::string, std::vector<std::string>> uses_;  // Of the flags that join them, by their axis.
  bool also_on_stream_ = false;
  std::optional<std::string> tuning_path_;
  std::optional<std::string> matrix_path_;
  std::optional<double> matrix_scale_;
};

/// --plugin alone.
void add_plugin_flag(Flags& flags, std::vector<std::string>& plugins);

}  // namespace collrun::runner

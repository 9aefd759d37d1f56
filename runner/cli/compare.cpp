// collrun compare: the change in each case between old and new runs, or between algorithms.
#include <filesystem>
#include <iterator>
#include <set>

#include "analysis/compare/gate.hpp"
#include "base/output.hpp"
#include "cli/commands.hpp"
#include "cli/flags.hpp"
#include "results/reader.hpp"

namespace collrun::runner {
namespace {

constexpr const char* compare_footer =
    R"(A change counts as faster or slower only beyond noise. A failed or missing case always fails.

To gate a change, run the old and the new code in turns, 9 times each, and give the files to --old and --new. Each run
then counts once, so that drift between runs is noise. With one file on each side, only the repetitions show noise: write
the files with --benchmark_repetitions=9 --benchmark_enable_random_interleaving=true.

Examples:
  collrun compare --old old?.json --new new?.json --fail-above 5
  collrun compare old.json new.json
  collrun compare run.json --algo ar_lsa.auto --baseline 'nccl_baseline.*'
  collrun compare --new run?.json --algo mine.fp8 --baseline ar_lsa.auto --fail-above 0 --allow lossy

Exit codes: 0 success, 1 a bad input file, 6 bad usage, 7 a failed or missing case, 8 any failure under --fail-above.)";

void add_gate_flags(Flags& flags, Gate& gate) {
  flags.group("As a gate");
  flags.value("--fail-above", "PERCENT", "Exit with 8 if a case takes this much longer, beyond its noise",
              [&gate](std::string_view text) {
                if (text.ends_with('%')) text.remove_suffix(1);
                gate.fail_above_percent = parse_real(text, "--fail-above", 0, 1e6);
              });
  flags.value(
      "--allow", join(gate_conditions(), "|") + ",...",
      "Judge although this differs, repetitions or runs are few, a run is incomplete, or a case has become this",
      [&gate](const std::string& text) {
        for (const std::string& condition : parse_list(text)) {
          parse_choice(condition, "--allow", gate_conditions());
          gate.allowed.insert(condition);
        }
      });
}

/// --old and --new take all the files that follow, as a shell's glob gives them. Flags takes one value for each flag.
std::vector<std::string> with_a_flag_for_each_file(const std::vector<std::string>& words) {
  std::vector<std::string> spelled;
  std::string flag;
  for (const std::string& word : words) {
    if (word.starts_with('-')) {
      flag = word.substr(0, word.find('='));
    } else if ((flag == "--old" || flag == "--new") && spelled.back() != flag) {
      spelled.push_back(flag);
    }
    spelled.push_back(word);
  }
  return spelled;
}

/// Without old files, the new ones hold the baselines too.
struct ComparedFiles {
  std::vector<std::string> before;
  std::vector<std::string> after;

  [[nodiscard]] bool are_several() const { return before.size() > 1 || after.size() > 1; }
};

ComparedFiles files_to_compare(const std::vector<std::string>& plain, ComparedFiles named, bool against_baseline) {
  if (!plain.empty() && (!named.before.empty() || !named.after.empty())) {
    fail(Exit::usage, "'{}' is neither old nor new. Put each file right after --old or --new.", printable(plain[0]));
  }
  if (plain.size() == 1 || plain.size() == 2) named = {{plain.begin(), plain.end() - 1}, {plain.back()}};
  if (named.after.empty() || (named.before.empty() && !against_baseline)) {
    fail(Exit::usage,
         "compare takes two result files, several as --old FILE... --new FILE..., or with --baseline one file or "
         "--new FILE... See collrun compare --help.");
  }
  return named;
}

void refuse_repeated_runs(const std::vector<std::string>& paths) {
  std::set<std::filesystem::path> seen;
  for (const std::string& path : paths) {
    std::error_code error;
    const std::filesystem::path real = std::filesystem::canonical(path, error);
    if (error || seen.insert(real).second) continue;
    fail(Exit::usage, "{} is given twice, but is one run. Give each run's file once.", printable(path));
  }
}

/// The old side, if there is one, and the new.
std::vector<Side> read_sides(const ComparedFiles& files) {
  std::vector<std::string> paths = files.before;
  paths.insert(paths.end(), files.after.begin(), files.after.end());
  if (files.are_several()) refuse_repeated_runs(paths);
  std::vector<Results> runs = read_results(paths, true);

  std::vector<Side> sides;
  if (!files.are_several()) {
    for (Results& run : runs) sides.push_back(side_of_one_run(std::move(run)));
    return sides;
  }
  const auto first = std::make_move_iterator(runs.begin());
  const auto first_new = first + std::ssize(files.before);
  if (!files.before.empty()) sides.push_back(side_of_runs({first, first_new}, false));
  sides.push_back(side_of_runs({first_new, first_new + std::ssize(files.after)}, true));
  return sides;
}

}  // namespace

int compare_command(const std::vector<std::string>& words) {
  Flags flags("collrun compare", "Compares old and new result files case by case, or algorithms with baselines.",
              compare_footer);
  std::vector<std::string> paths;
  ComparedFiles named;
  PairChoice choice;
  Gate gate;
  flags.value("files", "FILE", "OLD.json and NEW.json from --benchmark_out, or one such file with --baseline",
              append_to(paths));
  flags.value("--old", "FILE...", "Several runs of the old code, in place of OLD.json", append_to(named.before));
  flags.value("--new", "FILE...", "Several runs of the new code, in place of NEW.json", append_to(named.after));
  flags.value("--algo", "GLOB", "Only these algorithms. A glob may end in options, as in vector/blocks:8",
              append_list_to(choice.algorithms));
  flags.value("--baseline", "GLOB", "Set each algorithm against the fastest of these, instead of against itself",
              append_list_to(choice.baselines));
  flags.value("--benchmark_filter", "REGEX", "Only the cases whose names match, or with a leading - the others",
              [&](const std::string& text) { choice.filter = NameFilter(text); });
  add_gate_flags(flags, gate);
  if (!flags.parse(with_a_flag_for_each_file(words))) return 0;
  const bool against_baseline = !choice.baselines.empty();
  const ComparedFiles files = files_to_compare(paths, named, against_baseline);

  const std::vector<Side> read = read_sides(files);
  const Sides sides{read.front(), read.back(), files.are_several()};
  const Pairing pairing = (against_baseline ? pair_with_baselines : pair_by_name)(sides, choice);
  const std::vector<CaseChange> changes = judge_changes(pairing.pairs);
  print(change_tables(sides, changes, against_baseline));

  const Objections objections = find_objections(sides, pairing, changes, gate);
  for (const std::string& warning : objections.warnings) print_error("warning: " + warning);
  for (const std::string& failure : objections.failures) print_error(failure);
  if (!objections.failures.empty())
    return static_cast<int>(gate.fail_above_percent ? Exit::too_slow : Exit::wrong_result);
  if (gate.fail_above_percent) {
    print(
        fmt::format("Passed: no case is slower by more than {:g}% and beyond its noise.\n", *gate.fail_above_percent));
  }
  return 0;
}

}  // namespace collrun::runner

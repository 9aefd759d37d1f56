// What a tuning found, for a reader and for --tuning.
#include <algorithm>

#include "host/tuning_file.hpp"
#include "modes/tune/progress.hpp"
#include "results/benchmark_file.hpp"

namespace collrun::runner {
namespace {

std::string winners_table(const TunedCall& call) {
  std::vector<std::string> title;
  for (const Axis& axis : all_axes()) {
    if (call.keys.contains(axis.key)) title.push_back(fmt::format("{}={}", axis.key, call.keys.at(axis.key)));
  }
  Table table({{{"size"}, 10}, {{"microseconds"}}, {{"gain from options"}}, {{"winner"}, 0, Align::left}}, 0);
  for (const auto& [bytes, choices] : call.sizes) {
    const Choice& winner = choices.front();
    const auto untuned = std::find_if(choices.begin() + 1, choices.end(),
                                      [&](const Choice& other) { return other.is_of_algorithm(winner); });
    table.add_row({exact_size(bytes), fmt::format("{:.2f}", winner.seconds * 1e6),
                   untuned == choices.end() ? "-" : fmt::format("{:.2f}x", untuned->seconds / winner.seconds),
                   winner.text()});
  }
  return join(title, " ") + "\n" + table.text();
}

}  // namespace

std::string tuning_console(const TuningProgress& progress) {
  std::string text;
  for (const TunedCall& call : progress.sound_calls()) text += "\n" + winners_table(call);
  text += progress.skips.text("Skipped");
  if (!progress.failures.empty()) text += "\nFAILED, and left out at every size\n";
  for (const FailedCandidate& failed : progress.failures)
    text += fmt::format("  {}: {}\n", failed.choice.text(), failed.status);
  return progress.remarks.empty() ? text : text + "\n" + join(progress.remarks, "\n") + "\n";
}

std::string tuning_json(const TuningProgress& progress) {
  Json file{{"collrun_tuning", tuning_format},
            {"context", context_json(progress)},
            {"calls", calls_json(progress.sound_calls())},
            {"failed", Json::array()},
            {"skipped", skips_json(progress.skips)},
            {"notes", progress.notes}};
  for (const std::string& remark : progress.remarks) file["notes"].push_back(remark);
  for (const FailedCandidate& failed : progress.failures) {
    Json& entry = file["failed"].emplace_back(choice_json(failed.choice));
    entry.erase("seconds");
    entry.update({{"collective", failed.collective},
                  {"status", failed.status},
                  {"message", failed.text},
                  {"command", failed.command}});
  }
  return to_text(file, 1) + "\n";
}

}  // namespace collrun::runner

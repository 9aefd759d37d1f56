#include "supervise/ending.hpp"

#include <algorithm>
#include <array>
#include <csignal>
#include <map>

#include "base/output.hpp"
#include "base/text.hpp"

namespace collrun::runner {
namespace {

/// Keeps a few lines of each kind, so that the one odd rank among thousands shows.
std::string abridged(const std::string& lines) {
  constexpr int lines_of_a_kind = 8;
  std::map<std::string, int> seen;
  std::string text;
  int left_out = 0;
  for (const std::string& line : split(lines, '\n')) {
    if (line.empty()) continue;
    const std::size_t place_end = line.rfind(')');
    const bool shown = ++seen[place_end == std::string::npos ? "" : line.substr(place_end)] <= lines_of_a_kind;
    text += shown ? "\n" + line : "";
    left_out += shown ? 0 : 1;
  }
  return left_out == 0 ? text : fmt::format("{}\n{} more lines are like these.", text, left_out);
}

std::string with_name(const std::string& who, const std::string& text) {
  return who.empty() ? text : who + ": " + text;
}

/// Every process times out when one hangs, so the first to do so is not the cause. One that did not answer is.
std::string timeout_report(const Ending& first, std::vector<Ending> endings) {
  if (endings.size() == 1) return with_name(first.who, first.text) + first.whereabouts;
  std::ranges::sort(endings, {}, &Ending::index);
  std::string lines;
  for (const Ending& ending : endings) {
    lines += ending.answered ? ending.whereabouts : fmt::format("\n{} (stopped or stuck) did not answer.", ending.who);
  }
  const auto silent = std::ranges::find(endings, false, &Ending::answered);
  return with_name(silent != endings.end() ? silent->who : "", first.text) + abridged(lines);
}

/// A kernel's crash kills no process. It comes as CUDA's own words, from the runner's next call or from the plugin's.
bool tells_of_crashed_kernel(const Ending& ending) {
  constexpr std::array crashes{"illegal memory access", "misaligned address",         "illegal instruction",
                               "device-side assert",    "unspecified launch failure", "invalid program counter",
                               "hardware stack error",  "global/shared address space"};
  return ending.code == Exit::cuda &&
         std::ranges::any_of(crashes, [&](const char* words) { return ending.text.find(words) != std::string::npos; });
}

}  // namespace

Outcome outcome_of(const std::vector<Ending>& endings) {
  const Ending& root = *std::ranges::max_element(endings, {}, &Ending::cause);
  if (root.cause == Cause::finished) return {};
  const std::string text =
      root.cause == Cause::timeout ? timeout_report(root, endings) : with_name(root.who, root.text);
  return {
      .failure = Failure(root.code, text),
      .signal = root.signal,
      .crashed = root.cause == Cause::crash || root.cause == Cause::lost_supervisor || tells_of_crashed_kernel(root),
      .is_silent = root.cause == Cause::stop_request || root.is_reported};
}

Turn turn_to_report(const Ending& ending, const Launch& launch, Contact contact, double timeout_seconds) {
  const bool is_first = launch.index == 0;
  if (contact == Contact::connected || ending.cause == Cause::finished) return {is_first, 0};
  // A launcher sends SIGTERM once another process has failed, and that one has said why. Even a process with nothing to
  // report stays a while: its exit would make the launcher end the one that is about to report.
  if (ending.cause == Cause::signal) return {is_first && ending.signal != SIGTERM, is_first ? 0 : 0.5};
  // Process 0 goes first, and saves its results while another waits.
  const double delay = 3.0 * std::min(launch.index, 2);
  if (contact == Contact::cut_off) {
    // A timeout may follow from another process's failure, so it comes after the last turn of those.
    return {true, delay + (ending.cause == Cause::timeout ? std::max(0.0, 9 - timeout_seconds) : 0)};
  }
  // srun lets the others live, so each would report. Under PMIx it kills them a second after process 0 is gone.
  if (!is_first && launch.is_srun && ending.cause == Cause::timeout) return {false, 0.5};
  if (!is_first && launch.is_srun && ending.is_common) return {false, 3};
  return {true, delay};
}

void Outcome::print_failure() const {
  if (failure && !is_silent) print_error(failure->what());
}

}  // namespace collrun::runner

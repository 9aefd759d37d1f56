#include "check/check_report.hpp"

#include <nlohmann/json.hpp>
#include <sstream>
#include <stdexcept>

namespace collrun::tests {

CheckReport::CheckReport(Finished ended, const std::string& text) : finished(std::move(ended)) {
  if (text.empty()) return;
  const nlohmann::json file = nlohmann::json::parse(text);
  incomplete = file.at("context").value("incomplete", "");
  for (const nlohmann::json& one : file.at("trials")) {
    trials.push_back({one.at("algorithm"), one.at("trial"), one.at("status"), one.at("message"), one.value("case", ""),
                      one.value("command", ""), one.at("ranks"), one.at("calls"), one.at("repeats"),
                      one.at("failed_repeats"), one.at("paths"), one.at("declined"),
                      one.value("largest_bytes", std::uint64_t{0})});
  }
}

const TrialResult& CheckReport::of(const std::string& trial, const std::string& part) const {
  for (const TrialResult& result : trials) {
    if (result.trial == trial && contains(result.algorithm, part)) return result;
  }
  std::ostringstream text;
  text << "the report has no trial " << trial << " of " << part << ": " << finished;
  throw std::runtime_error(text.str());
}

CheckReport check(const Words& test_plugins, const Words& flags, const Words& launcher) {
  const ScratchFolder folder;
  Words command = launcher + Words{program_path(), "check", "--json", folder.path("check.json")} + flags;
  for (const std::string& plugin : test_plugins) command = command + Words{"--plugin", test_plugin(plugin)};
  Finished finished = Program(command).finish();
  return {std::move(finished), folder.read("check.json")};
}

std::vector<CatalogueEntry> catalogue() {
  std::istringstream lines(read_file(COLLRUN_SOURCE_DIR "/tests/faulty/catalogue.txt"));
  std::vector<CatalogueEntry> entries;
  for (std::string line; std::getline(lines, line);) {
    if (!line.starts_with("fault_")) continue;
    const Words cells = words(line);
    entries.push_back({cells.at(0), cells.at(1), cells.at(2), cells.at(3), cells.at(4) == "yes"});
  }
  return entries;
}

}  // namespace collrun::tests

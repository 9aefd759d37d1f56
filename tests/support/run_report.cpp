#include "support/run_report.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>

namespace collrun::tests {
namespace {

Entry entry_from(const nlohmann::json& object) {
  Entry entry;
  for (const auto& field : object.items()) {
    if (field.value().is_string()) entry.texts[field.key()] = field.value();
    if (field.value().is_number()) entry.numbers[field.key()] = field.value();
    if (field.value().is_boolean()) entry.numbers[field.key()] = field.value() ? 1 : 0;
  }
  return entry;
}

}  // namespace

RunReport::RunReport(Finished ended, const std::string& text) : finished(std::move(ended)) {
  if (text.empty()) return;
  const nlohmann::json file = nlohmann::json::parse(text);
  context = entry_from(file.at("context")).texts;
  for (const nlohmann::json& object : file.at("benchmarks")) {
    const Entry& entry = entries.emplace_back(entry_from(object));
    const std::string name = entry.name().substr(0, entry.name().rfind("/manual_time"));
    if (object.value("error_occurred", false)) {
      errors[name] = entry.texts.at("error_message");
    } else if (entry.texts.at("label").starts_with("validated")) {
      validated.insert(name);
    }
  }
  for (const nlohmann::json& untimed : file.at("untimed")) validated.insert(untimed.at("name").get<std::string>());
  for (const nlohmann::json& skip : file.at("skipped")) {
    for (const nlohmann::json& algorithm : skip.at("algorithms")) {
      skipped[algorithm] += skip.at("reason").get<std::string>() + "\n";
    }
  }
}

std::size_t RunReport::count(const std::string& part) const {
  return static_cast<std::size_t>(
      std::count_if(validated.begin(), validated.end(), [&](const std::string& name) { return contains(name, part); }));
}

RunReport run_and_read(const Words& arguments, const Environment& environment, const Words& launcher) {
  const ScratchFolder folder;
  Finished finished =
      Program(launcher + Words{program_path()} + arguments + Words{"--benchmark_out=" + folder.path("run.json")},
              environment)
          .finish();
  return {std::move(finished), folder.read("run.json")};
}

}  // namespace collrun::tests

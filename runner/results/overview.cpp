#include "results/overview.hpp"

#include <fmt/format.h>

#include "base/lists.hpp"

namespace collrun::runner {

void Overview::add(const SessionBegan& record) {
  for (const auto& [key, value] : record.context) context[key] = value;
  for (const std::string& note : record.notes) add_once(notes, note);
  skips.add_all(record.skips);
  machine = record.machine;
  planned = record.planned;
}

std::string Overview::fact(const std::string& key) const {
  const auto found = context.find(key);
  return found == context.end() ? std::string() : found->second;
}

std::string Overview::setup_text() const {
  const auto shown = [&](const std::string& key) { return printable(fact(key)); };
  std::vector<std::string> versions;
  if (context.contains("cuda_runtime_version")) {
    versions.push_back(fmt::format("CUDA {} (driver {})", shown("cuda_runtime_version"), shown("cuda_driver_version")));
  }
  if (context.contains("nccl_version")) versions.push_back("NCCL " + shown("nccl_version"));
  for (const auto& [key, version] : context) {
    if (key.starts_with("plugin.")) versions.push_back(key.substr(7) + " " + printable(version));
  }
  std::string text =
      fmt::format("collrun {} on {}: {}\nVersions: {}\nTiming: {}. Seed {}.\n", shown("collrun_version"),
                  shown("device_name"), shown("sharing"), join(versions, ", "), shown("timing"), shown("seed"));
  if (fact("device") == "cuda" && fact("ranks_per_device") != "1") {
    text += "Ranks share a GPU, so these figures say nothing about the links between GPUs.\n";
  }
  return context.contains("tuning") ? text + "Tuning: " + shown("tuning") + "\n" : text;
}

}  // namespace collrun::runner

// Text from a plugin or a flag cannot steer a terminal or reorder a line, in any output.
#include <gtest/gtest.h>

#include "cli/configurable.hpp"

namespace collrun::tests {
namespace {

/// Escape, the one.json-character CSI and NEL, a line separator, and a direction override, isolate and mark.
// NOLINTNEXTLINE(misc-misleading-bidirectional)
const Words steering_characters{"\033", "\u009b", "\u0085", "\u2028", "\u202e", "\u2067", "\u200f"};

std::string steering_text() {
  std::string text = "Zo\u00eb";
  for (const std::string& character : steering_characters) text += character;
  return text + "x\x9b";  // A terminal in an 8-bit mode takes that byte for CSI.
}

void expect_only_text(const std::string& output, const Finished& run) {
  for (const std::string& character : steering_characters) EXPECT_FALSE(contains(output, character)) << run;
  EXPECT_FALSE(contains(output, "\x9b")) << run;
}

TEST(PluginText, is_escaped_wherever_the_plugin_says_it) {
  const std::map<std::string, Words> file_flags{{"run", words("--benchmark_out=one.json --csv two")},
                                                {"check", words("--json one.json --junit two --algo first")},
                                                {"tune", words("--output one.json")},
                                                {"perf", words("-J one.json --algo first")}};
  for (const auto& [name, command] : commands_with("configurable")) {
    for (const char* stage : {"", "supports", "create", "launch"}) {
      const ScratchFolder folder;
      const PluginVariables variables{{"PLUGIN_TEXT", steering_text()}, {"PLUGIN_STOPS_IN", stage}};
      const Finished run = Program(command + file_flags.at(name), {variables, folder.path("")}).finish();
      EXPECT_TRUE(contains(run.out + run.err, "Zo\u00eb\\x1b\\u009b\\u0085\\u2028\\u202e")) << stage << run;
      expect_only_text(run.out + run.err + folder.read("one.json") + folder.read("two"), run);
    }
  }
}

TEST(PluginText, is_escaped_in_the_list_and_keeps_its_value_in_json) {
  const Environment with_text{{{"PLUGIN_TEXT", steering_text()}}};
  const Words list{"list", "--plugin", test_plugin("configurable")};
  const Finished text = run_collrun(list, with_text);
  const Finished json = run_collrun(list + Words{"--json"}, with_text);
  EXPECT_TRUE(contains(text.out, "Zo\u00eb\\x1b\\u009b")) << text;
  EXPECT_TRUE(contains(json.out, "\"Zo\u00eb\\u001b\\u009b\\u0085\\u2028\\u202e")) << json;
  expect_only_text(text.out + json.out, text);
}

TEST(FlagText, is_escaped_in_the_refusal) {
  for (const char* flag : {"--algo", "--plugin", "--matrix", "--set", "--sizes", "-d", "--tuning"}) {
    const Finished run = run_collrun({"--plugin", test_plugin("configurable"), flag, steering_text()});
    EXPECT_TRUE(run.status != 0 && contains(run.err, "\\u202e")) << run;
    expect_only_text(run.out + run.err, run);
  }
}

}  // namespace
}  // namespace collrun::tests

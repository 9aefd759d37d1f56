// Where plugins are found, and what `collrun list` says of them.
#include <gtest/gtest.h>

#include <filesystem>
#include <nlohmann/json.hpp>

#include "support/run_report.hpp"

namespace collrun::tests {
namespace {

TEST(Discovery, a_broken_file_is_a_warning_and_the_others_still_run) {
  const ScratchFolder folder;
  folder.write("libgood.so", read_file(test_plugin("plain_c")));
  folder.write("libcut.so", read_file(test_plugin("plain_c")).substr(0, 3000));
  folder.write("libcrashing.so", read_file(test_plugin("crashes_on_load")));
  const RunReport report = run_and_read(words("--algo good.* --sizes 8 --validate-only"),
                                        {{{"COLLRUN_PLUGIN_PATH", "::" + folder.path("")}}});
  EXPECT_EQ(report.finished.status, 0) << report.finished;
  EXPECT_EQ(report.count("allreduce/good.simple/"), 1U);
  EXPECT_TRUE(contains(report.finished.err, "warning: cannot load " + folder.path("libcut.so"))) << report.finished;
  EXPECT_TRUE(contains(report.finished.err, "warning: cannot load " + folder.path("libcrashing.so")));
}

TEST(Discovery, the_current_folder_counts_only_for_a_file_that_is_named) {
  const ScratchFolder folder;
  folder.write("libhere.so", read_file(test_plugin("plain_c")));
  const Environment inside{{{"COLLRUN_PLUGIN_PATH", ":"}}, folder.path("")};
  EXPECT_FALSE(contains(run_collrun({"list"}, inside).out, "libhere.so"));
  EXPECT_EQ(run_collrun(words("list --plugin here"), inside).status, 1);
  EXPECT_EQ(run_collrun(words("list --plugin libhere.so"), inside).status, 0);
}

TEST(Discovery, a_plugin_of_a_later_minor_version_runs_what_this_runner_knows) {
  const RunReport report = run_and_read({"--plugin", test_plugin("later_minor"), "--sizes", "8", "--validate-only"});
  EXPECT_EQ(report.count("later_minor.simple/"), 1U) << report.finished;
  for (const char* unknown : {"later_minor.new_collective", "later_minor.new_device", "later_minor.new_need"}) {
    EXPECT_TRUE(contains(report.skipped.at(unknown), "Upgrade collrun"));
  }
}

TEST(List, json_describes_plugins_algorithms_and_options) {
  const Finished listed = run_collrun({"list", "--json", "--plugin", test_plugin("plain_c")});
  const nlohmann::json plugin = nlohmann::json::parse(listed.out).at("plugins").at(0);
  EXPECT_EQ(plugin.at("name"), "plain_c");
  EXPECT_EQ(plugin.at("version"), "1.0");
  EXPECT_TRUE(std::filesystem::equivalent(plugin.at("path").get<std::string>(), test_plugin("plain_c")));
  const nlohmann::json& algorithm = plugin.at("algorithms").at(0);
  EXPECT_EQ(algorithm.at("name"), "simple");
  EXPECT_EQ(algorithm.at("collective"), "allreduce");
  EXPECT_EQ(algorithm.at("device"), "cpu");
  EXPECT_EQ(algorithm.at("needs").at(0), "peer_pointers");
  EXPECT_EQ(algorithm.at("options").at(0).at("default"), "1");
}

TEST(List, every_bundled_plugin_loads_and_exports_only_its_entry_point) {
  const Finished listed = run_collrun({"list", "--json"});
  EXPECT_EQ(listed.err, "");
  const nlohmann::json listing = nlohmann::json::parse(listed.out);
  if (listing.at("plugins").empty()) GTEST_SKIP() << "needs the bundled plugins";
  for (const nlohmann::json& plugin : listing.at("plugins")) {
    EXPECT_EQ(Program({"nm", "-D", "--defined-only", "--format=just-symbols", plugin.at("path")}).finish().out,
              "collrun_get_plugin\n");
  }
}

}  // namespace
}  // namespace collrun::tests

// Records on their way between processes.
#include "base/serialize.hpp"

#include <gtest/gtest.h>

#include "modes/check/records.hpp"
#include "supervise/messages.hpp"

namespace collrun::runner {
namespace {

TEST(Serialize, a_message_comes_back_as_its_own_kind_on_one_line) {
  const std::string line = serialize<WorkerMessage>(StepBegan{"a\nb \"\u202e", 0.1});
  EXPECT_EQ(line.find('\n'), std::string::npos);
  const auto step = std::get<StepBegan>(deserialize<WorkerMessage>(line).value());
  EXPECT_EQ(step.doing, "a\nb \"\u202e");
  EXPECT_EQ(step.limit_seconds, 0.1);
  EXPECT_TRUE(
      std::holds_alternative<KeepOpen>(deserialize<WorkerMessage>(serialize<WorkerMessage>(KeepOpen{})).value()));
}

TEST(Serialize, optionals_and_large_counts_keep_their_values) {
  const std::vector<std::optional<std::uint64_t>> counts{std::nullopt, 0, UINT64_MAX};
  EXPECT_EQ(deserialize<std::vector<std::optional<std::uint64_t>>>(serialize(counts)), counts);
}

TEST(Serialize, fields_that_look_like_keys_and_values_stay_fields) {
  const AlgorithmsListed listed{{"one", "two"}};
  EXPECT_EQ(deserialize<AlgorithmsListed>(serialize(listed)).value().names, listed.names);
}

TEST(Serialize, other_text_is_no_message) {
  for (const char* line :
       {"", "hello", "null", "[0]", "{}", R"({"99": null})", R"({"0": ["a"]})", R"({"0": [1, 2]})"}) {
    EXPECT_FALSE(deserialize<WorkerMessage>(line)) << line;
  }
}

}  // namespace
}  // namespace collrun::runner

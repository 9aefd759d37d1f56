// The table of a call's axes, and what is derived from it. A new row is covered without a change here.
#include "spec/axes.hpp"

#include <gtest/gtest.h>

#include "spec/call_selection.hpp"
#include "spec/case_name.hpp"
#include "spec/collective.hpp"

namespace collrun::runner {
namespace {

TEST(Axes, each_value_of_each_flag_has_one_spelling_that_a_call_gives_back) {
  for (const Axis& axis : all_axes()) {
    if (axis.flag.names.empty()) continue;
    std::vector<std::string> words = axis.values.names;
    words.push_back(axis.usual.empty() ? "1" : axis.usual);
    for (const std::string& word : words) {
      for (const std::string& value : axis.values.parse(word, axis.flag.first_name())) {
        CallSpec call{.collective = find_collective("allreduce_rmsnorm")};
        axis.values.set(call, value);
        EXPECT_EQ(axis.values.get(call), value) << axis.key;
        EXPECT_EQ(axis.values.parse(value, ""), std::vector{value}) << axis.key;
      }
    }
  }
}

TEST(Axes, a_new_call_has_the_usual_values) {
  const CallSpec call{.collective = find_collective(COLLRUN_ALLTOALLV), .op = COLLRUN_OP_MULSUM};
  for (const Axis& axis : all_axes()) {
    if (axis.in_name == InName::own_place || !axis.applies(call)) continue;
    EXPECT_EQ(axis.values.get(call), axis.usual) << axis.key;
  }
}

TEST(Axes, a_sweep_takes_each_combination_of_the_axes_that_apply) {
  const CallSelection selection{
      {{"op", {"xor", "mulsum"}}, {"root", {"-1"}}, {"scalar", {"host", "device"}}, {"layout", {"scattered"}}}};
  std::vector<std::string> names;
  for (const CallSpec& call : selection.product({.collective = find_collective(COLLRUN_REDUCE), .ranks = 2})) {
    names.push_back(call_name(call));
  }
  EXPECT_EQ(names,
            (std::vector<std::string>{
                "reduce/int32/xor/out/ranks:2/root:0", "reduce/int32/xor/out/ranks:2/root:1",
                "reduce/float/mulsum/out/ranks:2/root:0", "reduce/float/mulsum/out/ranks:2/root:0/scalar:device",
                "reduce/float/mulsum/out/ranks:2/root:1", "reduce/float/mulsum/out/ranks:2/root:1/scalar:device"}));
}

TEST(Axes, a_name_keeps_an_option_apart_from_an_axis_with_the_same_key) {
  const CallSpec call{
      .collective = find_collective(COLLRUN_BROADCAST), .ranks = 4, .root = 3, .send_offset = 1, .graph = true};
  const std::string name = case_name(call, "p.a", {{"root", "x/y"}, {"launch", "2"}}, 64, 7);
  EXPECT_EQ(name,
            "broadcast/p.a/float/none/out/ranks:4/group:7/launch:2/offset:1,0/option.root:x%2Fy/root:3/graph/bytes:64");
  const CaseName parts = parse_case_name(name).value();
  EXPECT_EQ(parts.call(), call_name(call));
  EXPECT_EQ(parts.variant(), "p.a/launch:2/option.root:x%2Fy");
  EXPECT_EQ(parts.group, "7");
}

}  // namespace
}  // namespace collrun::runner

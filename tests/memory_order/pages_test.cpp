// Giving each byte one address, where ranks map the same memory at different ones.
#include "memory_order/pages.hpp"

#include <gtest/gtest.h>

#include "memory_order/script.hpp"

namespace collrun::runner::memory_order {
namespace {

using Addresses = std::vector<std::uint64_t>;

TEST(Pages, are_listed_for_each_rank_from_its_events_and_its_steps) {
  Script script;
  script.run({0}, "ld.global.u32", 0x5008);
  script.run({0}, "st.global.u32", 0x3FFC);
  script.run({0}, "st.volatile.shared.u32", 0x40);
  script.run({0}, "fence.acq_rel.sys");
  script.overwrite(1, {0x8FFF, 2});
  const std::vector<Pages> pages = pages_touched(script.trace);
  EXPECT_EQ(pages.at(0).touched, (Addresses{0x3000, 0x5000}));
  EXPECT_EQ(pages.at(0).written, Addresses{0x3000});
  EXPECT_EQ(pages.at(1).written, (Addresses{0x8000, 0x9000}));
}

TEST(Pages, of_one_name_conflict_at_different_addresses) {
  Script script;
  script.run({0}, "st.global.u32", 0x1010);
  script.run({1}, "ld.global.u32", 0x7010);
  EXPECT_EQ(script.problems(), "");
  rename_pages(script.trace, {{{{0x1000, 0x1000}}}, {{{0x7000, 0x1000}}}});
  EXPECT_EQ(script.problems(), "unordered");
}

TEST(Pages, of_different_processes_do_not_conflict_at_one_address) {
  Script script;
  script.run({0}, "st.global.u32", 0x1010);
  script.run({1}, "ld.global.u32", 0x1010);
  EXPECT_EQ(script.problems(), "unordered");
  rename_pages(script.trace, {{}, {.prefix = std::uint64_t{1} << 56U}});
  EXPECT_EQ(script.problems(), "");
}

TEST(Pages, that_one_access_spans_are_renamed_apart) {
  for (const std::uint64_t address : {0x900FU, 0x9010U}) {
    Script script;
    script.overwrite(0, {0x1FF0, 32});
    script.run({1}, "ld.global.u8", address);
    rename_pages(script.trace, {{{{0x1000, 0x4000}, {0x2000, 0x9000}}}, {}});
    EXPECT_EQ(script.problems(), address == 0x900F ? "unordered" : "");
  }
}

}  // namespace
}  // namespace collrun::runner::memory_order

// What the twin of instructions.ptx logs, and what it is made of.
#include "memory_order/ptx/twin.hpp"

#include <gtest/gtest.h>

#include <algorithm>

#include "base/text.hpp"
#include "support/program.hpp"

namespace collrun::runner::memory_order {
namespace {

std::string sample_text() { return tests::read_file(COLLRUN_SOURCE_DIR "/tests/memory_order/instructions.ptx"); }

Twin sample_twin(const TwinOptions& options) { return make_twin(Module(sample_text()), {"every_form"}, options); }

/// In the words of that file's comments.
std::string words_for(const Site& site) {
  const std::vector<std::string> operations = split(
      "load store atomic_store atomic_load fence proxy_fence barrier barrier_arrive warp_barrier "
      "wait_for_previous_kernel launch_dependents bulk_commit bulk_wait bad_multimem unknown",
      ' ');
  std::vector<std::string> words{operations.at(static_cast<std::size_t>(site.operation)),
                                 site.bytes == 0 ? "" : std::to_string(site.bytes),
                                 std::array{"", "block", "gpu", "system"}.at(static_cast<std::size_t>(site.scope)),
                                 site.acquires ? "acquires" : "",
                                 site.releases ? "releases" : "",
                                 site.is_noncoherent ? "noncoherent" : "",
                                 site.may_poll ? "polls" : "",
                                 std::array{"", "bulk", "multicast"}.at(static_cast<std::size_t>(site.proxy))};
  std::erase(words, "");
  return join(words, " ");
}

TEST(Twin, gets_the_registers_that_keep_the_kernels_occupancy) {
  EXPECT_EQ(registers_to_fit(1, 1024), 64U);
  EXPECT_EQ(registers_to_fit(2, 1024), 32U);
  EXPECT_EQ(registers_to_fit(3, 512), 40U);
  EXPECT_EQ(registers_to_fit(1, 544), 96U);
  EXPECT_EQ(registers_to_fit(1, 32), 255U);
  const Module module(
      ".version 8.2\n.target sm_90\n.address_size 64\n.entry bounded()\n.maxntid 512, 1, 1\n.minnctapersm "
      "1\n.maxclusterrank 8\n{\nret;\n}\n");
  const std::string ptx = make_twin(module, {"bounded"}, {.max_registers = 40}).ptx;
  EXPECT_TRUE(tests::contains(ptx, ".maxnreg 40") && tests::contains(ptx, ".maxclusterrank 8"));
  EXPECT_FALSE(tests::contains(ptx, ".maxntid") || tests::contains(ptx, ".minnctapersm"));
}

TEST(Twin, logs_each_instruction_as_its_comment_says) {
  const Twin twin = sample_twin({});
  std::size_t site = 0;
  for (const std::string& line : split(sample_text(), '\n')) {
    const std::size_t comment = line.find("// logs:");
    if (comment == std::string::npos) continue;
    for (const std::string& expected : split(line.substr(comment + 8), ',')) {
      ASSERT_TRUE(tests::contains(line, twin.sites.at(site).opcode)) << line;
      EXPECT_EQ(words_for(twin.sites[site++]), expected) << line;
    }
  }
  EXPECT_EQ(site, twin.sites.size());
}

/// Whether the one strong load of these statements is taken to wait.
bool waits(const std::string& statements) {
  const Module module(".version 8.2\n.target sm_90\n.address_size 64\n.entry one()\n{\n" + statements + "ret;\n}\n");
  return std::ranges::any_of(make_twin(module, {"one"}, {}).sites, &Site::is_wait);
}

TEST(Twin, knows_a_wait_loop_by_its_fixed_address_and_its_exit) {
  const std::string load = "ld.volatile.u32 %r1, [%rd1+4];\nand.b32 %r2, %r1, 1;\nsetp.eq.u32 %p1, %r2, 0;\n";
  EXPECT_TRUE(waits("again:\n" + load + "@%p1 bra again;\n"));
  EXPECT_TRUE(waits("again:\n" + load + "@!%p1 bra.uni done;\nnanosleep.u32 20;\nbra again;\ndone:\n"));
  EXPECT_FALSE(waits(load + "@%p1 bra done;\ndone:\n"));
  EXPECT_FALSE(waits("again:\n" + load + "add.u64 %rd1, %rd1, 4;\n@%p1 bra again;\n"));
  EXPECT_FALSE(waits("again:\n" + load + "@%p1 bra skip;\nadd.u32 %r3, %r3, 1;\nskip:\n@%p2 bra again;\n"));
}

/// Whether the parts come in this order.
bool has_in_order(const std::string& text, const std::vector<std::string>& parts) {
  std::size_t at = 0;
  for (const std::string& part : parts) at = text.find(part, at);
  return at != std::string::npos;
}

/// The scope that holds the instruction.
std::string rewritten(const Twin& twin, const std::string& instruction) {
  const std::size_t at = twin.ptx.find(instruction);
  const std::size_t start = twin.ptx.rfind("{\n", at);
  return twin.ptx.substr(start, twin.ptx.find("\n}\n", at) - start);
}

TEST(Twin, logs_a_store_before_it_and_a_load_after_it_at_the_address_that_it_had) {
  const Twin twin = sample_twin({});
  EXPECT_TRUE(
      has_in_order(rewritten(twin, "st.u8"), {"@%p1 bra", "isspacep.global", "collrun_log,", "fence", "st.u8"}));
  EXPECT_TRUE(
      has_in_order(rewritten(twin, "ld.acquire.sys"), {"ld.acquire.sys", "fence", "collrun_log,", "nanosleep"}));
  EXPECT_TRUE(
      has_in_order(rewritten(twin, "[%rd1+-8]"), {"%collrun_address0, %rd1", "-8;", "ld.global.u64", "collrun_log,"}));
  EXPECT_TRUE(has_in_order(rewritten(twin, "atom.global"), {"collrun_log,", "atom.global", "collrun_log,"}));
  EXPECT_TRUE(has_in_order(rewritten(twin, "try_wait"), {"try_wait", "@!done bra", "collrun_log,"}));
}

TEST(Twin, holds_only_what_its_kernel_uses_and_no_multimem) {
  const std::string ptx = sample_twin({}).ptx;
  for (const char* part : {"load_word", "vprintf", "scale = 3"}) EXPECT_TRUE(tests::contains(ptx, part)) << part;
  for (const char* part : {"never_called", "unused", "multimem"}) EXPECT_FALSE(tests::contains(ptx, part)) << part;
}

TEST(Twin, uses_the_variables_of_the_original) {
  const std::string ptx = sample_twin({.variables = {{"counter", 4096}}}).ptx;
  EXPECT_TRUE(
      has_in_order(ptx, {"%collrun_at_counter, 4096;", "%rd4, %collrun_at_counter;", "[%collrun_at_counter+0]"}));
  EXPECT_TRUE(tests::contains(ptx, "%rd3, text;"));
}

TEST(Twin, without_a_log_changes_only_multimem_and_the_site_of_a_stall) {
  const Twin twin = sample_twin({.logs = false, .stall = Stall{.site = 4, .block = 7, .warp = 2}});
  EXPECT_EQ(twin.sites.size(), sample_twin({}).sites.size());
  EXPECT_TRUE(has_in_order(rewritten(twin, "st.u8"), {"collrun_stall, (7, 2)", "st.u8"}));
  const std::string kernel = twin.ptx.substr(twin.ptx.find("every_form"));
  EXPECT_FALSE(tests::contains(kernel, "collrun_log"));
  EXPECT_EQ(kernel.find("collrun_stall"), kernel.rfind("collrun_stall"));
  EXPECT_TRUE(has_in_order(kernel, {"@%p1 ld.global.nc", "collrun_unicast, (", "trap"}));
}

}  // namespace
}  // namespace collrun::runner::memory_order

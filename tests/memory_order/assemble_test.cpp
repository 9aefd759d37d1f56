// ptxas takes the twins: that of instructions.ptx, and that of every bundled kernel.
#include <gtest/gtest.h>

#include "memory_order/ptx/twin.hpp"
#include "support/program.hpp"

namespace collrun::runner::memory_order {
namespace {

/// Empty where the build found none.
constexpr std::string_view ptxas = COLLRUN_PTXAS;
constexpr std::string_view cuobjdump = COLLRUN_CUOBJDUMP;

/// `target` is a GPU, or a compute capability for the checks of syntax and types alone.
void expect_assembles(const std::string& ptx, const std::string& target) {
  const tests::ScratchFolder folder;
  const tests::Finished finished = tests::Program({std::string(ptxas), "-arch=" + target, "-o",
                                                   folder.path("twin.cubin"), folder.write("twin.ptx", ptx)})
                                       .finish();
  EXPECT_EQ(finished.status, 0) << finished;
}

TEST(AssembledTwin, of_every_form_of_instruction) {
  if (ptxas.empty()) GTEST_SKIP() << "needs ptxas";
  const std::string text = tests::read_file(COLLRUN_SOURCE_DIR "/tests/memory_order/instructions.ptx");
  expect_assembles(text, "sm_90");
  for (const TwinOptions& options : {TwinOptions{}, TwinOptions{.logs = false, .stall = Stall{.site = 4}},
                                     TwinOptions{.has_multicast = true, .max_registers = 32},
                                     TwinOptions{.spans_gpus = true, .variables = {{"counter", 0x7F00'0000'1000}}}}) {
    expect_assembles(make_twin(Module(text), {"every_form"}, options).ptx, "sm_90");
  }
}

class BundledTwins : public testing::TestWithParam<const char*> {};

TEST_P(BundledTwins, have_no_unknown_instruction_and_assemble) {
  const std::string plugin = COLLRUN_BUILD_DIR "/lib/collrun/lib" + std::string(GetParam()) + ".so";
  if (ptxas.empty() || cuobjdump.empty() || !std::filesystem::exists(plugin)) {
    GTEST_SKIP() << "needs ptxas, cuobjdump and the plugin";
  }
  const tests::ScratchFolder folder;
  ASSERT_EQ(
      tests::Program({std::string(cuobjdump), "-xptx", "all", plugin}, {.folder = folder.path("")}).finish().status, 0);
  std::size_t kernel_count = 0;
  for (const auto& file : std::filesystem::directory_iterator(folder.path(""))) {
    const Module module(tests::read_file(file.path()));
    std::vector<std::string_view> kernels;
    for (const Declaration& declaration : module.declarations) {
      if (declaration.kind == Declaration::Kind::kernel) kernels.push_back(declaration.name);
    }
    if (kernels.empty()) continue;
    kernel_count += kernels.size();
    const Twin twin = make_twin(module, kernels, {});
    for (const Site& site : twin.sites) ASSERT_NE(site.operation, Operation::unknown) << site.opcode;
    expect_assembles(twin.ptx, "compute_" + std::to_string(module.compute_capability));
    // Machine code is made for one kernel of each file, unless that would take many seconds.
    const Twin first = make_twin(module, {kernels.front()}, {.max_registers = 64});
    EXPECT_NE(first.sites.at(0).source, "");
    if (first.sites.size() < 500) expect_assembles(first.ptx, std::string(module.target));
  }
  EXPECT_GT(kernel_count, 0U);
}

INSTANTIATE_TEST_SUITE_P(Plugin, BundledTwins,
                         testing::Values("ar_lsa", "ar_multimem", "reduce", "alltoallv", "allgather", "reducescatter",
                                         "ar_rmsnorm", "shmem_reduce", "ar_hier", "ar_devapi"),
                         [](const auto& test) { return std::string(test.param); });

}  // namespace
}  // namespace collrun::runner::memory_order

// --tokens, --hidden and --with.
#include <gtest/gtest.h>

#include "support/run_report.hpp"

namespace collrun::tests {
namespace {

TEST(Tokens, size_any_collective_and_reach_the_table_and_the_csv) {
  const ScratchFolder folder;
  const RunReport report = run_and_read(
      words("--device cpu --plugin ar_lsa --algo auto -d bf16 --tokens 1,3 --hidden 2880 --min-time 0 --csv") +
      Words{folder.path("run.csv")});
  EXPECT_EQ(report.validated,
            (std::set<std::string>{"allreduce/ar_lsa.auto/bfloat16/sum/out/ranks:2/hidden:2880/bytes:5760",
                                   "allreduce/ar_lsa.auto/bfloat16/sum/out/ranks:2/hidden:2880/bytes:17280"}))
      << report.finished;
  EXPECT_TRUE(contains(report.finished.out, "size  tokens"));
  EXPECT_TRUE(contains(folder.read("run.csv"), ",tokens,hidden,with"));
  EXPECT_TRUE(contains(folder.read("run.csv"), R"(,3,"2880",)"));
}

TEST(Tokens, every_form_of_the_fused_norm_is_validated_on_every_kind_of_memory) {
  const RunReport report = run_and_read(words(
      "--device cpu --plugin ar_rmsnorm --algo auto,multimem_emulated --ranks 3 -d half,bfloat16,float --tokens 1,7,40 "
      "--hidden 2880 --with output=same,f8e4m3 --with residual=full,sharded --placement both "
      "--memory symmetric,plain --validate-only"));
  EXPECT_EQ(report.finished.status, 0) << report.finished;
  EXPECT_EQ(report.validated.size(), 2U * 3 * 3 * 4 * 2 * 2);
  EXPECT_EQ(report.count("/with:output=f8e4m3,residual=sharded/"), 2U * 3 * 3 * 2 * 2);
}

TEST(Tokens, bad_input_is_refused_with_its_cause) {
  const std::vector<std::tuple<std::string, int, std::string>> inputs{
      {"--tokens 4", 6, "--tokens needs the length of a token's row"},
      {"--tokens 4 --hidden 64 --sizes 1K", 6, "--tokens cannot be combined with --sizes"},
      {"--tokens 1 --hidden 0", 6, "--hidden takes whole numbers from 1"},
      {"--tokens 1 --hidden 4,096", 6, "is ambiguous"},
      {"--tokens 1 --hidden 4100 -d bf16", 5, "is no whole number of 16-byte packs. Use a multiple of 8"},
      {"--with residual=shard", 6, "residual takes one of full, sharded, not 'shard'"},
      {"--with gamma=1", 6, "no selected collective has the parameter 'gamma'"},
      {"--with sharded", 6, "--with takes KEY=VALUE"},
      {"--with eps=0", 5, "eps must be from 1e-30"}};
  for (const auto& [flags, status, cause] : inputs) {
    const Finished finished = run_collrun(words("--device cpu --plugin ar_rmsnorm " + flags));
    EXPECT_EQ(finished.status, status) << finished;
    EXPECT_TRUE(contains(finished.err, cause)) << finished;
  }
}

}  // namespace
}  // namespace collrun::tests

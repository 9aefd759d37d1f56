// Values as people write them mean what the usual spelling does, or are refused as ambiguous.
#include <gtest/gtest.h>

#include "cli/configurable.hpp"

namespace collrun::tests {
namespace {

void expect_same_cases(const std::string& usual, const std::string& typed) {
  const RunReport expected = run_configurable("--algo first --validate-only " + usual);
  const RunReport report = run_configurable("--algo first --validate-only " + typed);
  EXPECT_FALSE(expected.validated.empty()) << expected.finished;
  EXPECT_EQ(report.validated, expected.validated) << report.finished;
}

void expect_usage_error(const std::string& flags, const std::string& cause) {
  const Finished run = run_configurable(flags).finished;
  EXPECT_EQ(run.status, 6) << run;
  EXPECT_TRUE(contains(run.err, cause)) << cause << run;
}

TEST(Spelling, types_have_the_names_of_pytorch_numpy_and_nccl) {
  const std::map<std::string, std::string> spellings{{"half", "fp16,FP16,float16,f16,torch.float16,ncclHalf"},
                                                     {"bfloat16", "bf16,BF16,torch.bfloat16,ncclBfloat16"},
                                                     {"float", "fp32,float32,f32,np.float32,MPI_FLOAT"},
                                                     {"double", "fp64,float64"},
                                                     {"f8e4m3", "e4m3,fp8_e4m3,float8_e4m3fn"},
                                                     {"int32", "i32,int,int32_t"}};
  for (const auto& [usual, others] : spellings) expect_same_cases("--sizes 64 -d " + usual, "--sizes 64 -d " + others);
  expect_usage_error("-d fp8", "'fp8' is unknown");
  expect_usage_error("-d float8_e4m3fnuz", "is unknown");
}

TEST(Spelling, case_dashes_and_prefixes_do_not_matter_in_other_choices) {
  expect_same_cases("--sizes 64 -o sum,avg", "--sizes 64 -o SUM,ncclSum,ReduceOp.SUM,MPI_SUM,mean");
  expect_same_cases("--sizes 64 --collective allreduce", "--sizes 64 --collective all_reduce,AllReduce,all-reduce");
  expect_same_cases("--sizes 64 --placement in --device cpu", "--sizes 64 --placement in-place --device CPU");
}

TEST(Spelling, gpu_is_cuda) {
  const Finished gpu = run_configurable("--device gpu").finished;
  EXPECT_EQ(gpu.status, has_gpu() ? 5 : 2) << gpu;
  EXPECT_EQ(gpu.err, run_configurable("--device cuda").finished.err);
}

TEST(Spelling, times_take_units) {
  for (const char* time : {"0.4", "0.4s", "400ms", "400000 us"}) {
    const Finished run = run_collrun({"--plugin", test_plugin("hangs_on_load"), "-T", time});
    EXPECT_EQ(run.status, 4) << run;
    // Loading gets three quarters of -T. On a busy machine the limit of the whole step may pass first.
    EXPECT_TRUE(contains(run.err, "still loading after 0.3 s") || contains(run.err, "timed out after 0.4 s")) << run;
  }

  // The limit is a day.
  expect_same_cases("--sizes 64", "--sizes 64 -T 10s --min-time 10ms --min-time 23h");
  expect_usage_error("--min-time 25h", "--min-time takes a number of seconds");
  expect_usage_error("-T 10parsecs", "such as 10ms");
  const std::map<std::string, std::string> times{{"run", "--min-time 1ms"},
                                                 {"check", "--trial-time 1min"},
                                                 {"tune", "--search-time 2s --min-time 100us"},
                                                 {"perf", "-d fp16 -o SUM"}};
  for (const auto& [name, command] : commands_with("configurable")) {
    const Finished with_units = Program(command + words("--algo first -T 1min " + times.at(name))).finish();
    EXPECT_EQ(with_units.status, 0) << with_units;
  }
}

TEST(Spelling, an_option_takes_what_a_size_does) {
  expect_same_cases("--sizes 65536 --set chunk=65536", "--sizes 64KiB --set chunk=64KiB,64k,64KB,0x10000,0.0625M");
  EXPECT_EQ(run_configurable("--sizes 64 --set chunk=9007199254740993").count("/chunk:9007199254740993/"), 2U);
  expect_usage_error("--set chunk=1.5", "chunk takes an integer");
}

TEST(Spelling, thousands_separators_are_refused_and_lists_are_not) {
  for (const std::string number : {"1,024", "65,536", "1,000", "1,048,576", "8,4,096"}) {
    expect_usage_error("--sizes " + number, "'" + number + "' is ambiguous");
    expect_usage_error("--set chunk=" + number, "is ambiguous");
  }
  expect_usage_error("--sizes 65.536", "without thousands separators");
  expect_usage_error("-e 1,024", "without thousands separators");
  expect_same_cases("--sizes 8 --sizes 128 --sizes 256", "--sizes 8,128,256");
}

}  // namespace
}  // namespace collrun::tests

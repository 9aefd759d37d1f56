// `check` passes an allreduce_rmsnorm however it rounds, and fails each known mistake with its cause.
#include <gtest/gtest.h>

#include "check/check_report.hpp"

namespace collrun::tests {
namespace {

struct NormFault {
  std::string variant;
  std::string trial;
  std::string flags;
  std::string sentence;
};

std::ostream& operator<<(std::ostream& stream, const NormFault& fault) { return stream << fault.variant; }

std::string device_of(const testing::TestInfo& test) {
  return std::string_view(test.test_suite_name()).starts_with("Gpu") ? "cuda" : "cpu";
}

class WrongNorm : public testing::TestWithParam<NormFault> {};

TEST_P(WrongNorm, is_failed_with_its_cause) {
  const std::string device = device_of(*testing::UnitTest::GetInstance()->current_test_info());
  if (device == "cuda" && !has_gpu()) GTEST_SKIP() << no_gpu;
  const NormFault& fault = GetParam();
  const CheckReport report = check({"norm_variants"}, words("--device " + device + " --algo " + fault.variant +
                                                            " --trial " + fault.trial + fault.flags + generous_limits));
  const TrialResult& result = report.of(fault.trial);
  ASSERT_EQ(result.status, "wrong") << report.finished;
  EXPECT_EQ(report.finished.status, 7);
  EXPECT_TRUE(contains(result.message, fault.sentence)) << report.finished;
  EXPECT_EQ(Program({"sh", "-c", result.command + generous_limits}).finish().status, 7) << result.command;
}

std::vector<NormFault> norm_faults(bool on_gpu) {
  std::vector<NormFault> faults{
      {"eps_left_out", "sizes", "", "as if eps was left out"},
      {"variance_from_part", "sizes", "", "as if the variance came from part of the row"},
      {"partial_warp_left_out", "sizes", " --hidden 2880 -d bfloat16", "the last 64 elements, a partial warp"},
      {"residual_for_each_rank", "sizes", "", "as if the residual was added once for each rank"},
      {"squares_in_own_type", "sizes", "", "as if the squares were summed in"},
      {"wrong_for_few_rows", "sizes", " --ranks 4", "as if it was never written"},
      {"wrong_in_place", "placement", "", "as if the norm took another weight or another z"},
      {"one_percent_large", "sizes", " -d bfloat16", "times what it should be"},
      {"bias_left_out", "sizes", "", "as if the bias was left out"},
      {"scale_of_first_call", "sizes", "", "as if the scale was another"}};
  if (!on_gpu) return faults;
  faults.push_back({"scale_frozen_at_capture", "replay", "", "as if the scale was another"});
  faults.push_back({"weight_before_wait", "late-rank", "", "the output is wrong"});
  faults.push_back({"residual_before_wait", "late-rank", "", "the residual out is wrong"});
  return faults;
}

const auto variant_of = [](const auto& test) { return test.param.variant; };
INSTANTIATE_TEST_SUITE_P(Cpu, WrongNorm, testing::ValuesIn(norm_faults(false)), variant_of);
INSTANTIATE_TEST_SUITE_P(Gpu, WrongNorm, testing::ValuesIn(norm_faults(true)), variant_of);

class SoundNorm : public testing::TestWithParam<std::string> {};

TEST_P(SoundNorm, passes) {
  const std::string device = device_of(*testing::UnitTest::GetInstance()->current_test_info());
  if (device == "cuda" && !has_gpu()) GTEST_SKIP() << no_gpu;
  const std::string trials = "sizes,placement,rounding,special-values,promises";
  const CheckReport report = check({"norm_variants"}, words("--device " + device + " --algo " + GetParam() +
                                                            " --rank-counts 2,5 --trial " + trials + generous_limits));
  EXPECT_EQ(report.finished.status, 0) << report.finished;
  ASSERT_EQ(report.trials.size(), 5U) << report.finished;
  for (const TrialResult& result : report.trials) EXPECT_EQ(result.status, "passed") << result.trial;
}

const auto roundings = testing::Values("rounds_once", "rounds_sum_first", "rounds_every_step");
const auto rounding_of = [](const auto& test) { return test.param; };
INSTANTIATE_TEST_SUITE_P(Cpu, SoundNorm, roundings, rounding_of);
INSTANTIATE_TEST_SUITE_P(Gpu, SoundNorm, roundings, rounding_of);

}  // namespace
}  // namespace collrun::tests

// The allreduce cases that RCCL's unit tests define, for 1 to 8 ranks.
#include <algorithm>
#include <collrun/types.hpp>
#include <set>
#include <tuple>

#include "acceptance/rank_kind.hpp"

namespace collrun::tests {
namespace {

struct MatrixRow {
  Words types;
  Words ops;
  std::vector<std::uint64_t> counts;
  Words placements;
  std::string keys = {};  ///< As in a case's name.
  bool auto_only = false;
};

Words twelve_types() {
  Words names;
  for (const TypeInfo& type : type_table) {
    if (type.code <= COLLRUN_TYPE_F8E5M2) names.emplace_back(type.name);
  }
  return names;
}

std::uint64_t size_of(const std::string& name) {
  return std::find_if(type_table.begin(), type_table.end(), [&](const TypeInfo& type) { return type.name == name; })
      ->bytes;
}

template <class Texts>
std::string joined(const Texts& texts, const std::string& separator) {
  std::string all;
  for (const std::string& text : texts) all += (all.empty() ? "" : separator) + text;
  return all;
}

/// Every algorithm runs the short form. For time's sake, the long one runs on what `auto` picks.
std::vector<MatrixRow> everything() {
  const Words ops = words("sum prod max min avg mulsum");
  return {{twelve_types(), ops, {1024}, {"out", "in"}}, {twelve_types(), ops, {1048576}, {"out", "in"}, "", true}};
}

class AllreduceMatrix : public testing::TestWithParam<std::tuple<RankKind, int>> {
 protected:
  void SetUp() override {
    if (const std::string reason = why_unavailable(rank_kind_); !reason.empty()) GTEST_SKIP() << reason;
    if (COLLRUN_SHORT_TYPE_LIST) GTEST_SKIP() << short_type_list;
  }

  [[nodiscard]] bool has_graphs() const { return rank_kind_ == RankKind::gpu_threads; }

  /// One run for all the rows: the flags give their union, and the filter picks them out of it.
  void expect_rows(const std::vector<MatrixRow>& rows, const std::string& flags, bool graph) const {
    std::set<std::string> sizes;
    Words patterns;
    Words expected;
    for (const MatrixRow& row : rows) {
      const std::string tail =
          "/ranks:" + std::to_string(ranks_) + row.keys + (graph && has_graphs() ? "/graph" : "") + "/bytes:";
      for (const std::string& type : row.types) {
        for (const std::uint64_t count : row.counts) {
          const std::string bytes = *sizes.insert(std::to_string(count * size_of(type))).first;
          patterns.push_back(joined(Words{row.auto_only ? "auto[a-z_]*" : "", "/", type, "/(", joined(row.ops, "|"),
                                          ")/(", joined(row.placements, "|"), ")", tail, bytes, "/"},
                                    ""));
          for (const std::string& op : row.ops) {
            for (const std::string& placement : row.placements) {
              expected.push_back(joined(Words{"/", type, "/", op, "/", placement, tail, bytes}, ""));
            }
          }
        }
      }
    }
    const RunReport report =
        validate_with(rank_kind_, ranks_,
                      words("--plugin ar_lsa --plugin ar_multimem --algo ar_lsa.*,*_emulated --placement both " +
                            flags + (graph ? " -G 1" : "")) +
                          Words{"--sizes", joined(sizes, ","), "--benchmark_filter=" + joined(patterns, "|")});
    ASSERT_EQ(report.finished.status, 0) << report.finished;
    for (const std::string& name : expected) {
      ASSERT_TRUE(report.validated.contains("allreduce/ar_lsa.auto" + name)) << name;
      ASSERT_TRUE(report.validated.contains("allreduce/ar_multimem.auto_emulated" + name)) << name;
    }
    EXPECT_GT(report.count("ar_lsa.scalar/"), 0U);
    EXPECT_GT(report.count("ar_lsa.ll/"), 0U);
  }

 private:
  RankKind rank_kind_ = std::get<0>(GetParam());
  int ranks_ = std::get<1>(GetParam());
};

TEST_P(AllreduceMatrix, plain_launches_validate) {
  std::vector<MatrixRow> rows = everything();
  rows.push_back({{"float"}, {"sum"}, {393216, 384}, {"out"}});
  rows.push_back({{"int32", "int8"}, {"prod"}, {384}, {"in"}});
  rows.push_back({{"uint8", "uint64"}, {"sum"}, {2500}, {"out"}, "/memory:managed"});
  expect_rows(rows, "-d all -o all --memory symmetric,managed", false);
}

// The CPU has no graphs. There each case is called again on new data, which the test above did for `everything`.
TEST_P(AllreduceMatrix, replays_on_new_data_validate) {
  std::vector<MatrixRow> rows = has_graphs() ? everything() : std::vector<MatrixRow>{};
  rows.push_back({{"half", "double"}, {"min"}, {12888}, {"out"}});
  rows.push_back({{"int32"}, {"max"}, {393216}, {"in"}});
  rows.push_back({{"double", "bfloat16"}, {"sum"}, {4314}, {"out"}, "/memory:managed"});
  expect_rows(rows, "-d all -o all --memory symmetric,managed", true);
}

TEST_P(AllreduceMatrix, premultiplied_sums_validate) {
  const std::vector<MatrixRow> rows{{{"float"}, {"mulsum"}, {393216, 12288, 384}, {"out"}},
                                    {{"float"}, {"mulsum"}, {393216, 12288, 384}, {"out"}, "/scalar:device"}};
  expect_rows(rows, "-o mulsum --scalar both --scalar-values rank", false);
  expect_rows(rows, "-o mulsum --scalar both --scalar-values rank+1", false);
}

auto at_1_to_8_ranks(RankKind rank_kind) { return testing::Combine(testing::Values(rank_kind), testing::Range(1, 9)); }

std::string ranks_suffix(const testing::TestParamInfo<AllreduceMatrix::ParamType>& info) {
  return "ranks_" + std::to_string(std::get<1>(info.param));
}

INSTANTIATE_TEST_SUITE_P(Cpu, AllreduceMatrix, at_1_to_8_ranks(RankKind::cpu_threads), ranks_suffix);
INSTANTIATE_TEST_SUITE_P(Processes, AllreduceMatrix, at_1_to_8_ranks(RankKind::cpu_processes), ranks_suffix);
INSTANTIATE_TEST_SUITE_P(Gpu, AllreduceMatrix, at_1_to_8_ranks(RankKind::gpu_threads), ranks_suffix);

}  // namespace
}  // namespace collrun::tests

// A --matrix file runs the traffic that it means, or is refused at the cell that is in doubt.
#include <gtest/gtest.h>

#include "support/run_report.hpp"

namespace collrun::tests {
namespace {

class MatrixFlag : public testing::Test {
 protected:
  void SetUp() override {
    if (run_collrun(words("list --plugin alltoallv")).status != 0) GTEST_SKIP() << "needs the bundled plugins";
  }

  [[nodiscard]] RunReport run(const std::string& text) const {
    return run_and_read(words("--plugin alltoallv --algo auto --device cpu --ranks 3 --min-time 0 --per-rank") +
                        Words{"--matrix", folder.write("traffic.csv", text)});
  }

  /// A case's name has a hash of its traffic.
  void expect_plain_traffic(const std::vector<std::string>& texts) const {
    const RunReport plain = run("0 2048 1048576\n16384 0 4096\n512 32768 0\n");
    ASSERT_TRUE(contains(plain.finished.out, "rank=0 send_bytes=1050624 recv_bytes=16896 ")) << plain.finished;
    for (const std::string& text : texts) {
      const RunReport report = run(text);
      EXPECT_EQ(report.validated, plain.validated) << text << report.finished;
    }
  }

  void expect_refused(const std::string& text, const std::string& message) const {
    const Finished finished = run(text).finished;
    EXPECT_TRUE(finished.status == 1 && contains(finished.err, "traffic.csv, " + message)) << text << finished;
  }

  ScratchFolder folder;
};

TEST_F(MatrixFlag, thousands_separators_are_read_where_a_cell_settles_them) {
  expect_plain_traffic({"0;2.048;1.048.576\n16.384;0;4.096\n512;32.768;0\n",
                        "0;2.048,0;1048576\n16.384;0;4.096\n512;32.768;0\n",
                        "0,\"2,048\",\"1,048,576\"\n\"16,384\",0,\"4,096\"\n512,\"32,768\",0\n",
                        "0;2 048;1\u00a0048\u00a0576\n16\u202f384;0;4'096\n512;32_768;0\n"});
}

TEST_F(MatrixFlag, a_point_or_comma_that_may_group_thousands_is_refused) {
  expect_refused("0;2.048;0\n16.384;0;0\n0;0;0\n", "line 1, column 2: '2.048' is ambiguous");
  expect_refused("0,0,0\n16.384,0,0\n0,0,0\n", "line 2, column 1: '16.384' is ambiguous");
  expect_refused("0\t0\t0\n0\t0\t32,768\n0\t0\t0\n", "line 2, column 3: '32,768' is ambiguous");
}

TEST_F(MatrixFlag, labels_put_the_rows_and_columns_in_rank_order) {
  expect_plain_traffic({"from,r0,r1,r2\nr2,512,32768,0\nr0,0,2048,1048576\nr1,16384,0,4096\n",
                        "from,r2,r0,r1\nr0,1048576,0,2048\nr1,4096,16384,0\nr2,0,512,32768\n",
                        ",2,1,0\n2,0,32768,512\n1,4096,0,16384\n0,1048576,2048,0\n",
                        ",east,north,west\nwest,512,32768,0\neast,0,2048,1048576\nnorth,16384,0,4096\n",
                        ",gpu1,gpu10,gpu2\ngpu1,0,1048576,2048\ngpu10,512,0,32768\ngpu2,16384,4096,0\n"});
}

TEST_F(MatrixFlag, labels_that_leave_the_order_in_doubt_are_refused) {
  expect_refused("r1,16,0,32\nr0,0,48,64\nr2,80,96,0\n", "line 2, column 1: 'r0' is out of rank order");
  expect_refused(",a,b,c\na,0,16,32\nb,48,0,64\nd,80,96,0\n", "line 4, column 1: 'd' is not in the header");
  expect_refused(",a,b,c\na,0,16,32\nb,48,0,64\nb,80,96,0\n", "line 4, column 1: 'b' comes twice");
  expect_refused("dst\\src,a,b,c\na,0,16,32\nb,48,0,64\nc,80,96,0\n", "line 1, column 1: the labels make the rows");
}

TEST_F(MatrixFlag, a_list_of_pairs_is_refused_even_where_it_is_square) {
  expect_refused("sender,receiver,bytes\n0,2,512\n1,0,256\n2,1,64\n", "line 2, column 1: this is a list of pairs");
  expect_refused("0 2 512\n1 0 256\n2 1 64\n", "line 1, column 1: this is a list of pairs");
  expect_refused(",src,dst,size\n0,0,2,512\n1,1,0,256\n2,2,1,64\n", "line 2, column 1: this is a list of pairs");
  expect_refused("a;b;512\nb;a;256\n", "line 1, column 1: this is a list of pairs");
}

TEST_F(MatrixFlag, a_cell_that_is_no_number_is_reported_with_its_own_line) {
  expect_refused(",x,y,z\nx,none,16,32\ny,48,0,64\nz,80,96,0\n", "line 2, column 2: 'none' is not a number");
  expect_refused(",x,y,z\nx,0,16,#N/A\ny,48,0,64\nz,80,96,0\n", "line 2, column 4: '#N/A' is not a number");
  expect_refused(",x,y,z\nx,0,16,32\ny,48,0,64\nz,?,96,0\n", "line 4, column 2: '?' is not a number");
  expect_refused("#REF!,16,32\n48,0,64\n80,96,0\n", "line 1, column 1: '#REF!' is not a number");
  expect_refused(",x,y,z\nx,0,,32\ny,48,0,64\nz,80,96,0\n", "line 2, column 3: the cell is empty");
}

TEST_F(MatrixFlag, an_empty_diagonal_means_no_traffic) {
  expect_plain_traffic(
      {",0,1,2\n0,,2048.0,1048576.0\n1,16384.0,,4096.0\n2,512.0,32768.0,\n", ",2048,1048576\n16384,,4096\n512,32768,\n",
       "\ta\tb\tc\na\t\t2048\t1048576\nb\t16384\t\t4096\nc\t512\t32768\t\n",
       "NaN 2048 1048576\n16384 NaN 4096\n512 32768 NaN\n", "- 2048 1048576\n16384 - 4096\n512 32768 -\n"});
}

TEST_F(MatrixFlag, a_hash_in_a_label_starts_no_comment) {
  expect_plain_traffic(
      {",host #0,host #1,host #2\nhost #0,0,2048,1048576\nhost #1,16384,0,4096 # busy\nhost #2,512,32768,0\n",
       "GPU#0 0 2048 1048576\nGPU#1 16384 0 4096\n# the last\nGPU#2 512 32768 0\n"});
}

TEST_F(MatrixFlag, a_table_in_another_unit_than_bytes_needs_a_scale) {
  expect_refused("Traffic in MiB\n0,16,32\n48,0,64\n80,96,0\n", "line 1, column 1: this line gives the cells in MiB");
  expect_refused("from (KB),a,b,c\na,0,16,32\nb,48,0,64\nc,80,96,0\n", "line 1, column 1: this line gives the cells");
}

TEST_F(MatrixFlag, titles_remarks_and_totals_are_no_traffic) {
  expect_plain_traffic({"from,a,b,c,Note\na,0,2048,1048576,busy\nb,16384,0,4096,\nc,512,32768,0,idle\n"});
  expect_plain_traffic(
      {"Step 12\n\n,a,b,c,Total\na,0,2048,1048576,1050624\nb,16384,0,4096,20480\nc,512,32768,0,33280\n"
       "Total,16896,34816,1052672,1104384\n"});
}

}  // namespace
}  // namespace collrun::tests

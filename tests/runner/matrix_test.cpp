#include <fmt/format.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <random>

#include "base/failure.hpp"
#include "base/text_file.hpp"
#include "spec/matrix/file.hpp"
#include "support/scratch_folder.hpp"

namespace collrun::runner {
namespace {

using Table = std::vector<std::vector<double>>;

class MatrixFile : public testing::Test {
 protected:
  [[nodiscard]] Table read(const std::string& text) const { return read_matrix(folder.write("m", text)).rows; }

  /// The message, from its line number on.
  [[nodiscard]] std::string refusal(const std::string& text) const {
    try {
      read_matrix(folder.write("m", text));
    } catch (const Failure& failure) {
      return std::string(failure.what()).substr(folder.path("m, ").size());
    }
    return "accepted";
  }

  tests::ScratchFolder folder;
};

/// One of the many ways to save a table.
class Saver {
 public:
  explicit Saver(std::mt19937_64& random) : random_(random) {}

  std::string save(const Table& table) {
    std::string text =
        pick({"", "", "Traffic of step 12" + newline_, "# bytes" + newline_ + newline_, "sep=;" + newline_});
    if (!header_.empty()) {
      std::string line =
          label_.empty() ? "" : pick({"from", separator_.find_first_of(",;") == 0 ? "" : "rank"}) + separator_;
      for (std::size_t rank = 0; rank < table.size(); ++rank) {
        line += (rank > 0 ? separator_ : "") + name(header_, rank);
      }
      text += line + newline_;
    }
    for (std::size_t rank = 0; rank < table.size(); ++rank) {
      if (!label_.empty()) text += name(label_, rank) + separator_;
      for (const double& cell : table[rank]) text += (&cell != table[rank].data() ? separator_ : "") + number(cell);
      text += ending_ + newline_ + pick({"", "", "", newline_});
    }
    return encode(text);
  }

 private:
  std::string pick(const std::vector<std::string>& choices) { return choices[random_() % choices.size()]; }
  static std::string name(const std::string& form, std::size_t rank) { return fmt::format(fmt::runtime(form), rank); }
  std::string number(double cell) {
    return fmt::format(fmt::runtime(pick({"{}", "{:.1f}", "{:.9e}", "\"{}\""})), cell);
  }

  std::string encode(const std::string& text) {
    const std::uint64_t encoding = random_() % 4;
    if (encoding < 2) return (encoding == 1 ? "\xEF\xBB\xBF" : "") + text;
    std::string wide = encoding == 2 ? "\xFF\xFE" : "\xFE\xFF";
    for (const char character : text) {
      wide += encoding == 2 ? std::string{character, '\0'} : std::string{'\0', character};
    }
    return wide;
  }

  std::mt19937_64& random_;
  std::string separator_ = pick({" ", "   ", "\t", ",", ", ", ";", "; "});
  std::string newline_ = pick({"\n", "\r\n", "\r"});
  std::string header_ = pick({"", "", "to_{}", "{}"});
  std::string label_ = pick({"", "", "gpu{}", "{}"});
  std::string ending_ = pick({"", "", "  ", separator_, " # note"});
};

TEST_F(MatrixFile, reads_the_same_however_it_was_saved) {
  std::mt19937_64 random(4);
  for (int round = 0; round < 1500; ++round) {
    const std::size_t size = 2 + random() % 5;
    Table table(size, std::vector<double>(size));
    for (std::vector<double>& row : table) {
      for (double& cell : row) cell = random() % 4 == 0 ? 0 : static_cast<double>(16 + random() % 100'000'000);
    }
    const std::string text = Saver(random).save(table);
    ASSERT_EQ(refusal(text), "accepted") << testing::PrintToString(text);
    ASSERT_EQ(read(text), table) << testing::PrintToString(text);
  }
}

TEST_F(MatrixFile, reads_decimal_commas_and_plain_thousands) {
  EXPECT_EQ(read("4096,5;0\n1,048,576;1e6\n"), (Table{{4096.5, 0}, {1048576, 1e6}}));
  EXPECT_EQ(read("rank 0\t16\t32\nrank 1\t48\t64"), (Table{{16, 32}, {48, 64}}));
  EXPECT_EQ(read("64"), Table{{64}});
}

TEST_F(MatrixFile, names_the_line_the_column_and_the_cause) {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"16 32 48\n16 32\n16 32 48\n", "line 2, column 3: the matrix is ragged"},
      {"16 32\n16 32 48\n16 32 48\n", "line 1, column 3: the matrix is ragged"},
      {"16 32 48\n16 32 48\n", "line 2, column 3: the matrix is not square"},
      {"16 32\n16 32\n\n16 32\n", "line 4, column 1: the matrix is not square"},
      {"# title\na,16,32\nb,16,-1\n", "line 3, column 3: '-1' is negative"},
      {"16 nan\n16 32\n", "line 1, column 2: 'nan' is not finite"},
      {"16 32\n1e999 32\n", "line 2, column 1: '1e999' is not finite"},
      {"16 3x 48\n16 32 48\n16 32 48\n", "line 1, column 2: '3x' is not a number"},
      {"16 32 48\nl6 32 48\n16 32 48\n", "line 2, column 1: 'l6' is not a number"},
      {"16,32,48\n16,,48\n16,32,48\n", "line 2, column 2: the cell is empty"},
      {"16;32\n1,024;32\n", "line 2, column 1: '1,024' is ambiguous"},
      {"0 0 1\n0 16 32\n1 48 64\n", "line 1, column 1: the first row and column are ambiguous"},
      {"just words\n", "line 1, column 1: the file holds no row of numbers"},
      {"", "line 1, column 1: the file holds no row of numbers"},
      {std::string("PK\3\4\0", 5), "line 1, column 5: this is not text"}};
  for (const auto& [text, message] : cases) EXPECT_EQ(refusal(text).substr(0, message.size()), message);
}

TEST_F(MatrixFile, one_spoilt_cell_is_refused_and_never_read_as_another_matrix) {
  std::mt19937_64 random(5);
  const std::vector<std::string> spoilt{"-16", "inf", "1x", "", "16 16"};
  for (int round = 0; round < 1000; ++round) {
    const std::size_t size = 3 + random() % 3;
    const std::size_t skewed = random() % (size * size);
    std::string text;
    for (std::size_t cell = 0; cell < size * size; ++cell) {
      text += cell == skewed ? spoilt[random() % spoilt.size()] : std::to_string(16 + random() % 4096);
      text += (cell + 1) % size == 0 ? "\n" : " ";
    }
    ASSERT_TRUE(refusal(text).starts_with(fmt::format("line {}, ", skewed / size + 1))) << text << refusal(text);
  }
}

TEST_F(MatrixFile, past_a_limit_it_is_refused_before_the_rest_is_read) {
  std::string wide;
  for (std::size_t cell = 0; cell < 5000; ++cell) wide += "16 ";
  // The NUL would be refused as well, if reading got that far.
  EXPECT_TRUE(refusal(wide + "\n" + '\0').starts_with("line 1, column 4097: the matrix is larger than the limit"));
  std::filesystem::resize_file(folder.write("huge", ""), max_text_file_bytes + 1);
  try {
    read_matrix(folder.path("huge"));
    FAIL();
  } catch (const Failure& failure) {
    EXPECT_TRUE(std::string(failure.what()).ends_with("larger than the limit of 256 MiB."));
  }
}

}  // namespace
}  // namespace collrun::runner

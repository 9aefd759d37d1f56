// Source lines, and PTX that is damaged or newer than the reader.
#include <gtest/gtest.h>

#include <cstdlib>
#include <random>

#include "memory_order/ptx/twin.hpp"
#include "support/program.hpp"

namespace collrun::runner::memory_order {
namespace {

constexpr const char* head = ".version 8.2\n.target sm_90\n.address_size 64\n";

std::vector<Site> sites_of(const std::string& body, const std::string& after = "") {
  return make_twin(Module(head + (".entry k() {\n" + body + "\n}\n") + after), {"k"}, {}).sites;
}

std::string refusal_of(const std::string& text) {
  try {
    make_twin(Module(text), {"k"}, {});
  } catch (const PtxError& error) {
    return error.what();
  }
  return "none";
}

TEST(PtxReader, follows_inlined_calls_and_leaves_out_the_toolkits_headers) {
  const std::vector<Site> sites = sites_of(
      "membar.gl;\n"
      ".loc 1 48 3\n"
      ".loc 2 27 5, function_name $L__info_string0, inlined_at 1 48 3\n"
      "membar.gl;\n"
      ".loc\t3 900 1, function_name $L__info_string1+4, inlined_at 2 27 5\n"
      "membar.gl;\n"
      ".loc 1 50 3\n"
      "membar.gl;",
      ".file 1 \"/my; {project}/two_shot.cu\"\n.file 2 \"//x/bar\x1brier.hpp\", 17, 200\n"
      ".file 3 \"/opt/cuda/bin/../include/device_functions.hpp\"\n"
      ".section .debug_str\n{\n$L__info_string0:\n.b8 95,0\n}\n");
  ASSERT_EQ(sites.size(), 4U);
  EXPECT_EQ(sites[0].source, "");
  EXPECT_EQ(sites[1].source, "bar\\x1brier.hpp:27, from two_shot.cu:48");
  EXPECT_EQ(sites[2].source, sites[1].source);
  EXPECT_EQ(sites[3].source, "two_shot.cu:50");
}

TEST(PtxReader, what_it_does_not_know_is_logged_as_unknown) {
  for (const char* instruction :
       {"teleport.b32 %r1, [%rd1];", "ld.global.eventually.u32 %r1, [%rd1];", "ld.global.u24 %r1, [%rd1];",
        "st.global.u32 %r1;", "fence.proxy.future;", "fence.later.sys;", "bar.wait 0;", "call nowhere;",
        "multimem.ld_reduce.add.v4.e4m3x4 {a, b, c, d}, [%rd1];", "mbarrier.melt.b64 [%r1];", "griddepcontrol.halt;"}) {
    EXPECT_EQ(sites_of(instruction).at(0).operation, Operation::unknown) << instruction;
  }
}

TEST(PtxReader, a_refusal_has_the_line_and_the_cause) {
  const std::string start = head;
  EXPECT_EQ(refusal_of(start + ".entry k() {\n  mov.b32 %r1, , 3;\n}"),
            "line 5 of the PTX, 'mov.b32 %r1, , 3': an operand is missing");
  EXPECT_EQ(refusal_of(start + ".entry other() { ret; }"), "the PTX lacks the kernel k");
  for (const auto& [text, cause] : std::vector<std::pair<std::string, std::string>>{
           {"", "PTX starts with .version"},
           {"\177ELF", "PTX starts with .version"},
           {".version 8.2\n.address_size 64", "no .target"},
           {".version 8.2\n.target sm_90\n.address_size 32", "lacks .address_size 64"},
           {start + ".entry k() { ret; ", "brackets do not match"},
           {start + ".entry k() { ret }", "has no ';'"},
           {start + ".entry k() { 7up; }", "an instruction should start here"},
           {start + "k() { ret; }", "a directive should start here"}}) {
    EXPECT_TRUE(tests::contains(refusal_of(text), cause)) << text << ": " << refusal_of(text);
  }
}

/// COLLRUN_TEST_RUNS multiplies the rounds.
TEST(PtxReader, damaged_text_gives_a_twin_or_a_message) {
  const std::string sample = tests::read_file(COLLRUN_SOURCE_DIR "/tests/memory_order/instructions.ptx");
  const std::vector<std::string> pieces{"{",
                                        "}",
                                        "[",
                                        "]",
                                        "(",
                                        ")",
                                        ";",
                                        ",",
                                        "\"",
                                        "/*",
                                        "//",
                                        "@",
                                        "!",
                                        ":",
                                        ".",
                                        "\n",
                                        "\\",
                                        "=",
                                        std::string(1, '\0'),
                                        "\xff",
                                        "\n.loc 1 2 3, inlined_at ",
                                        "\n.file "};
  const char* runs = std::getenv("COLLRUN_TEST_RUNS");
  const int rounds = 600 * (runs != nullptr ? std::stoi(runs) : 1);
  std::mt19937 random(1);
  int refused = 0;
  for (int round = 0; round < rounds; ++round) {
    std::string text = sample;
    for (auto edits = 1 + random() % 3; edits > 0 && !text.empty(); --edits) {
      const std::size_t at = random() % text.size();
      switch (random() % 4) {
        case 0: text.insert(at, pieces[random() % pieces.size()]); break;
        case 1: text.erase(at, random() % 16 == 0 ? text.size() : random() % 40); break;
        case 2: text.insert(at, sample.substr(random() % sample.size(), random() % 30)); break;
        default: text[at] = static_cast<char>(random());
      }
    }
    try {
      EXPECT_TRUE(make_twin(Module(text), {"every_form"}, {}).ptx.starts_with(".version"));
    } catch (const PtxError& error) {
      EXPECT_TRUE(tests::contains(error.what(), "the PTX"));
      ++refused;
    }
  }
  EXPECT_GT(refused, rounds / 10);
  EXPECT_LT(refused, rounds - rounds / 10);
}

}  // namespace
}  // namespace collrun::runner::memory_order

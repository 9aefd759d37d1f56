// The names that NCCL, MPI, PyTorch, NumPy and habit give to collrun's types, ops, collectives and devices.
#include <algorithm>
#include <array>

#include "base/text.hpp"
#include "spec/flag_values.hpp"

namespace collrun::runner {
namespace {

struct Synonyms {
  std::string_view name;
  std::string_view others;  // As bare_spelling gives them.
};

// The fnuz kinds of fp8 have another exponent bias, and a bare fp8 has two meanings. So neither is here.
constexpr auto synonym_table = std::to_array<Synonyms>({
    {"half", "fp16 f16 float16"},
    {"bfloat16", "bf16 bfloat nvbfloat16"},
    {"float", "fp32 f32 float32 single"},
    {"double", "fp64 f64 float64"},
    {"f8e4m3", "e4m3 fp8e4m3 float8e4m3 f8e4m3fn fp8e4m3fn float8e4m3fn nvfp8e4m3"},
    {"f8e5m2", "e5m2 fp8e5m2 float8e5m2 nvfp8e5m2"},
    {"int8", "i8 s8 char"},
    {"int16", "i16 s16 short"},
    {"int32", "i32 s32 int"},
    {"int64", "i64 s64 long"},
    {"uint8", "u8"},
    {"uint16", "u16"},
    {"uint32", "u32 uint"},
    {"uint64", "u64"},
    {"prod", "product mul"},
    {"max", "maximum"},
    {"min", "minimum"},
    {"avg", "average mean"},
    {"mulsum", "premulsum"},
    {"and", "band"},
    {"or", "bor"},
    {"xor", "bxor"},
    {"broadcast", "bcast"},
    {"alltoall", "all2all a2a"},
    {"alltoallv", "all2allv a2av"},
    {"cuda", "gpu"},
    {"in", "inplace"},
    {"out", "outofplace"},
});

/// torch.Float_16, ncclFloat16 and float16_t all give float16.
std::string bare_spelling(std::string_view text) {
  std::string word = lower_case(trim(text));
  for (const std::string_view prefix :
       {"torch.", "distributed.", "dist.", "reduceop.", "numpy.", "np.", "jnp.", "tl.", "nccl", "mpi_"}) {
    if (word.starts_with(prefix)) word.erase(0, prefix.size());
  }
  if (word.ends_with("_t")) word.resize(word.size() - 2);
  std::erase_if(word, [](char character) { return character == '-' || character == '_' || character == ' '; });
  return word;
}

}  // namespace

std::optional<std::size_t> find_spelling(std::string_view text, const std::vector<std::string>& choices) {
  const std::string word = bare_spelling(text);
  const auto synonyms = std::ranges::find_if(
      synonym_table, [&](const Synonyms& row) { return std::ranges::count(split(row.others, ' '), word) > 0; });
  const auto found = std::ranges::find_if(choices, [&](const std::string& choice) {
    return bare_spelling(choice) == word || (synonyms != synonym_table.end() && choice == synonyms->name);
  });
  if (found == choices.end()) return std::nullopt;
  return static_cast<std::size_t>(found - choices.begin());
}

}  // namespace collrun::runner

// The kernels of allreduce_rmsnorm refuse operands that overlap, unless an output is its own input.
#include <gtest/gtest.h>

#include <collrun/support/norm_rows.hpp>

namespace collrun::support {
namespace {

/// Two rows of 8 floats, each operand at that offset in one array. Empty if the call is accepted.
std::string refusal_of(const std::array<std::size_t, COLLRUN_RMSNORM_OPERANDS>& offsets, bool is_8_bit = false) {
  std::array<std::byte, 512> memory{};
  std::array<collrun_value, 4> parameters{};
  parameters[COLLRUN_RMSNORM_IS_8_BIT].integer = is_8_bit ? 1 : 0;
  const collrun_shape shape{.element_bytes = 4, .count = 16, .row_length = 8, .parameters = parameters.data()};
  std::array<collrun_buffer, COLLRUN_RMSNORM_OPERANDS> buffers{};
  std::array<const collrun_buffer*, COLLRUN_RMSNORM_OPERANDS> operands{};
  for (std::size_t place = 0; place < buffers.size(); ++place) {
    buffers[place].local = &memory[offsets[place]];
    operands[place] = &buffers[place];
  }
  try {
    require_apart({.shape = &shape, .operands = operands.data()}, {.size = 1});
    return {};
  } catch (const Error& error) {
    return error.what();
  }
}

TEST(NormOperands, may_be_adjacent_or_in_place) {
  EXPECT_EQ(refusal_of({0, 64, 128, 160, 160, 224}), "");
  EXPECT_EQ(refusal_of({0, 64, 128, 160, 0, 64}), "");
}

TEST(NormOperands, may_not_overlap_otherwise) {
  EXPECT_TRUE(refusal_of({0, 128, 256, 300, 16, 128}).starts_with("the output overlaps the input"));
  EXPECT_TRUE(refusal_of({0, 64, 128, 160, 64, 0}).starts_with("the output overlaps the residual"));
  EXPECT_TRUE(refusal_of({0, 64, 128, 160, 256, 144}).starts_with("the residual out overlaps the weight"));
  EXPECT_TRUE(refusal_of({0, 64, 128, 160, 256, 304}).starts_with("the residual out overlaps the output"));
  EXPECT_TRUE(refusal_of({0, 64, 128, 160, 0, 64}, true).starts_with("the output overlaps the input"));
}

}  // namespace
}  // namespace collrun::support

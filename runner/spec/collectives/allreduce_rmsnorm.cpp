// Allreduce, a residual add and an RMSNorm. It is declared through the SDK, as a plugin's own collective is.
#include <collrun/options.hpp>

#include "spec/declaration.hpp"
#include "spec/rmsnorm/rmsnorm.hpp"

namespace collrun::runner {
namespace {

struct AllreduceRmsnorm {
  static std::vector<collrun_extent> describe(const collrun_shape& shape, int ranks, int rank) {
    rmsnorm::require_defined(shape);
    const rmsnorm::Shape rows(shape, ranks);
    constexpr std::uint32_t equal = COLLRUN_EXTENT_EQUAL_ON_ALL_RANKS;
    constexpr std::uint32_t by_row = COLLRUN_EXTENT_BY_ROW;
    const std::uint64_t residuals = rows.residual_rows(rank) * rows.hidden;
    return {{shape.count, shape.type, 0},
            {residuals, shape.type, rows.is_sharded ? 0 : equal},
            {rows.hidden, shape.type, equal},
            {rows.is_8_bit ? 1U : 0U, COLLRUN_TYPE_FLOAT, equal},
            {shape.count, rows.is_8_bit ? collrun_type{COLLRUN_TYPE_F8E4M3} : shape.type, equal | by_row},
            {residuals, shape.type, rows.is_sharded ? 0 : equal | by_row}};
  }

  static void generate(const collrun_input& input) { rmsnorm::generate(input); }
  static void verify(const Evidence& evidence) { rmsnorm::verify(evidence); }
};

Collective declared_allreduce_rmsnorm() {
  static const CollectiveTable table(
      std::type_identity<AllreduceRmsnorm>{},
      {.name = COLLRUN_ALLREDUCE_RMSNORM,
       .summary = "the sum of all ranks' rows and a residual, and its RMSNorm",
       .traits = COLLRUN_COLLECTIVE_REDUCES,
       .operands = {input_operand("input"), input_operand("residual"), input_operand("weight"), input_operand("scale"),
                    output_operand("output", "input"), output_operand("residual_out", "residual")},
       .parameters = {real_option("eps", "added to the mean of the squares", "1e-6", "1e-5"),
                      real_option("bias", "added to the weight; 1 for Gemma", "0", "1"),
                      choice_option("output", "the output's type", "same", "same,f8e4m3"),
                      choice_option("residual", "on every rank, or each row at its owner", "full", "full,sharded")},
       // Those of models, and three whose last warp of packs is short.
       .row_lengths = "4096,2880,1024,7168,8,8192,264,5120,16384,2048,6144,1160",
       .bus_factor = [](std::int32_t ranks) { return 2 * all_but_own_share(ranks); }});
  static const Declaration declaration(table.table(), "");
  return declaration.collective;
}

}  // namespace

extern const Collective allreduce_rmsnorm_collective = declared_allreduce_rmsnorm();

}  // namespace collrun::runner

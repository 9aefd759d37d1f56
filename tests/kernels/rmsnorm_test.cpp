// The fused norm's kernels, back to back on one scratch, with a thread for each lane.
#include <gtest/gtest.h>

#include <cmath>

#include "collrun/kernels/rmsnorm/hops.hpp"
#include "collrun/kernels/rmsnorm/pull_then_push.hpp"
#include "collrun/kernels/rmsnorm/two_shot.hpp"
#include "kernels/memory.hpp"

namespace collrun::kernels::testing {
namespace {

using Bytes = std::vector<std::byte>;

enum class NormMethod : std::uint8_t { one_hop, two_hops, pull_then_push, two_shot, staged, multimem };

constexpr Shape norm_shape{3, 2, 3};
constexpr std::uint64_t max_norm_rows = 14;
constexpr std::uint64_t max_norm_bytes = max_norm_rows * 16 * 14;
constexpr float norm_eps = 1e-3F;
constexpr float norm_bias = 1;
constexpr float norm_scale = 0.0078125F;

/// One call, and what it must give. Inputs are multiples of 1/8 up to 2, so a bfloat16 holds z, and a float the sum of
/// its squares, whatever their order.
struct NormCall {
  explicit NormCall(std::mt19937& random)
      : method(static_cast<NormMethod>(random() % 6)),
        rows(1 + random() % max_norm_rows),
        hidden(8 * (1 + random() % 14)),
        in_place(random() % 2 == 0),
        is_8_bit(random() % 3 == 0),
        is_sharded(method >= NormMethod::pull_then_push && random() % 2 == 0),
        round_rows(1 + random() % 2),
        z(rows * hidden) {
    for (Bytes& term : terms) {
      for (double& sum : z) {
        const double value = static_cast<double>(random() % 33) / 8 - 2;
        append(term, bfloat16, value);
        sum += value;
      }
    }
    for (std::uint64_t column = 0; column < hidden; ++column) append(weight, bfloat16, weight_at(column));
  }

  static void append(Bytes& bytes, const NumberType& type, double value) {
    for (int at = 0; at < type.bytes; ++at) bytes.push_back(static_cast<std::byte>(type.code_of(value) >> (8 * at)));
  }
  static float weight_at(std::uint64_t column) { return static_cast<float>(column % 7) / 4; }

  [[nodiscard]] std::uint64_t shard_rows() const { return slice_length(rows, norm_shape.ranks, 1); }

  /// The rank's part of an array with a row for each of the call's.
  [[nodiscard]] Bytes own_rows(const Bytes& all, int rank) const {
    const auto start = [&](int of) { return all.data() + std::min(of * shard_rows(), rows) * hidden * 2; };
    return is_sharded ? Bytes(start(rank), start(rank + 1)) : all;
  }

  [[nodiscard]] Bytes residual_out() const {
    Bytes bytes;
    for (const double value : z) append(bytes, bfloat16, value);
    return bytes;
  }

  [[nodiscard]] Bytes output() const {
    Bytes bytes;
    for (std::uint64_t row = 0; row < rows; ++row) {
      const std::span values = std::span(z).subspan(row * hidden, hidden);
      float squares = 0;
      for (const double value : values) squares += static_cast<float>(value * value);
      const float factor = 1 / std::sqrt(squares * (1 / static_cast<float>(hidden)) + norm_eps);
      for (std::uint64_t column = 0; column < hidden; ++column) {
        const float y = static_cast<float>(values[column]) * factor * (norm_bias + weight_at(column));
        is_8_bit ? append(bytes, e4m3, bfloat16.value_of(bfloat16.code_of(y)) / norm_scale)
                 : append(bytes, bfloat16, y);
      }
    }
    return bytes;
  }

  NormMethod method;
  std::uint64_t rows;
  std::uint64_t hidden;
  bool in_place;
  bool is_8_bit;
  bool is_sharded;
  std::uint32_t round_rows;
  std::vector<double> z;
  std::array<Bytes, norm_shape.ranks + 1> terms;  ///< Each rank's input, and the residual.
  Bytes weight;
};

template <class Memory>
class NormTeam {
 public:
  void fill(const NormCall& call, int rank) {
    outputs_.write(rank, 0, complement(call.output()));
    residuals_out_.write(rank, 0, complement(call.own_rows(call.residual_out(), rank)));
    inputs_.write(rank, 0, call.terms[rank]);
    residuals_.write(rank, 0, call.own_rows(call.terms.back(), rank));
    weights_.write(rank, 0, call.weight);
  }

  bool run(const NormCall& call, const Lane& lane) {
    if (call.method == NormMethod::one_hop) return run_hops<NormOneHop<BFloat16>>(call, lane);
    if (call.method == NormMethod::two_hops) return run_hops<NormTwoHops<BFloat16>>(call, lane);
    if (call.method == NormMethod::pull_then_push) return run_hops<NormPullThenPush<BFloat16>>(call, lane);
    return call.method == NormMethod::multimem ? run_two_shot<Emulated>(call, lane)
                                               : run_two_shot<ThroughPeers>(call, lane);
  }

  std::string difference(const NormCall& call, int rank) {
    return output_of(call).difference(rank, 0, call.output()) +
           residual_out_of(call).difference(rank, 0, call.own_rows(call.residual_out(), rank));
  }

  bool is_wire_clear(int rank) { return scratch_.is_wire_clear(rank); }

 private:
  Guarded& output_of(const NormCall& call) { return call.in_place && !call.is_8_bit ? inputs_ : outputs_; }
  Guarded& residual_out_of(const NormCall& call) { return call.in_place ? residuals_ : residuals_out_; }

  static std::uint32_t row_pieces(const NormCall& call) {
    return Memory::uses_packs ? static_cast<std::uint32_t>(call.hidden / 8) : 1;
  }

  NormRows rows_of(const NormCall& call, int rank) {
    return {.input = inputs_.at(rank, 0),
            .residual = residuals_.at(rank, 0),
            .weight = weights_.at(rank, 0),
            .scale = call.is_8_bit ? &norm_scale : nullptr,
            .output = output_of(call).at(rank, 0),
            .residual_out = residual_out_of(call).at(rank, 0),
            .count = call.rows,
            .row_bytes = static_cast<std::uint32_t>(2 * call.hidden),
            .row_pieces = Divisor::of(row_pieces(call)),
            .inverse_length = 1 / static_cast<float>(call.hidden),
            .eps = norm_eps,
            .bias = norm_bias,
            .shared = reinterpret_cast<float*>(shared_.of(rank))};
  }

  template <class Kernel>
  bool run_hops(const NormCall& call, const Lane& lane) {
    const bool pulls = call.method == NormMethod::pull_then_push;
    const std::uint64_t pieces = call.rows * row_pieces(call);
    const std::uint64_t block_pieces = slice_length(pieces, call.in_place ? 1 : norm_shape.blocks, 1);
    const std::uint64_t owned =
        call.is_sharded ? call.shard_rows() * row_pieces(call) : slice_length(pieces, norm_shape.ranks, 1);
    // With the key 0, every pair of zeros needs an escape.
    const std::uint32_t key = call.round_rows == 1 ? SentinelCode::rare_key : 0;
    return launch<Kernel, Memory>(lane, static_cast<int>(slice_length(pieces, block_pieces, 1)),
                                  {.rows = rows_of(call, lane.rank),
                                   .pieces = static_cast<std::uint32_t>(pieces),
                                   .share = static_cast<std::uint32_t>(pulls ? owned : block_pieces),
                                   .is_sharded = call.is_sharded,
                                   .most_blocks = norm_shape.blocks,
                                   .area = pulls ? Area{scratch_.pulled} : scratch_.sentinel,
                                   .sums = {scratch_.spare, Scratch::spare_bytes / 2},
                                   .code = SentinelCode::of(key, scratch_.sentinel.offset, scratch_.escapes),
                                   .peers = scratch_.peers(lane),
                                   .send = inputs_.table(0)});
  }

  template <class Way>
  bool run_two_shot(const NormCall& call, const Lane& lane) {
    const bool is_staged = call.method == NormMethod::staged;
    const std::uint64_t rows = call.is_sharded ? call.shard_rows() : call.rows;
    const std::uint64_t round_rows = std::min<std::uint64_t>(call.round_rows, rows);
    NormTwoShotArgs args{
        .rows = rows_of(call, lane.rank),
        .shard_rows = call.shard_rows(),
        .round_rows = static_cast<std::uint32_t>(round_rows),
        .is_staged = is_staged,
        .peers = scratch_.peers(lane),
        .send = is_staged ? staging_.table() : inputs_.table(0),
        .receive = is_staged ? staging_.table() : (call.is_sharded ? output_of(call) : residual_out_of(call)).table(0)};
    std::rotate(args.receive.of, args.receive.of + lane.rank, args.receive.of + norm_shape.ranks);
    const int blocks = std::min(norm_shape.blocks, static_cast<int>(slice_length(rows, round_rows, 1)));
    return call.is_sharded ? launch<ShardedNormTwoShot<BFloat16, Way>, Memory>(lane, blocks, args)
                           : launch<NormTwoShot<BFloat16, Way>, Memory>(lane, blocks, args);
  }

  Scratch scratch_{norm_shape, 16384};
  Symmetric staging_{norm_shape.ranks, max_norm_bytes};
  Symmetric shared_{norm_shape.ranks, sizeof(float) * norm_floats_per_block* norm_shape.blocks};
  Guarded inputs_{norm_shape.ranks, max_norm_bytes};
  Guarded residuals_{norm_shape.ranks, max_norm_bytes};
  Guarded weights_{norm_shape.ranks, max_norm_bytes};
  Guarded outputs_{norm_shape.ranks, max_norm_bytes};
  Guarded residuals_out_{norm_shape.ranks, max_norm_bytes};
};

/// A rank fills its buffers just before each call, and checks them as soon as its own kernel ends.
template <class Memory>
void expect_norms() {
  std::mt19937 random(17);
  std::vector<NormCall> calls;
  while (calls.size() < 150) calls.emplace_back(random);
  NormTeam<Memory> team;
  const Outcome outcome = run_lanes(norm_shape, [&](const Lane& lane) {
    for (const NormCall& call : calls) {
      lane.between_kernels([&] { team.fill(call, lane.rank); });
      EXPECT_TRUE(team.run(call, lane));
      lane.between_kernels([&] { EXPECT_EQ(team.difference(call, lane.rank), "") << "call " << &call - calls.data(); });
    }
  });
  EXPECT_FALSE(outcome.timed_out);
  for (int rank = 0; rank < norm_shape.ranks; ++rank) EXPECT_TRUE(team.is_wire_clear(rank));
}

TEST(Rmsnorm, every_kernel_gives_the_exact_bits_with_the_loops_of_a_gpu) { expect_norms<PackedMemory>(); }
TEST(Rmsnorm, every_kernel_gives_the_exact_bits_with_the_loops_of_a_cpu) { expect_norms<DirectMemory>(); }

}  // namespace
}  // namespace collrun::kernels::testing

// Offers each variant of norm.hpp as an algorithm of its name.
#include <collrun/plugin.hpp>

#include <array>

#include "collrun/kernels/primitives/cpu_group.hpp"
#include "norm.hpp"

namespace collrun::faulty {
namespace {

constexpr std::array variant_names{
    "rounds_once",         "rounds_sum_first",        "rounds_every_step",      "eps_left_out",
    "variance_from_part",  "partial_warp_left_out",   "residual_for_each_rank", "squares_in_own_type",
    "wrong_for_few_rows",  "wrong_in_place",          "one_percent_large",      "bias_left_out",
    "scale_of_first_call", "scale_frozen_at_capture", "weight_before_wait",     "residual_before_wait"};
static_assert(variant_names.size() == static_cast<std::size_t>(NormVariant::residual_before_wait) + 1);

class PlainNorm {
 public:
  static Support supports(const Query& query) {
    if (query.team.size > max_team) return Support::no("it serves 16 ranks at most");
    const bool is_sharded = query.shape.parameters[COLLRUN_RMSNORM_IS_SHARDED].integer == 1;
    return is_sharded ? Support::no("it has no sharded residual") : Support::yes();
  }

  explicit PlainNorm(const Setup& setup)
      : on_gpu_(setup.stream != nullptr), has_dependent_launch_(setup.team.compute_capability >= 90) {
#if COLLRUN_HAS_CUDA
    if (on_gpu_) load_norm_kernel();
#endif
    work_.variant = static_cast<NormVariant>(setup.description.variant);
    work_.team.rank = setup.team.rank;
    work_.team.ranks = setup.team.size;
    work_.team.watch = watch_of(setup.team);
    const std::uint64_t elements = setup.max_bytes / 2;
    const collrun_allocation& flags = setup.host.allocate_scratch(max_blocks * sizeof(BlockState));
    for (int peer = 0; peer < setup.team.size; ++peer) {
      work_.team.scratch[peer] = static_cast<std::byte*>(flags.peers[peer]);
    }
    const std::uint64_t floats = elements + max_blocks * (elements + kept_scales);
    work_.sums = static_cast<float*>(setup.host.allocate_scratch(floats * sizeof(float)).local);
    work_.weights = work_.sums + elements;
    work_.scales = work_.weights + max_blocks * elements;
  }

  void launch(const collrun_call& call) {
    work_.team.shape = *call.shape;
    for (int peer = 0; peer < work_.team.ranks; ++peer) {
      work_.team.send[peer] = static_cast<std::byte*>(call.send->peers[peer]);
    }
    for (int place = 0; place < COLLRUN_RMSNORM_OPERANDS; ++place) {
      work_.operands[place] = static_cast<std::byte*>(call.operands[place]->local);
    }
    work_.eps = static_cast<float>(call.shape->parameters[COLLRUN_RMSNORM_EPS].real);
    work_.bias = static_cast<float>(call.shape->parameters[COLLRUN_RMSNORM_BIAS].real);
    work_.is_8_bit = call.shape->parameters[COLLRUN_RMSNORM_IS_8_BIT].integer == 1;
#if COLLRUN_HAS_CUDA
    if (on_gpu_) launch_norm_on_gpu(work_, call.stream, has_dependent_launch_);
#endif
    if (!on_gpu_) run_norm(kernels::ThreadBlock<>{.block_index = 0, .block_count = 1}, work_);
    ++work_.team.launches;
  }

 private:
  NormWork work_{};
  bool on_gpu_;
  [[maybe_unused]] bool has_dependent_launch_;
};

void add_variant(Plugin& plugin, NormVariant variant) {
  Description description{.name = variant_names[static_cast<std::size_t>(variant)],
                          .collective = COLLRUN_ALLREDUCE_RMSNORM,
                          .device = COLLRUN_DEVICE_CPU,
                          .needs = COLLRUN_NEEDS_PEER_POINTERS,
                          .promises = COLLRUN_PROMISES_IN_PLACE | COLLRUN_PROMISES_GRAPH_CAPTURE |
                                      COLLRUN_PROMISES_SAME_BITS_ON_ALL_RANKS |
                                      COLLRUN_PROMISES_SAME_BITS_AT_EVERY_SIZE,
                          .max_bytes = 256U << 10U,
                          .variant = static_cast<std::int64_t>(variant)};
  if (variant != NormVariant::rounds_every_step) description.promises |= COLLRUN_PROMISES_FP32_ACCUMULATION;
  if (variant < NormVariant::scale_frozen_at_capture) plugin.add<PlainNorm>(description);
  description.device = COLLRUN_DEVICE_CUDA;
  if (COLLRUN_HAS_CUDA) plugin.add<PlainNorm>(description);
}

}  // namespace
}  // namespace collrun::faulty

COLLRUN_PLUGIN(plugin, "norm_variants", "1") {
  for (std::size_t variant = 0; variant < collrun::faulty::variant_names.size(); ++variant) {
    collrun::faulty::add_variant(plugin, static_cast<collrun::faulty::NormVariant>(variant));
  }
}

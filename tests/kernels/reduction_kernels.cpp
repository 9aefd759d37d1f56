// The protocols do not depend on the operator, so a few of different widths stand for all. fold_test.cpp has the rest.
#include "collrun/kernels/allreduce/flagged_one_shot.hpp"
#include "collrun/kernels/allreduce/flagged_two_shot.hpp"
#include "collrun/kernels/allreduce/one_shot.hpp"
#include "collrun/kernels/allreduce/pull_one_shot.hpp"
#include "collrun/kernels/allreduce/pull_then_push.hpp"
#include "collrun/kernels/allreduce/sentinel.hpp"
#include "collrun/kernels/reduce/flagged.hpp"
#include "collrun/kernels/reduce/sliced.hpp"
#include "kernels/memory.hpp"
#include "kernels/reduction_calls.hpp"

namespace collrun::kernels::testing {
namespace {

template <class Op, class Memory = PackedMemory>
Arithmetic with_all_kernels(const NumberType& type, Fold fold) {
  Arithmetic all{type, fold};
  all.push[flagged_one_shot] = launch<FlaggedOneShot<Op>, Memory>;
  all.push[flagged_two_shot] = launch<FlaggedTwoShot<Op>, Memory>;
  all.push[sentinel_one_shot] = launch<SentinelOneShot<Op>, Memory>;
  all.push[sentinel_two_shot] = launch<SentinelTwoShot<Op>, Memory>;
  all.pull[pull_one_shot] = launch<PullOneShot<Op>, Memory>;
  all.pull[pull_then_push] = launch<PullThenPush<Op>, Memory>;
  all.push[flagged_reduce] = launch<FlaggedReduce<Op>, Memory>;
  all.push[one_shot] = all.push[one_shot_reduce] = launch<OneShot<Op>, Memory>;
  all.sliced[two_shot_scalar] = launch<TwoShot<Op, ScalarLoop>, Memory>;
  all.sliced[two_shot_vector] = all.sliced[sliced_reduce] = launch<TwoShot<Op, VectorLoop<>>, Memory>;
  if constexpr (MulticastOperator<Op>) {
    all.sliced[multimem_scalar] = launch<MultimemAllreduce<Op, MultimemScalarLoop, Emulated>, Memory>;
    all.sliced[multimem_vector] = launch<MultimemAllreduce<Op, MultimemVectorLoop, Emulated>, Memory>;
    all.sliced[multimem_reduce] = launch<MultimemReduce<Op, Emulated>, Memory>;
  }
  return all;
}

}  // namespace

Arithmetic float_sum() { return with_all_kernels<Sum<float>>(float32, Fold::sum); }
Arithmetic float_sum_in_tiles() { return with_all_kernels<Sum<float>, DirectMemory>(float32, Fold::sum); }
Arithmetic half_sum() { return with_all_kernels<Sum<Half>>(half, Fold::sum); }
Arithmetic int8_scaled(Fold fold) { return with_all_kernels<ScaledSum<std::uint8_t>>(int8, fold); }
Arithmetic int64_min() { return with_all_kernels<Min<std::int64_t>>(int64, Fold::min); }

Arithmetic float_sum_of_four_ranks() {
  Arithmetic four{float32, Fold::sum};
  four.push[flagged_one_shot] = launch<FlaggedOneShot<Sum<float>, 4>>;
  four.push[flagged_two_shot] = launch<FlaggedTwoShot<Sum<float>, 4>>;
  four.push[sentinel_two_shot] = launch<SentinelTwoShot<Sum<float>, 4>>;
  four.pull[pull_one_shot] = launch<PullOneShot<Sum<float>, 4>>;
  four.pull[pull_then_push] = launch<PullThenPush<Sum<float>, 4>>;
  four.sliced[two_shot_vector] = launch<TwoShot<Sum<float>, VectorLoop<4>>>;
  return four;
}

}  // namespace collrun::kernels::testing

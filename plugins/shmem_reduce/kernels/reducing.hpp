// The kernels that reduce a slice for each group, for every op of a few types.
#pragma once

#include "collrun/kernels/team/allreduce.hpp"
#include "collrun/kernels/team/local_reduce.hpp"
#include "shmem_reduce/kernels/choice.hpp"

namespace collrun::shmem {
inline namespace COLLRUN_TARGET {

COLLRUN_DEVICE Message slice_for(const Message& message, int group) {
  const kernels::Span slice = kernels::slice_of(message.count, message.slice, group);
  const std::uint64_t offset = slice.first * message.element_bytes;
  return {message.destination + offset, message.source + offset, slice.count};
}

template <class Arithmetic>
struct ReduceSlices {
  using Args = CallArgs;

  static COLLRUN_DEVICE bool run(const kernels::Group auto& block, const Args& args) {
    const auto group = group_at(args.scope);
    const team::Team ranks = args.teams[block.block()];
    const Arithmetic arithmetic{args.message.arithmetic};
    const Message mine = slice_for(args.message, block.block());
    if (args.entry == Entry::allreduce) {
      return team::allreduce(group, ranks, arithmetic, mine.destination, mine.source, mine.count).status ==
             team::Status::ok;
    }
    return team::barrier(group, ranks) == team::Status::ok &&
           team::local_reduce(group, ranks, arithmetic, mine.destination, mine.source, mine.count) ==
               team::Status::ok &&
           team::barrier(group, ranks) == team::Status::ok;
  }
};

#ifdef __CUDACC__
/// A team call touches no memory before it syncs its group. So with this group, the checks and the address arithmetic
/// overlap with the previous kernel.
struct OverlappingBlock : kernels::GpuBlock {
  COLLRUN_DEVICE void sync() const {
    kernels::wait_for_previous_kernel();
    kernels::admit_next_kernel();
    GpuBlock::sync();
  }
};
#else
using OverlappingBlock = kernels::SingleLane;
#endif

template <class Arithmetic, bool has_two_hops>
struct FlaggedSlices {
  using Args = SmallArgs;
  static constexpr bool awaits_previous = true;

  static COLLRUN_DEVICE bool run(const kernels::Group auto& block, const Args& args) {
    const team::Team ranks{.layout = &args.layout, .index = static_cast<std::uint32_t>(block.block())};
    const Message mine = slice_for(args.message, block.block());
    const Arithmetic arithmetic{args.message.arithmetic};
    if constexpr (has_two_hops) {
      return team::allreduce_medium(OverlappingBlock{}, ranks, arithmetic, mine.destination, mine.source, mine.count) ==
             team::Status::ok;
    } else {
      return team::allreduce_small(OverlappingBlock{}, ranks, arithmetic, mine.destination, mine.source, mine.count) ==
             team::Status::ok;
    }
  }
};

template <class Arithmetic>
struct TwoShotSlices {
  using Args = CallArgs;
  static constexpr bool awaits_previous = true;

  static COLLRUN_DEVICE bool run(const kernels::Group auto& block, const Args& args) {
    const Message mine = slice_for(args.message, block.block());
    return team::allreduce_large(OverlappingBlock{}, args.teams[block.block()], Arithmetic{args.message.arithmetic},
                                 mine.destination, mine.source, mine.count) == team::Status::ok;
  }
};

/// An unsigned T also serves the signed type of its width.
template <class T>
constexpr auto operators_of() {
  using namespace kernels;
  if constexpr (Float<T>) {
    return std::tuple<Sum<T>, Product<T>, Min<T>, Max<T>>{};
  } else {
    using Signed = std::make_signed_t<T>;
    return std::tuple<Sum<T>, Product<T>, Min<T>, Max<T>, Min<Signed>, Max<Signed>, BitAnd<T>, BitOr<T>, BitXor<T>>{};
  }
}

template <class... Ops>
team::Arithmetic<Ops...> arithmetic_of(std::tuple<Ops...> operators);

template <class... Types>
Kernels reducing_kernels(const support::Reduction& reduction) {
  using Arithmetic = decltype(arithmetic_of(std::tuple_cat(operators_of<Types>()...)));
  return choose(
      Arithmetic{}, reduction,
      {support::kernel_of<ReduceSlices<Arithmetic>>(), support::kernel_of<FlaggedSlices<Arithmetic, false>>(),
       support::kernel_of<FlaggedSlices<Arithmetic, true>>(), support::kernel_of<TwoShotSlices<Arithmetic>>()});
}

}  // namespace COLLRUN_TARGET
}  // namespace collrun::shmem

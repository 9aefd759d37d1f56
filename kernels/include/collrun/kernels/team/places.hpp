// Moving and folding spans between slots and members. All lanes call, and nothing synchronises.
//
// These are the bulk of the code, so they stay out of line, and all protocols pass them one kind of pointer set.
// A lane keeps four loads in flight, which leaves registers for the kernel that calls.
#pragma once

#include "collrun/kernels/primitives/copy.hpp"
#include "collrun/kernels/team/arithmetic.hpp"

namespace collrun::kernels::team {
inline namespace COLLRUN_TARGET {
namespace detail {

/// Evenly spaced slots, or one offset of symmetric memory on each member.
class Places {
 public:
  COLLRUN_DEVICE Places(std::byte* first, std::int64_t stride, int count)
      : base_(first), step_(stride), count_(count) {}
  COLLRUN_DEVICE explicit Places(std::byte* only) : Places(only, 0, 1) {}
  COLLRUN_DEVICE Places(const PeerTable& memory, const Members& members, std::uint64_t offset)
      : base_(&memory), ranks_(members.world_rank), step_(static_cast<std::int64_t>(offset)), count_(members.size) {}

  COLLRUN_DEVICE int size() const { return count_; }
  COLLRUN_DEVICE std::byte* operator[](int index) const {
    return ranks_ != nullptr ? static_cast<const PeerTable*>(base_)->of[ranks_[index]] + step_
                             : first() + index * step_;
  }

  COLLRUN_DEVICE Places from(std::uint64_t offset) const {
    Places moved = *this;
    if (ranks_ != nullptr) {
      moved.step_ += static_cast<std::int64_t>(offset);
    } else {
      moved.base_ = first() + offset;
    }
    return moved;
  }

  COLLRUN_DEVICE bool agree_modulo_16() const { return ranks_ != nullptr || step_ % 16 == 0; }

 private:
  COLLRUN_DEVICE std::byte* first() const { return static_cast<std::byte*>(const_cast<void*>(base_)); }

  // The two forms share members, because Places travel in registers.
  const void* base_;                     ///< The first slot, or the PeerTable.
  const std::uint8_t* ranks_ = nullptr;  ///< Null for slots.
  std::int64_t step_;                    ///< The slots' stride, or the offset.
  int count_;
};

/// The primitives' fold of one element, which they find here by its argument types. Every head, tail and odd layout
/// needs it, so one copy for each operator saves a third of the code.
template <Operator Op>
COLLRUN_OUT_OF_LINE void fold_element(Op op, Places sources, Places destinations, std::uint64_t offset) {
  kernels::fold_element(op, sources, destinations, offset);
}

/// The second form of Places alone. Where it is inlined, a compiler sees which memory holds its tables.
struct MemberPlaces {
  const PeerTable& memory;
  const Members& members;
  std::uint64_t offset;

  COLLRUN_DEVICE int size() const { return members.size; }
  COLLRUN_DEVICE std::byte* operator[](int index) const { return memory.of[members.world_rank[index]] + offset; }
  COLLRUN_DEVICE Places places() const { return {memory, members, offset}; }
};

template <Operator Op>
COLLRUN_DEVICE void fold_element(const Op& op, const MemberPlaces& sources, const MemberPlaces& destinations,
                                 std::uint64_t offset) {
  fold_element(op, sources.places(), destinations.places(), offset);
}

/// The distance between `slots` slots of `bytes` in `room`: a multiple of 16, for the fast fold, if they still fit.
COLLRUN_DEVICE std::int64_t slot_stride(std::uint64_t bytes, std::uint64_t slots, std::uint64_t room) {
  const std::uint64_t padded = (bytes + 15) / 16 * 16;
  return static_cast<std::int64_t>(padded * slots <= room ? padded : bytes);
}

template <Group G>
COLLRUN_OUT_OF_LINE void put(G group, Places destinations, const std::byte* source, std::uint64_t bytes) {
  copy_span<4>(group, whole_block(group), source, destinations, bytes);
}

/// A destination may be one of the sources.
template <Group G, class A>
COLLRUN_OUT_OF_LINE void fold(G group, A arithmetic, Places destinations, Places sources, std::uint64_t count) {
  arithmetic.visit([&](auto op) {
    if (sources.agree_modulo_16()) {
      fold_span<0, 4>(group, whole_block(group), op, sources, destinations, count);
    } else {
      fold_span_by_element(group, whole_block(group), op, sources, destinations, count);
    }
  });
}

COLLRUN_DEVICE void fold(const Group auto& group, auto arithmetic, std::byte* destination, Places sources,
                         std::uint64_t count) {
  fold(group, arithmetic, Places(destination), sources, count);
}

/// One round of a fold of 16-bit floats, which stays in fp32 between rounds. The last round has a `destination`.
template <Group G, class A>
COLLRUN_OUT_OF_LINE void accumulate(G group, A arithmetic, std::byte* accumulator, bool is_first, Places sources,
                                    std::byte* destination, std::uint64_t count) {
  arithmetic.visit([&]<class Op>(Op op) {
    using T = typename Op::Value;
    if constexpr (NarrowFloat<T>) {
      const Workers workers = whole_block(group);
      COLLRUN_NO_UNROLL
      for (std::uint64_t i = workers.index; i < count; i += workers.count) {
        float partial = is_first ? op.identity() : load<float>(accumulator + i * sizeof(float));
        COLLRUN_NO_UNROLL
        for (int j = 0; j < sources.size(); ++j) {
          partial = op.combine(partial, widen(load<T>(sources[j] + i * sizeof(T))));
        }
        if (destination != nullptr) {
          store(destination + i * sizeof(T), narrow<T>(partial));
        } else {
          store(accumulator + i * sizeof(float), partial);
        }
      }
    }
  });
}

}  // namespace detail
}  // namespace COLLRUN_TARGET
}  // namespace collrun::kernels::team

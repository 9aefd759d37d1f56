// Gather, then reduce. Scratch: one slot for each member.
//
// Protocol: put the source in my slot on every member; signal; wait for all; fold the slots in rank order. A small
//   message travels as flagged words instead, which need neither a fence nor a signal. The hierarchical form does this
//   within the node, then with that result across the nodes, each level on a channel of its own.
// Safe: call.hpp keeps peers out of these slots until they are read. A member has sent all of its source before it
//   overwrites any in place; with flagged words, the lane that stores 8 bytes is the one that sent them. Peers touch
//   neither buffer.
#pragma once

#include "collrun/kernels/team/call.hpp"

namespace collrun::kernels::team {
inline namespace COLLRUN_TARGET {
namespace detail {

/// The members whose flagged words a lane sends, or polls, at once.
inline constexpr int flagged_batch = 8;

/// Bytes 8 * index and up of a message of any length and alignment.
COLLRUN_DEVICE Pack<8> load_eight(const std::byte* message, std::uint32_t bytes, std::uint32_t index) {
  const std::uint32_t at = 8 * index;
  if (at >= bytes) return {};
  if (low_bits(message) % 8 == 0 && bytes - at >= 8) return load<Pack<8>>(message + at);
  return load_pieces<std::uint8_t, 8>(message + at, bytes - at);
}

COLLRUN_DEVICE void store_eight(std::byte* message, std::uint32_t bytes, std::uint32_t index, const Pack<8>& data) {
  const std::uint32_t at = 8 * index;
  if (low_bits(message) % 8 == 0 && bytes - at >= 8) {
    store(message + at, data);
  } else {
    store_pieces<std::uint8_t>(message + at, data, bytes - at);
  }
}

template <Group G>
COLLRUN_DEVICE void send_to_all(const Call<G>& call, std::uint32_t place, const Pack<8>& data) {
  COLLRUN_NO_UNROLL
  for (int first = 0; first < call.size(); first += flagged_batch) {
    // Every address is computed before the first store, after which the compiler would have to read the team again.
    const int live = call.size() - first;
    const std::uint32_t number = call.number();
    WordPair* targets[flagged_batch];
    COLLRUN_UNROLL
    for (int i = 0; i < flagged_batch; ++i) targets[i] = call.flagged_on(first + i, place);
    COLLRUN_UNROLL
    for (int i = 0; i < flagged_batch; ++i) {
      if (i < live) send_flagged(call.group, targets[i], data, number);
    }
  }
}
static_assert(max_ranks % flagged_batch == 0, "send_to_all reads a whole batch of the table of members");

/// Folds pair `index` of every member's slot of `pairs` pairs. False after an abort.
template <Group G, class A>
[[nodiscard]] COLLRUN_DEVICE bool fold_flagged(const Call<G>& call, A arithmetic, std::uint32_t pairs,
                                               std::uint32_t index, Pack<8>& result) {
  // The partial results are untyped between batches, so that all operators share one polling loop.
  Pack<32> kept{};
  COLLRUN_NO_UNROLL
  for (int first = 0; first < call.size(); first += flagged_batch) {
    const int live = smaller(flagged_batch, call.size() - first);
    Pack<8> data[flagged_batch];
    if (!call.receive(first * pairs + index, pairs, (1U << live) - 1, first, data)) return false;
    arithmetic.visit([&]<class Op>(Op op) {
      PackFold<Op, 8> partial;
      static_assert(sizeof partial <= sizeof kept);
      std::memcpy(&partial, kept.words, sizeof partial);
      if (first == 0) partial.start(op);
      COLLRUN_UNROLL
      for (int i = 0; i < flagged_batch; ++i) {
        if (i < live) partial.add(step_of(op, first + i), data[i]);
      }
      std::memcpy(kept.words, &partial, sizeof partial);
      result = partial.finish(op);
    });
  }
  return true;
}

/// A whole call, of at most Settings::flagged_limit bytes.
template <Group G>
[[nodiscard]] COLLRUN_DEVICE bool gather_flagged(const G& group, const Team& team, Level level, auto arithmetic,
                                                 std::byte* destination, const std::byte* source, std::uint32_t bytes) {
  const Workers workers = whole_block(group);
  const std::uint32_t pairs = (bytes + 7) / 8;
  group.sync();
  // The load of the first data overlaps that of the call counter, which saves a trip to memory.
  Pack<8> data = load_eight(source, bytes, workers.index);
  const Call<G> call(group, team, level);
  COLLRUN_NO_UNROLL
  for (std::uint32_t index = workers.index; index < pairs; index += workers.count) {
    send_to_all(call, call.rank() * pairs + index, data);
    data = load_eight(source, bytes, index + workers.count);
  }

  bool arrived = true;
  COLLRUN_NO_UNROLL
  for (std::uint32_t index = workers.index; arrived && index < pairs; index += workers.count) {
    arrived = fold_flagged(call, arithmetic, pairs, index, data);
    if (arrived) store_eight(destination, bytes, index, data);
  }
  return call.end(arrived);
}

/// A whole call.
template <Group G>
[[nodiscard]] COLLRUN_DEVICE bool gather_signalled(const G& group, const Team& team, Level level, auto arithmetic,
                                                   const Buffers& buffers) {
  const auto call = Call<G>::begin(group, team, level);
  const std::int64_t stride = slot_stride(buffers.bytes(), call.size(), call.scratch_bytes());
  const auto everyone = [](int member) { return member; };
  put(group, call.scratch().from(call.rank() * stride), buffers.source, buffers.bytes());
  call.signal(call.size(), everyone);
  if (!call.wait(call.size(), everyone)) return false;
  fold(group, arithmetic, buffers.destination, Places(call.own_scratch(), stride, call.size()), buffers.count);
  return call.end(true, Uses::scratch);
}

/// A level of one member would only copy, so a team with such a level takes the flat gather.
[[nodiscard]] COLLRUN_DEVICE bool gather(const Group auto& group, const Team& team, bool hierarchical, auto arithmetic,
                                         Buffers buffers) {
  Level level = hierarchical && team.layout->has_two_levels() ? Level::node : Level::whole;
  COLLRUN_NO_UNROLL
  for (;; level = Level::across, buffers.source = buffers.destination) {
    const bool arrived = buffers.bytes() <= team.layout->settings.flagged_limit
                             ? gather_flagged(group, team, level, arithmetic, buffers.destination, buffers.source,
                                              static_cast<std::uint32_t>(buffers.bytes()))
                             : gather_signalled(group, team, level, arithmetic, buffers);
    if (!arrived || level != Level::node) return arrived;
  }
}

}  // namespace detail
}  // namespace COLLRUN_TARGET
}  // namespace collrun::kernels::team

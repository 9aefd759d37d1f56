// Allreduce and reduce through peer pointers.
// Protocol: entry barrier; each rank reduces its share of the packs from every rank, and stores it on every rank or on
//   the root; the last rank also does the head and the tail; exit barrier.
// Safe: an element is read and written by one lane alone, between the barriers of that lane's block.
#pragma once

#include "arithmetic.hpp"
#include "barrier.hpp"

namespace collrun::faulty {
inline namespace COLLRUN_TARGET {

template <class Value>
COLLRUN_DEVICE Value& value_at(std::byte* buffer, std::uint64_t offset) {
#ifndef __CUDACC__
  // A GPU faults on a misaligned access.
  if (reinterpret_cast<std::uintptr_t>(buffer + offset) % sizeof(Value) != 0) __builtin_trap();
#endif
  return *reinterpret_cast<Value*>(buffer + offset);
}

/// `Value` is a pack or an element. Both offsets are in bytes.
template <class Value>
COLLRUN_DEVICE void reduce_one(const Work& work, int sources, std::uint64_t from, std::uint64_t to) {
  if (work.has(Fault::wrong_in_place)) value_at<Value>(work.receive[work.rank], to) = Value{};
  const bool is_large = work.shape.count * work.shape.element_bytes >= 512U << 10U;
  const int first = work.has(Fault::large_owner_folds_first) && is_large ? work.rank : 0;
  Value total = value_at<Value>(work.send[first], from);
  if (work.has(Fault::max_from_zero)) total = combine(work, Value{}, total);
  for (int source = 1; source < sources; ++source) {
    const int peer = work.has(Fault::powers_of_two_only) ? source & (work.ranks - 1) : (first + source) % work.ranks;
    total = combine(work, total, value_at<Value>(work.send[peer], from));
  }
  if (work.has(Fault::send_clobbered)) value_at<Value>(work.send[work.rank], from) = total;
  for (int peer = 0; peer < work.ranks; ++peer) {
    const bool wants_result = work.shape.root < 0 || peer == work.shape.root;
    if (!wants_result && !(work.has(Fault::writes_to_non_root) && peer == work.rank)) continue;
    auto& result = value_at<Value>(work.receive[peer], to);
    result = work.has(Fault::adds_to_receive) && work.shape.in_place == 0 ? combine(work, result, total) : total;
  }
}

/// Reads to the end of a tile of 4 KiB, and uses none of it.
COLLRUN_DEVICE void load_last_tile(const Work& work) {
  const std::uint64_t bytes = work.shape.count * work.shape.element_bytes;
  const volatile std::byte* input = work.send[work.rank];
  [[maybe_unused]] const std::byte excess = bytes == 0 ? std::byte{} : input[(bytes - 1) | 4095U];
}

template <class T, class Group>
COLLRUN_DEVICE void two_shot(const Group& group, const Work& work) {
  constexpr std::uint64_t per_pack = 16 / sizeof(T);
  Barrier barrier(group, work);
  const bool is_thousandth = barrier.epoch() / 2 % 1000 == 999;
  const bool loses_a_rank = work.has(Fault::rank_left_out) || (work.has(Fault::once_in_1000) && is_thousandth);
  int sources = work.ranks - (loses_a_rank ? 1 : 0);
  if (work.has(Fault::one_extra_rank_only) && sources < 8) sources = kernels::smaller(sources, 5);
  std::uint64_t count = work.shape.count;
  const bool is_whole_packs = count % per_pack == 0;
  const bool skips_entry =
      work.has(Fault::no_entry_barrier) || (work.has(Fault::vector_path_no_entry) && is_whole_packs);
  if (!skips_entry && !barrier.sync()) return;

  if (work.has(Fault::last_load_is_a_tile)) load_last_tile(work);
  if (work.has(Fault::small_path_overflows) && count * sizeof(T) <= 384U << 10U) {
    count = kernels::smaller<std::uint64_t>(count, (352U << 10U) / sizeof(T));
  }
  if (work.has(Fault::beyond_workspace_dropped))
    count = kernels::smaller<std::uint64_t>(count, (16U << 20U) / sizeof(T));
  if (work.has(Fault::count_in_32_bits)) {
    count = static_cast<std::int32_t>(count) > 0 ? static_cast<std::uint32_t>(count) : 0;
  }
  const std::uint64_t misalignment = work.shape.send_offset % 16;
  std::uint64_t head = (work.has(Fault::head_is_misalignment) ? misalignment : (16 - misalignment) % 16) / sizeof(T);
  if (!work.has(Fault::short_count_underflows)) head = kernels::smaller(head, count);
  if (misalignment != work.shape.receive_offset % 16) head = count;
  if (work.has(Fault::vector_path_by_length) && is_whole_packs) head = 0;
  const std::uint64_t packs = (count - head) / per_pack;

  const kernels::Workers me = kernels::whole_grid(group);
  const bool is_last = work.rank == work.ranks - 1;
  const std::uint64_t share = packs / static_cast<std::uint64_t>(work.ranks);
  const std::uint64_t first = share * static_cast<std::uint64_t>(work.rank);
  const bool overruns = work.has(Fault::one_pack_past_the_end) && head + packs * per_pack == count && packs > 0;
  const std::uint64_t end = is_last ? packs + (overruns ? 1 : 0) : first + share;
  for (std::uint64_t pack = first + me.index; pack < end; pack += me.count) {
    const std::uint64_t place = work.has(Fault::chunks_swapped) && packs > 4 && pack / 2 == 1 ? pack ^ 1U : pack;
    reduce_one<Pack<T, per_pack>>(work, sources, head * sizeof(T) + 16 * pack, head * sizeof(T) + 16 * place);
  }
  const std::uint64_t loose = work.drops_tail ? head : count - packs * per_pack;
  for (std::uint64_t next = me.index; is_last && next < loose; next += me.count) {
    const std::uint64_t offset = (next < head ? next : next + packs * per_pack) * sizeof(T);
    reduce_one<T>(work, sources, offset, offset);
  }
  if (!work.has(Fault::no_exit_barrier)) static_cast<void>(barrier.sync());
}

}  // namespace COLLRUN_TARGET
}  // namespace collrun::faulty

// The kernels of allgather and reduce-scatter, back to back on one scratch, with a thread for each lane.
#include <gtest/gtest.h>

#include "collrun/kernels/allgather/push.hpp"
#include "collrun/kernels/reducescatter/flagged.hpp"
#include "kernels/memory.hpp"

namespace collrun::kernels::testing {
namespace {

struct ShareCall {
  std::uint64_t bytes;  ///< Of a share.
  std::uint64_t send_offset;
  std::uint64_t receive_offset;
  bool in_place;
};

std::vector<ShareCall> share_calls(std::uint64_t element_bytes) {
  std::mt19937 random(5);
  std::vector<ShareCall> calls(60);
  for (ShareCall& call : calls) {
    call = {(1 + random() % (2U << random() % 8)) * element_bytes, random() % 16 * element_bytes,
            random() % 16 * element_bytes, random() % 3 == 0};
  }
  return calls;
}

constexpr Shape share_shape{3, 2, 2};
constexpr std::uint64_t max_share_bytes = 512;

/// A rank fills its buffers just before each call, and checks them as soon as its own kernel ends.
void run_in_turn(std::size_t count, const auto& fill, const auto& launch_one, const auto& check) {
  const Outcome outcome = run_lanes(share_shape, [&](const Lane& lane) {
    for (std::size_t index = 0; index < count; ++index) {
      lane.between_kernels([&] { fill(index, lane.rank); });
      EXPECT_TRUE(launch_one(index, lane));
      lane.between_kernels([&] { check(index, lane.rank); });
    }
  });
  EXPECT_FALSE(outcome.timed_out);
}

template <class Kernel, class Memory>
void expect_gathers() {
  const std::vector<ShareCall> calls = share_calls(1);
  Scratch scratch(share_shape, 128);
  Guarded send(share_shape.ranks, max_share_bytes);
  Guarded receive(share_shape.ranks, share_shape.ranks * max_share_bytes);
  const auto inputs_of = [&](std::size_t index) {
    return random_inputs(int8, share_shape.ranks, calls[index].bytes, index);
  };
  const auto result_of = [&](std::size_t index) {
    std::vector<std::byte> all;
    for (const std::vector<std::byte>& input : inputs_of(index)) all.insert(all.end(), input.begin(), input.end());
    return all;
  };
  const auto source_of = [&](const ShareCall& call, int rank) {
    return call.in_place ? receive.at(rank, call.receive_offset + rank * call.bytes) : send.at(rank, call.send_offset);
  };
  run_in_turn(
      calls.size(),
      [&](std::size_t index, int rank) {
        receive.write(rank, calls[index].receive_offset, complement(result_of(index)));
        std::ranges::copy(inputs_of(index)[rank], source_of(calls[index], rank));
      },
      [&](std::size_t index, const Lane& lane) {
        const ShareCall& call = calls[index];
        const Peers peers = scratch.peers(lane);
        auto* const tickets = reinterpret_cast<std::uint32_t*>(peers.own_scratch + scratch.tickets);
        return launch<Kernel, Memory>(lane, share_shape.blocks,
                                      {source_of(call, lane.rank),
                                       {lane.rank * call.bytes, call.bytes},
                                       nullptr,
                                       index % 2 == 0 ? tickets : nullptr,
                                       peers,
                                       receive.table(call.receive_offset)});
      },
      [&](std::size_t index, int rank) {
        EXPECT_EQ(receive.difference(rank, calls[index].receive_offset, result_of(index)), "") << "call " << index;
      });
}

TEST(Allgather, pushes_any_length_at_any_alignment_in_and_out_of_place) {
  expect_gathers<PushAllgather, PackedMemory>();
  expect_gathers<PushAllgather, DirectMemory>();
  expect_gathers<MultimemAllgather<Emulated>, PackedMemory>();
  expect_gathers<MultimemAllgather<Emulated>, DirectMemory>();
}

TEST(ReduceScatter, flagged_words_take_any_count_at_any_alignment_in_and_out_of_place) {
  const std::vector<ShareCall> calls = share_calls(half.bytes);
  const std::uint64_t ranks = share_shape.ranks;
  Scratch scratch(share_shape, 2 * ranks * max_share_bytes);
  Guarded send(share_shape.ranks, ranks * max_share_bytes);
  Guarded receive(share_shape.ranks, max_share_bytes);
  const auto inputs_of = [&](std::size_t index) {
    return random_inputs(half, share_shape.ranks, ranks * calls[index].bytes / half.bytes, index);
  };
  const auto target_of = [&](const ShareCall& call, int rank) {
    return call.in_place ? send.at(rank, call.send_offset + rank * call.bytes) : receive.at(rank, call.receive_offset);
  };
  run_in_turn(
      calls.size(),
      [&](std::size_t index, int rank) {
        send.write(rank, calls[index].send_offset, inputs_of(index)[rank]);
        receive.write(rank, calls[index].receive_offset, std::vector<std::byte>(calls[index].bytes));
      },
      [&](std::size_t index, const Lane& lane) {
        const ShareCall& call = calls[index];
        const std::uint64_t block_bytes = slice_length(call.bytes, share_shape.blocks, 16);
        return launch<FlaggedReduceScatter<Sum<Half>>>(lane,
                                                       static_cast<int>((call.bytes + block_bytes - 1) / block_bytes),
                                                       {.send = send.at(lane.rank, call.send_offset),
                                                        .receive = target_of(call, lane.rank),
                                                        .bytes = static_cast<std::uint32_t>(call.bytes),
                                                        .block_bytes = static_cast<std::uint32_t>(block_bytes),
                                                        .area = scratch.flagged,
                                                        .peers = scratch.peers(lane)});
      },
      [&](std::size_t index, int rank) {
        const ShareCall& call = calls[index];
        const std::vector<std::byte> all = expected_result(half, Fold::sum, inputs_of(index));
        const std::vector<std::byte> mine(all.data() + rank * call.bytes, all.data() + (rank + 1) * call.bytes);
        std::vector<std::byte> left = inputs_of(index)[rank];
        if (call.in_place) std::ranges::copy(mine, left.data() + rank * call.bytes);
        EXPECT_EQ(send.difference(rank, call.send_offset, left), "") << "call " << index;
        EXPECT_EQ(
            receive.difference(rank, call.receive_offset, call.in_place ? std::vector<std::byte>(call.bytes) : mine),
            "");
      });
}

}  // namespace
}  // namespace collrun::kernels::testing

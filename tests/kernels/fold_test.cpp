// The arithmetic of every type and op, in each of the loops that fold a span, and the copy.
#include <gtest/gtest.h>
#include <sys/mman.h>

#include "collrun/kernels/primitives/copy.hpp"
#include "collrun/kernels/primitives/modified_ops.hpp"
#include "collrun/kernels/primitives/multicast_fold.hpp"
#include "kernels/memory.hpp"

namespace collrun::kernels::testing {
namespace {

using SpanFold = void (*)(const Modifiers&, PeerPointers sources, std::byte* result, std::uint64_t count);

/// By packs, in tiles with this processor's vectors, and in tiles without them.
template <class Op>
std::vector<SpanFold> loops_of() {
  return {[](const Modifiers& modifiers, PeerPointers sources, std::byte* result, std::uint64_t count) {
            fold_packs<0>({}, make_operator<Op>(modifiers), sources, only(result), count);
          },
          [](const Modifiers& modifiers, PeerPointers sources, std::byte* result, std::uint64_t count) {
            fold_span(SingleLane{}, {}, make_operator<Op>(modifiers), sources, only(result), count);
          },
          [](const Modifiers& modifiers, PeerPointers sources, std::byte* result, std::uint64_t count) {
            TileJob job{{}, {result}, sources.size(), 1, count};
            std::copy_n(sources.table, sources.size(), job.sources);
            fold_tiles_portable(make_operator<Op>(modifiers), job);
          }};
}

void expect_folds(const std::vector<SpanFold>& loops, const NumberType& type, Fold fold, const Inputs& inputs) {
  const auto ranks = static_cast<int>(inputs.size());
  const std::vector<std::byte> expected = expected_result(type, fold, inputs);
  Guarded send(ranks, expected.size());
  Guarded receive(1, expected.size());
  std::vector<Code> weights;
  for (int rank = 0; rank < ranks; ++rank) {
    send.write(rank, 0, inputs[rank]);
    weights.push_back(scalar_of(type, rank));
  }
  Modifiers modifiers{.weights = fold == Fold::mulsum ? weights.data() : nullptr,
                      .is_signed = type.is_signed,
                      .minimum = fold == Fold::min};
  if (fold == Fold::avg) modifiers.divide_by(ranks);
  const PeerTable sources = send.table(0);
  for (std::size_t loop = 0; loop < loops.size(); ++loop) {
    receive.write(0, 0, complement(expected));
    loops[loop](modifiers, {sources.of, ranks}, receive.at(0, 0), expected.size() / type.bytes);
    EXPECT_EQ(receive.difference(0, 0, expected), "")
        << type.name << ", fold " << static_cast<int>(fold) << ", " << ranks << " ranks, loop " << loop;
  }
}

void expect_folds(const std::vector<SpanFold>& loops, std::initializer_list<NumberType> types,
                  std::initializer_list<Fold> folds) {
  for (const NumberType& type : types) {
    for (const Fold fold : folds) {
      expect_folds(loops, type, fold, edge_inputs(type));
      for (const int ranks : {1, 2, 7, 11}) expect_folds(loops, type, fold, random_inputs(type, ranks, 1103, ranks));
    }
  }
}

template <class T>
void expect_six_ops(std::initializer_list<NumberType> types) {
  expect_folds(loops_of<ScaledSum<T>>(), types, {Fold::sum, Fold::avg, Fold::mulsum});
  expect_folds(loops_of<Product<T>>(), types, {Fold::prod});
  expect_folds(loops_of<MinOrMax<T>>(), types, {Fold::min, Fold::max});
}

TEST(Fold, integers_wrap_and_know_their_sign) {
  expect_six_ops<std::uint8_t>({int8, uint8});
  if constexpr (COLLRUN_SHORT_TYPE_LIST == 0) {
    expect_six_ops<std::uint32_t>({int32, uint32});
    expect_six_ops<std::uint64_t>({int64, uint64});
  }
}

TEST(Fold, floats_round_once_and_keep_the_nan_and_zero_rules) {
  expect_six_ops<Half>({half});
  expect_six_ops<float>({float32});
  if constexpr (COLLRUN_SHORT_TYPE_LIST == 0) {
    expect_six_ops<double>({float64});
    expect_six_ops<BFloat16>({bfloat16});
    expect_six_ops<Float8E4M3>({e4m3});
    expect_six_ops<Float8E5M2>({e5m2});
  }
}

TEST(Fold, plain_operators_agree_with_the_modified_ones) {
  expect_folds(loops_of<Sum<BFloat16>>(), {bfloat16}, {Fold::sum});
  expect_folds(loops_of<Sum<float>>(), {float32}, {Fold::sum});
  expect_folds(loops_of<Min<double>>(), {float64}, {Fold::min});
  expect_folds(loops_of<Max<std::int16_t>>(), {int16}, {Fold::max});
  expect_folds(loops_of<BitAnd<std::int16_t>>(), {int16}, {Fold::bit_and});
  expect_folds(loops_of<BitOr<std::uint64_t>>(), {uint64}, {Fold::bit_or});
  expect_folds(loops_of<BitXor<std::int32_t>>(), {int32}, {Fold::bit_xor});
}

TEST(Copy, any_two_alignments_and_lengths_work) {
  const std::vector<std::byte> bytes = random_inputs(uint8, 1, 1700, 1).front();
  Guarded targets(2, bytes.size());
  for (const std::uint64_t count : {1, 15, 33, 129, 700, 1700}) {
    const std::vector<std::byte> contents(bytes.data(), bytes.data() + count);
    for (std::uint64_t from = 0; from < 16; ++from) {
      // The source ends with its allocation, so AddressSanitizer sees a load that reaches past it.
      std::vector<std::byte> source(from + count);
      std::copy(contents.begin(), contents.end(), &source[from]);
      for (std::uint64_t to = 113; to <= 128; ++to) {
        const PeerTable table = targets.table(to);
        for (int rank = 0; rank < 2; ++rank) targets.write(rank, to, complement(contents));
        for (std::uint32_t worker = 0; worker < 3; ++worker) {
          copy_packs<4>({worker, 3}, &source[from], PeerPointers{table.of, 2}, count);
        }
        for (int rank = 0; rank < 2; ++rank) {
          ASSERT_EQ(targets.difference(rank, to, contents), "") << from << " to " << to;
        }
      }
    }
  }
}

/// Calls `move(lane, destinations)`, which must leave `expected` in three buffers of which the last stays cached.
void expect_bypassing_stores(const std::vector<std::byte>& expected, std::uint64_t element_bytes, const auto& move) {
  Guarded targets(3, expected.size());
  for (std::uint64_t offset = 0; offset <= 64; offset += element_bytes) {
    const PeerTable table = targets.table(offset);
    const BypassingLane lane{{}, {{}, {1, table.of[2], expected.size()}}};
    ASSERT_TRUE(lane.memory.bypass.applies_to(table.of[1], 1) && !lane.memory.bypass.applies_to(table.of[2], 1));
    for (const auto& [first, count] : {std::pair{0, 1}, {0, 2}, {2, 1}, {0, 3}, {2, 3}}) {
      for (int rank = 0; rank < 3; ++rank) targets.write(rank, offset, complement(expected));
      move(lane, Rotated<PeerPointers>{{table.of, 3}, first, count});
      for (int rank = 0; rank < 3; ++rank) {
        const bool is_target = (rank + 3 - first) % 3 < count;
        ASSERT_EQ(targets.difference(rank, offset, is_target ? expected : complement(expected)), "") << offset;
      }
    }
  }
}

template <class Op>
void expect_bypassing_sum_and_copy(const NumberType& type) {
  for (const std::uint64_t count : {1, 15, 64, 1103}) {
    const Inputs inputs = random_inputs(type, 3, count, 1);
    Guarded send(3, count * type.bytes);
    for (int rank = 0; rank < 3; ++rank) send.write(rank, 0, inputs[rank]);
    const PeerTable sources = send.table(0);
    expect_bypassing_stores(expected_result(type, Fold::sum, inputs), type.bytes, [&](auto lane, auto targets) {
      fold_span(lane, {}, Op{}, PeerPointers{sources.of, 3}, targets, count);
    });
    expect_bypassing_stores(inputs[0], type.bytes, [&](auto lane, auto targets) {
      copy_span(lane, {}, sources.of[0], targets, count * type.bytes);
    });
  }
}

TEST(Bypass, folds_and_copies_reach_every_destination_from_any_place_in_a_line) {
  expect_bypassing_sum_and_copy<ScaledSum<std::uint8_t>>(uint8);
  expect_bypassing_sum_and_copy<ScaledSum<Half>>(half);
  expect_bypassing_sum_and_copy<Sum<float>>(float32);
}

// One lane of a huge grid touches few pages, so this needs address space and not memory.
TEST(Fold, a_lane_reaches_elements_past_two_to_the_32) {
  constexpr std::uint64_t far = std::uint64_t{1} << 32;
  constexpr std::uint64_t count = far + 16;
  constexpr Workers lane{0, 1U << 22};
  void* const mapped =
      mmap(nullptr, 2 * far + 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (mapped == MAP_FAILED) GTEST_SKIP() << "no 8 GiB of address space";
  madvise(mapped, 2 * far + 4096, MADV_NOHUGEPAGE);
  auto* const source = static_cast<std::byte*>(mapped);
  std::byte* const target = source + far + 1024;
  const ThreadBlock<PackedMemory> group;
  const auto moves_the_far_byte = [&](const auto& move) {
    source[far] = std::byte{7};
    target[far] = std::byte{0};
    move();
    return target[far] == std::byte{7};
  };
  const Sum<std::uint8_t> sum;
  const EmulatedMulticast<OnePointer<std::byte>> view{{source}};
  EXPECT_TRUE(moves_the_far_byte([&] { fold_span(group, lane, sum, only(source), only(target), count); }));
  EXPECT_TRUE(moves_the_far_byte([&] { fold_span_by_element(group, lane, sum, only(source), only(target), count); }));
  EXPECT_TRUE(moves_the_far_byte([&] { copy_span(group, lane, source, only(target), count); }));
  EXPECT_TRUE(moves_the_far_byte(
      [&] { multicast_fold_span<BitOr<std::uint8_t>>(group, lane, view, Unicast{{target}}, count); }));
  munmap(mapped, 2 * far + 4096);
}

}  // namespace
}  // namespace collrun::kernels::testing

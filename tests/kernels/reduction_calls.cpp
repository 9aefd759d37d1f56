#include "kernels/reduction_calls.hpp"

#include <gtest/gtest.h>

#include "collrun/kernels/allreduce/scalars.hpp"
#include "collrun/kernels/reduce/sliced.hpp"
#include "kernels/memory.hpp"

namespace collrun::kernels::testing {
namespace {

Inputs inputs_for(const Call& call, int ranks, std::uint64_t seed) {
  Inputs inputs = random_inputs(call.arithmetic->type, ranks, call.count, seed);
  for (std::vector<std::byte>& input : inputs) {
    // The words of a pair differ in the one bit that the escape word restores.
    for (std::size_t at = 8; call.escapes && at < input.size(); ++at) {
      input[at] = input[at % 8] ^ static_cast<std::byte>(at % 8 == 0 && at / 8 % 3 == 1 ? 1 : 0);
    }
  }
  return inputs;
}

/// One call with its data. Offsets are in bytes.
struct PreparedCall {
  PreparedCall(const Call& given, int ranks, std::uint64_t seed)
      : call(given),
        type(call.arithmetic->type),
        bytes(static_cast<std::uint32_t>(call.count * type.bytes)),
        send_offset(call.send_offset * type.bytes),
        receive_offset(call.in_place ? send_offset : call.receive_offset * type.bytes),
        root(is_rooted(call.method) ? call.root : no_root),
        inputs(inputs_for(call, ranks, seed)),
        result(expected_result(type, call.arithmetic->fold, inputs)) {}

  std::string describe(int rank) const {
    return ::testing::PrintToString(std::vector<std::string>{type.name, "method " + std::to_string(call.method),
                                                             "rank " + std::to_string(rank)}) +
           " count, offsets, in place, root: " +
           ::testing::PrintToString(std::tuple(call.count, send_offset, receive_offset, call.in_place, root));
  }

  Call call;
  NumberType type;
  std::uint32_t bytes;
  std::uint64_t send_offset;
  std::uint64_t receive_offset;
  int root;
  Inputs inputs;
  std::vector<std::byte> result;
};

class ReductionWorld {
 public:
  ReductionWorld(const Shape& shape, std::uint32_t max_bytes, std::uint32_t first_epoch)
      : scratch(shape, 4 * shape.ranks * static_cast<std::uint32_t>(slice_length(max_bytes + 1, 1, 128)), first_epoch),
        shape_(shape),
        send_(shape.ranks, max_bytes),
        receive_(shape.ranks, max_bytes) {}

  void fill(const PreparedCall& next, int rank) {
    if (rank == next.call.late_rank) std::this_thread::sleep_for(std::chrono::milliseconds(2));
    send_.write(rank, next.send_offset, next.inputs[rank]);
    if (!next.call.in_place) receive_.write(rank, next.receive_offset, complement(next.result));
  }

  void run(const PreparedCall& now, const Lane& lane) {
    const Call& call = now.call;
    const Peers peers = scratch.peers(lane);
    const Modifiers modifiers = modifiers_for(now, lane, peers);
    const int blocks = call.blocks != 0 ? call.blocks : shape_.blocks;
    Guarded& receive = call.in_place ? send_ : receive_;
    if (const auto sliced = call.arithmetic->sliced[call.method]) {
      const auto root_folds =
          call.method == sliced_reduce ? static_cast<RootFolds>(call.count % 3) : RootFolds::a_slice;
      const Span slice = reduce_slice(call.count, now.type.bytes, lane.rank, shape_.ranks, now.root, root_folds);
      EXPECT_TRUE(sliced(lane, blocks,
                         {slice, now.root, nullptr, nullptr, modifiers, peers, send_.table(now.send_offset),
                          receive.table(now.receive_offset), schedule_for(now, peers), call.count}));
    } else if (const auto pull = call.arithmetic->pull[call.method]) {
      EXPECT_TRUE(pull(lane, blocks,
                       {receive.at(lane.rank, now.receive_offset), now.bytes, call.in_place,
                        static_cast<std::uint32_t>(slice_length(now.bytes, shape_.ranks, 16)), scratch.pulled,
                        code_for(now), modifiers, peers, send_.table(now.send_offset)}));
    } else if (now.bytes != 0) {
      const auto slice_bytes = static_cast<std::uint32_t>(slice_length(now.bytes, shape_.ranks, 16));
      const std::uint32_t shared =
          call.method == flagged_two_shot || call.method == sentinel_two_shot ? slice_bytes : now.bytes;
      const auto block_bytes = static_cast<std::uint32_t>(slice_length(shared, blocks, 16));
      const Area& area = call.method == one_shot || call.method == one_shot_reduce              ? scratch.plain
                         : call.method == sentinel_one_shot || call.method == sentinel_two_shot ? scratch.sentinel
                                                                                                : scratch.flagged;
      EXPECT_TRUE(call.arithmetic->push[call.method](
          lane, static_cast<int>((shared + block_bytes - 1) / block_bytes),
          {send_.at(lane.rank, now.send_offset), receive.at(lane.rank, now.receive_offset), now.bytes, slice_bytes,
           block_bytes, now.root, area, modifiers, peers, code_for(now)}));
    }
  }

  void check(const PreparedCall& done, int rank) {
    const bool receives = done.root == no_root || done.root == rank;
    const bool overwritten = done.call.in_place && receives;
    EXPECT_EQ(send_.difference(rank, done.send_offset, overwritten ? done.result : done.inputs[rank]), "")
        << "send buffer of " << done.describe(rank);
    if (done.call.in_place) return;
    EXPECT_EQ(receive_.difference(rank, done.receive_offset, receives ? done.result : complement(done.result)), "")
        << "receive buffer of " << done.describe(rank);
  }

  Scratch scratch;

 private:
  SentinelCode code_for(const PreparedCall& now) const {
    std::uint32_t key = SentinelCode::rare_key;
    const std::vector<std::byte>& sent =
        now.call.method == sentinel_one_shot || now.call.count % 2 != 0 ? now.inputs[0] : now.result;
    if (now.call.escapes && sent.size() >= sizeof key) std::memcpy(&key, sent.data(), sizeof key);
    return SentinelCode::of(key, scratch.sentinel.offset, scratch.escapes);
  }

  Schedule schedule_for(const PreparedCall& now, const Peers& peers) const {
    if (now.call.scheduling == Scheduling::fixed_shares) return {};
    auto* const tickets = reinterpret_cast<std::uint32_t*>(peers.own_scratch + scratch.tickets);
    if (now.call.scheduling == Scheduling::tickets || now.root != no_root) return {tickets};
    return {tickets, static_cast<std::uint32_t>(peers.rank), static_cast<std::uint32_t>(peers.ranks)};
  }

  Modifiers modifiers_for(const PreparedCall& now, const Lane& lane, const Peers& peers) {
    Modifiers modifiers{.is_signed = now.type.is_signed};
    if (now.call.arithmetic->fold == Fold::avg) modifiers.divide_by(shape_.ranks);
    if (now.call.arithmetic->fold == Fold::mulsum) {
      const Code scalar = scalar_of(now.type, lane.rank);
      const bool by_address = now.call.count % 2 == 0;
      auto* const weights = reinterpret_cast<std::uint64_t*>(peers.own_scratch + scratch.spare);
      const ScalarArgs args{by_address ? 0 : scalar,
                            by_address ? reinterpret_cast<const std::byte*>(&scalar) : nullptr,
                            static_cast<std::uint32_t>(now.type.bytes),
                            weights,
                            scratch.flagged,
                            peers};
      EXPECT_TRUE(launch<ScalarExchange>(lane, 1, args));
      lane.between_kernels();
      modifiers.weights = weights;
    }
    return modifiers;
  }

  Shape shape_;
  Guarded send_;
  Guarded receive_;
};

}  // namespace

std::vector<Method> Arithmetic::methods() const {
  std::vector<Method> found;
  for (int method = 0; method < method_count; ++method) {
    if (push[method] != nullptr || sliced[method] != nullptr || pull[method] != nullptr)
      found.push_back(static_cast<Method>(method));
  }
  return found;
}

std::vector<std::uint32_t> run_calls(const Shape& shape, const std::vector<Call>& calls, std::uint32_t first_epoch) {
  std::vector<PreparedCall> prepared;
  std::uint32_t max_bytes = 0;
  for (const Call& call : calls) {
    max_bytes = std::max(max_bytes, prepared.emplace_back(call, shape.ranks, prepared.size()).bytes);
  }

  ReductionWorld world(shape, max_bytes, first_epoch);
  const Outcome outcome = run_lanes(shape, [&](const Lane& lane) {
    // A rank checks and overwrites its buffers the moment its own kernel ends, whatever its peers are doing.
    for (std::size_t index = 0; index <= prepared.size(); ++index) {
      lane.between_kernels([&] {
        if (index > 0) world.check(prepared[index - 1], lane.rank);
        if (index < prepared.size()) world.fill(prepared[index], lane.rank);
      });
      if (index < prepared.size()) world.run(prepared[index], lane);
    }
  });
  EXPECT_FALSE(outcome.timed_out);

  std::vector<std::uint32_t> epochs;
  for (int rank = 0; rank < shape.ranks; ++rank) {
    EXPECT_TRUE(world.scratch.is_wire_clear(rank));
    const BlockState& state = world.scratch.state(rank, 0);
    epochs.insert(epochs.end(), {number_of(state.flagged_epoch), number_of(state.barrier.epoch)});
  }
  return epochs;
}

}  // namespace collrun::kernels::testing

#include "link_model/protocols.hpp"

#include <algorithm>
#include <array>
#include <stdexcept>
#include <string>

#include "collrun/kernels/allgather/push.hpp"
#include "collrun/kernels/allreduce/flagged_one_shot.hpp"
#include "collrun/kernels/allreduce/flagged_two_shot.hpp"
#include "collrun/kernels/allreduce/one_shot.hpp"
#include "collrun/kernels/allreduce/pull_one_shot.hpp"
#include "collrun/kernels/allreduce/pull_then_push.hpp"
#include "collrun/kernels/allreduce/scalars.hpp"
#include "collrun/kernels/allreduce/sentinel.hpp"
#include "collrun/kernels/alltoallv/direct.hpp"
#include "collrun/kernels/alltoallv/flagged.hpp"
#include "collrun/kernels/alltoallv/staged.hpp"
#include "collrun/kernels/reduce/flagged.hpp"
#include "collrun/kernels/reduce/sliced.hpp"
#include "collrun/kernels/reducescatter/flagged.hpp"
#include "link_model/simulated_call.hpp"

namespace collrun::link_model {
namespace {

using namespace kernels;
using FloatSum = Sum<float>;
using Counts = std::vector<LinkBytes>;

/// A half of the area holds `slots` of a block's part for each rank.
template <class Kernel, int root, int slots, Cut cut = Cut::message>
Counts count_pushed(const Trial& trial) {
  const std::uint64_t slice_bytes = slice_length(trial.bytes, trial.ranks, 32);
  SimulatedCall call(trial, cut == Cut::slice ? slice_bytes : trial.bytes, slots);
  call.run<Kernel>([&](int rank, PushArgs& args) {
    args.send = call.send(rank).of[rank];
    args.receive = call.receive(rank).of[rank];
    args.bytes = static_cast<std::uint32_t>(trial.bytes);
    args.slice_bytes = static_cast<std::uint32_t>(slice_bytes);
    args.block_bytes = call.block_bytes();
    args.root = root;
    args.area = call.area();
  });
  call.require_sums(root == no_root ? trial.ranks : 1);
  return call.links();
}

/// As in the plugins, a lone peer is never left to do all the folding.
template <class Kernel, int root, RootFolds wanted = RootFolds::a_slice>
Counts count_sliced(const Trial& trial) {
  SimulatedCall call(trial, trial.bytes / trial.ranks, 0);
  const RootFolds root_folds = wanted == RootFolds::nothing && trial.ranks <= 2 ? RootFolds::a_slice : wanted;
  call.run<Kernel>([&](int rank, SlicedArgs& args) {
    args.slice = reduce_slice(trial.bytes / sizeof(float), sizeof(float), rank, trial.ranks, root, root_folds);
    args.root = root;
    args.send = call.send(rank);
    args.receive = call.receive(rank);
  });
  call.require_sums(root == no_root ? trial.ranks : 1);
  return call.links();
}

template <class Kernel, Cut cut>
Counts count_pulled(const Trial& trial) {
  const std::uint64_t slice_bytes = slice_length(trial.bytes, trial.ranks, 16);
  SimulatedCall call(trial, cut == Cut::slice ? slice_bytes : trial.bytes, 1);
  call.run<Kernel>([&](int rank, PullArgs& args) {
    args.receive = call.receive(rank).of[rank];
    args.bytes = trial.bytes;
    args.slice_bytes = static_cast<std::uint32_t>(slice_bytes);
    args.area_offset = call.area().offset;
    args.send = call.send(rank);
  });
  call.require_sums(trial.ranks);
  return call.links();
}

Counts count_flagged_shares(const Trial& trial) {
  SimulatedCall call(trial, trial.bytes / trial.ranks, 2);
  call.run<FlaggedReduceScatter<FloatSum>>([&](int rank, PushArgs& args) {
    args.send = call.send(rank).of[rank];
    args.receive = call.receive(rank).of[rank];
    args.bytes = static_cast<std::uint32_t>(trial.bytes / trial.ranks);
    args.block_bytes = call.block_bytes();
    args.area = call.area();
  });
  call.require_scattered();
  return call.links();
}

/// Each rank is the root of its own share.
template <class Kernel>
Counts count_pulled_shares(const Trial& trial) {
  const std::uint64_t share = trial.bytes / trial.ranks;
  SimulatedCall call(trial, share, 0);
  call.run<Kernel>([&](int rank, SlicedArgs& args) {
    args.slice = {0, share / sizeof(float)};
    args.root = rank;
    for (int peer = 0; peer < trial.ranks; ++peer) args.send.of[peer] = call.send(rank).of[peer] + rank * share;
    args.receive = call.receive(rank);
  });
  call.require_scattered();
  return call.links();
}

template <class Kernel>
Counts count_gathered(const Trial& trial) {
  const std::uint64_t share = trial.bytes / trial.ranks;
  SimulatedCall call(trial, share, 0);
  call.run<Kernel>([&](int rank, GatherArgs& args) {
    args.send = call.send(rank).of[rank];
    args.slice = {rank * share, share};
    args.receive = call.receive(rank);
  });
  call.require_gathered();
  return call.links();
}

Counts count_scalars(const Trial& trial) {
  SimulatedCall call({trial.ranks, trial.ranks * sizeof(std::uint64_t), 1, trial.guarded}, scalar_block_bytes, 2);
  call.run<ScalarExchange>([&](int rank, ScalarArgs& args) {
    args.weights = reinterpret_cast<std::uint64_t*>(call.receive(rank).of[rank]);
    args.area = call.area();
  });
  return call.links();
}

void fill_even_routes(Route* routes, const Trial& trial) {
  const std::uint64_t pair = trial.bytes / trial.ranks;
  for (int peer = 0; peer < trial.ranks; ++peer) routes[peer] = {{peer * pair, pair}, {peer * pair, pair}};
}

template <class Kernel, int slots>
Counts count_relayed(const Trial& trial) {
  SimulatedCall call(trial, trial.bytes / trial.ranks, slots);
  call.run<Kernel>([&](int rank, RelayArgs& args) {
    args.send = call.send(rank).of[rank];
    args.receive = call.receive(rank).of[rank];
    args.max_pair_bytes = trial.bytes / trial.ranks;
    args.block_bytes = call.block_bytes();
    args.area = call.area();
    fill_even_routes(args.routes, trial);
  });
  call.require_exchanged();
  return call.links();
}

template <bool pulls>
Counts count_direct(const Trial& trial) {
  SimulatedCall call(trial, trial.bytes / trial.ranks, 2);
  call.run<DirectAlltoallv<>>([&](int rank, DirectArgs& args) {
    std::vector<Route> routes(trial.ranks);
    fill_even_routes(routes.data(), trial);
    plan_direct(args, routes, {.pulls = pulls}, 0);
    args.area = call.area();
    args.send = call.send(rank);
    args.receive = call.receive(rank);
  });
  call.require_exchanged();
  return call.links();
}

template <class Loop>
constexpr auto count_multicast = count_sliced<MultimemAllreduce<FloatSum, Loop, Emulated>, no_root>;

constexpr std::array<Protocol, 26> protocol_table{{
    {"allreduce", "flagged one-shot", Waits::one_hop, Cut::message, count_pushed<FlaggedOneShot<FloatSum>, no_root, 2>},
    {"allreduce", "flagged two-shot", Waits::two_hops, Cut::slice,
     count_pushed<FlaggedTwoShot<FloatSum>, no_root, 4, Cut::slice>},
    {"allreduce", "sentinel one-shot", Waits::sentinel_hop, Cut::message,
     count_pushed<SentinelOneShot<FloatSum>, no_root, 1>},
    {"allreduce", "sentinel two-shot", Waits::sentinel_hops, Cut::slice,
     count_pushed<SentinelTwoShot<FloatSum>, no_root, 2, Cut::slice>},
    {"allreduce", "pulled one-shot", Waits::unfenced_barriers, Cut::message,
     count_pulled<PullOneShot<FloatSum>, Cut::message>},
    {"allreduce", "pull then push", Waits::pull_then_push, Cut::slice,
     count_pulled<PullThenPush<FloatSum>, Cut::slice>},
    {"allreduce", "two-shot", Waits::barriers, Cut::slice, count_sliced<TwoShot<FloatSum, VectorLoop<>>, no_root>},
    {"allreduce", "two-shot by element", Waits::barriers, Cut::slice,
     count_sliced<TwoShot<FloatSum, ScalarLoop>, no_root>},
    {"allreduce", "one-shot", Waits::barriers, Cut::message, count_pushed<OneShot<FloatSum>, no_root, 1>},
    {"allreduce", "multicast", Waits::multicast_barriers, Cut::slice, count_multicast<MultimemVectorLoop>},
    {"allreduce", "multicast by element", Waits::multicast_barriers, Cut::slice, count_multicast<MultimemScalarLoop>},
    {"allreduce", "scalars of mulsum", Waits::one_hop, Cut::message, count_scalars},
    {"reduce", "flagged", Waits::one_hop, Cut::message, count_pushed<FlaggedReduce<FloatSum>, 0, 2>},
    {"reduce", "sliced", Waits::barriers, Cut::slice,
     count_sliced<TwoShot<FloatSum, VectorLoop<>>, 0, RootFolds::nothing>},
    {"reduce", "pulled by the root", Waits::unfenced_barriers, Cut::message,
     count_sliced<TwoShot<FloatSum, VectorLoop<>>, 0, RootFolds::everything>},
    {"reduce", "one-shot", Waits::barriers, Cut::message, count_pushed<OneShot<FloatSum>, 0, 1>},
    {"reduce", "multicast", Waits::multicast_barriers, Cut::slice, count_sliced<MultimemReduce<FloatSum, Emulated>, 0>},
    {"alltoallv", "flagged", Waits::one_hop, Cut::slice, count_relayed<FlaggedAlltoallv, 2>},
    {"alltoallv", "direct", Waits::barriers, Cut::slice, count_direct<false>},
    {"alltoallv", "direct, pulled", Waits::unfenced_barriers, Cut::slice, count_direct<true>},
    {"alltoallv", "staged", Waits::barriers, Cut::slice, count_relayed<StagedAlltoallv, 1>},
    {"allgather", "pushed", Waits::barriers, Cut::slice, count_gathered<PushAllgather>},
    {"allgather", "multicast", Waits::multicast_barriers, Cut::slice, count_gathered<MultimemAllgather<Emulated>>},
    {"reducescatter", "flagged", Waits::one_hop, Cut::slice, count_flagged_shares},
    {"reducescatter", "pulled", Waits::unfenced_barriers, Cut::slice,
     count_pulled_shares<TwoShot<FloatSum, VectorLoop<>>>},
    {"reducescatter", "multicast", Waits::multicast_barriers, Cut::slice,
     count_pulled_shares<MultimemReduce<FloatSum, Emulated>>},
}};

}  // namespace

std::span<const Protocol> all_protocols() { return protocol_table; }

const Protocol& protocol(std::string_view collective, std::string_view name) {
  for (const Protocol& one : protocol_table) {
    if (one.collective == collective && one.name == name) return one;
  }
  throw std::out_of_range(std::string(collective) + " has no kernel '" + std::string(name) + "'");
}

}  // namespace collrun::link_model

// The kernel that performs a script.
#pragma once

#include <thread>

#include "collrun/kernels/team.hpp"
#include "team/script.hpp"

namespace collrun::kernels::team::testing {
inline namespace COLLRUN_TARGET {

template <class List>
struct ArithmeticOfPairs;
template <class... Each>
struct ArithmeticOfPairs<std::tuple<Each...>>
    : std::type_identity<Arithmetic<OperatorFor<Each::op, typename Each::Type>...>> {};
using TestedArithmetic = ArithmeticOfPairs<Pairs>::type;

COLLRUN_DEVICE void delay() {
#ifdef __CUDACC__
  for (int i = 0; i < 10; ++i) __nanosleep(20'000);
#else
  std::this_thread::sleep_for(std::chrono::milliseconds(2));
#endif
}

template <int pair>
COLLRUN_DEVICE Status perform_tiles(const Group auto& group, const Team& team, const Task& task) {
  using Chosen = std::tuple_element_t<pair, Pairs>;
  using T = typename Chosen::Type;
  const Tiling& tiling = task.tiling;
  const Dims boundary{tiling.boundary[0], tiling.boundary[1]};
  for (std::int64_t i = 0; i < tiling.tiles[0] * tiling.tiles[1]; ++i) {
    const Dims start{i / tiling.tiles[1] * tiling.shape[0], i % tiling.tiles[1] * tiling.shape[1]};
    const auto tile = [&](auto* tensor, const Two& strides, std::int64_t extra_rows) {
      return Tile{tensor + (start.first * strides[0] + start.second * strides[1]),
                  Dims{tiling.shape[0] + extra_rows, tiling.shape[1]}, Dims{strides[0], strides[1]}};
    };
    const auto from = tile(reinterpret_cast<const T*>(task.source), tiling.source_strides, 0);
    const auto to =
        tile(reinterpret_cast<T*>(task.destination), tiling.destination_strides, tiling.extra_destination_rows);
    const int root = i == 0 ? tiling.root : static_cast<int>(tiling.root + i) % team.size();
    constexpr Reduce op = Chosen::op;
    const Status status =
        task.kind == Kind::tile_reduce ? tile_reduce<op>(group, team, from, to, start, boundary, root, tiling.flag)
        : task.kind == Kind::tile_push
            ? tile_allreduce<op, TileAlgorithm::push>(group, team, from, to, start, boundary, root, tiling.flag)
            : tile_allreduce<op, TileAlgorithm::pull>(group, team, from, to, start, boundary, root, tiling.flag);
    if (status != Status::ok) return status;
  }
  return tile_wait(group, team, tiling.wait_flag);
}

/// 37 floats in one dimension, fixed at compile time, without a mask.
COLLRUN_DEVICE Status perform_line(const Group auto& group, const Team& team, const Task& task) {
  const Tile from{reinterpret_cast<const float*>(task.source), Dims{fixed<37>}, Dims{fixed<1>}};
  const Tile to{reinterpret_cast<float*>(task.destination), Dims{fixed<37>}, Dims{fixed<1>}};
  const Status status = tile_allreduce<Reduce::sum, TileAlgorithm::pull>(group, team, from, to);
  return status == Status::ok ? tile_wait(group, team) : status;
}

COLLRUN_DEVICE Result<int> perform_call(const Group auto& group, const Task& task) {
  const Team team = task.teams[task.team_index];
  const auto numbered = [](auto result) { return Result<int>{result.status, static_cast<int>(result.algorithm)}; };
  switch (task.kind) {
    case Kind::allreduce:
      return numbered(allreduce(group, team, TestedArithmetic{task.pair}, task.destination, task.source, task.count));
    case Kind::small:
      return {allreduce_small<Reduce::sum>(group, team, reinterpret_cast<float*>(task.destination),
                                           reinterpret_cast<const float*>(task.source), task.count)};
    case Kind::medium:
      return {allreduce_medium<Reduce::sum>(group, team, reinterpret_cast<float*>(task.destination),
                                            reinterpret_cast<const float*>(task.source), task.count)};
    case Kind::large:
      return {allreduce_large<Reduce::sum>(group, team, reinterpret_cast<float*>(task.destination),
                                           reinterpret_cast<const float*>(task.source), task.count)};
    case Kind::without_team:
      return {allreduce_on_demand<Reduce::sum>(group, task.ranks, *task.workspace,
                                               reinterpret_cast<Half*>(task.destination),
                                               reinterpret_cast<const Half*>(task.source), task.count)};
    case Kind::local: {
      // The barriers' statuses do not count, so that the reduction's own shows.
      (void)barrier(group, team);
      const Status status =
          local_reduce(group, team, TestedArithmetic{task.pair}, task.destination, task.source, task.count);
      (void)barrier(group, team);
      return {status};
    }
    case Kind::maxloc:
      return numbered(maxloc(group, team, reinterpret_cast<Located*>(task.destination),
                             reinterpret_cast<const Located*>(task.source), task.count));
    case Kind::tile_line: return {perform_line(group, team, task)};
    default:
      return {task.pair == float_sum  ? perform_tiles<float_sum>(group, team, task)
              : task.pair == half_sum ? perform_tiles<half_sum>(group, team, task)
              : task.pair == half_min ? perform_tiles<half_min>(group, team, task)
                                      : perform_tiles<bfloat16_max>(group, team, task)};
  }
}

COLLRUN_DEVICE void perform(const Group auto& group, const Script& script, int rank, int group_index) {
  if (rank == script.absent_rank) return;
  for (int step = group_index; step < script.steps; step += script.groups) {
    Task& task = script.tasks[rank * script.steps + step];
    // From the last lane, which is not how the library shares out its work. So a missing sync of the group shows.
    const auto for_my_words = [&](const auto& action) {
      if (script.broken_scope) return;
      const std::uint64_t stride = std::uint64_t{16} * group.lanes();
      for (std::uint64_t at = stride - std::uint64_t{16} * (group.lane() + 1); at < task.window_bytes; at += stride) {
        action(at);
      }
    };
    if (task.late) delay();
    for_my_words([&](std::uint64_t at) { store(task.window + at, load<Pack<16>>(task.image + at)); });
    const Result<int> result = perform_call(group, task);
    if (group.lane() == 0) task.results[0] = result;
    if (group.lane() == group.lanes() - 1) task.results[1] = result;
    if (result.status == Status::aborted) return;
    for_my_words([&](std::uint64_t at) {
      store(task.image + at, load<Pack<16>>(task.window + at));
      store(task.window + at, Pack<16>{{0x7b7b7b7b, 0x7b7b7b7b, 0x7b7b7b7b, 0x7b7b7b7b}});
    });
  }
}

}  // namespace COLLRUN_TARGET
}  // namespace collrun::kernels::team::testing

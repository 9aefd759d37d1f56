// The team reductions of kernels/, with one algorithm for each way that the library has.
#include "shmem_reduce/team_algorithm.hpp"

namespace collrun::shmem {
namespace {

using team::Algorithm;
using team::Multicast;

constexpr std::uint64_t in_place = COLLRUN_PROMISES_IN_PLACE;
constexpr std::uint64_t same_on_all_ranks = COLLRUN_PROMISES_SAME_BITS_ON_ALL_RANKS;
constexpr std::uint64_t nan_rules = COLLRUN_PROMISES_NAN_AND_ZERO_RULES;
/// What holds where the library's own code does the arithmetic, in one order at every size.
constexpr std::uint64_t fixed_order =
    same_on_all_ranks | nan_rules | COLLRUN_PROMISES_SAME_BITS_IN_EVERY_RUN | COLLRUN_PROMISES_SAME_BITS_AT_EVERY_SIZE;
constexpr std::uint64_t rounds_once = COLLRUN_PROMISES_FP32_ACCUMULATION;

void add(Plugin& plugin, Method method, Description description) {
  description.collective = method.entry == Entry::tile_reduce ? COLLRUN_REDUCE : COLLRUN_ALLREDUCE;
  description.promises |= COLLRUN_PROMISES_GRAPH_CAPTURE;
  description.variant = method.pack();
  std::vector<collrun_option>& options = description.options;
  options.insert(options.end(), {scope_option, barrier_radix_option});
  if (is_tiled(method.entry)) {
    options.insert(options.end(), {tile_rows_option, tile_columns_option});
  } else if (method.entry != Entry::maxloc) {
    const bool is_fine = method.is_automatic() || method.algorithm == Algorithm::flagged_twoshot;
    options.push_back(is_fine ? fine_group_bytes_option : group_bytes_option);
  }
  if (method.entry != Entry::maxloc) options.push_back(support::staging_bytes_option);
  support::add_for_devices<TeamAlgorithm>(plugin, std::move(description));
}

void add_forced(Plugin& plugin, Algorithm algorithm, const char* summary, std::uint64_t promises,
                std::vector<collrun_option> options) {
  add(plugin, {.algorithm = algorithm},
      {.name = team::name_of(algorithm).data(),
       .summary = summary,
       .promises = fixed_order | promises,
       .options = std::move(options)});
}

/// The switch promises no order of addition, so ranks agree only if one of them reduces each element for all. Nor does
/// it promise how min and max treat NaN and zeros, so the rules hold only if it is given nothing but sums. The
/// emulation folds.
void add_multicast(Plugin& plugin, const char* name, const char* emulated_name, Method method, const char* summary,
                   std::uint64_t promises) {
  method.multicast = Multicast::where_present;
  add(plugin, method,
      {.name = name, .summary = summary, .needs = COLLRUN_NEEDS_MULTICAST, .promises = rounds_once | promises});
  method.multicast = Multicast::emulated;
  add(plugin, method,
      {.name = emulated_name, .summary = summary, .promises = rounds_once | fixed_order | promises, .emulates = name});
}

void add_all(Plugin& plugin) {
  add_forced(plugin, Algorithm::on_demand, "one rank at a time sends to all", in_place | rounds_once, {scratch_option});
  add_forced(plugin, Algorithm::recursive, "recursive exchange", in_place, {scratch_option, radix_option});
  add_forced(plugin, Algorithm::direct, "every rank reads every source", rounds_once, {});
  add_forced(plugin, Algorithm::segmented, "all send to all, a segment at a time", in_place | rounds_once,
             {scratch_option});
  add_forced(plugin, Algorithm::gather, "gather, then reduce; in two levels on several nodes", in_place,
             {scratch_option, flagged_limit_option, node_size_option});
  add_forced(plugin, Algorithm::flagged_twoshot, "slices to their owners and results to all, in flagged words",
             in_place | rounds_once, {flagged_limit_option});
  add_forced(plugin, Algorithm::twoshot, "every rank reduces a slice for all, through peer pointers",
             in_place | rounds_once, {});
  add_multicast(plugin, "multicast_oneshot", "multicast_oneshot_emulated", {.algorithm = Algorithm::multicast_oneshot},
                "every rank load-reduces everything", nan_rules);
  add_multicast(plugin, "multicast_twoshot", "multicast_twoshot_emulated", {.algorithm = Algorithm::multicast_twoshot},
                "every rank load-reduces a slice for all", in_place | same_on_all_ranks | nan_rules);
  add_multicast(plugin, "local_multicast", "local_multicast_emulated", {Entry::local_reduce},
                "the local multicast reduce between two barriers", 0);
  add(plugin, {.multicast = Multicast::where_present},
      {.name = "auto",
       .summary = "the library's own selection",
       .promises = in_place | same_on_all_ranks | nan_rules,
       .traits = COLLRUN_TRAIT_USES_MULTICAST,
       .options = {selection_option, scratch_option, radix_option, flagged_limit_option, node_size_option,
                   gather_limit_option, oneshot_limit_option, prefer_direct_option, multicast_option}});
  add(plugin, {Entry::maxloc},
      {.name = "maxloc",
       .summary = "the largest value and its index, for -o maxloc",
       .promises = in_place | fixed_order,
       .max_bytes = sizeof(collrun_located),
       .options = {maxloc_option, node_size_option}});
  add_multicast(plugin, "tile_pull", "tile_pull_emulated", {Entry::tile_pull}, "every rank reduces every tile", 0);
  add_multicast(plugin, "tile_push", "tile_push_emulated", {Entry::tile_push},
                "ranks take turns to reduce a tile for all", in_place | same_on_all_ranks);
  add_multicast(plugin, "tile_reduce", "tile_reduce_emulated", {Entry::tile_reduce}, "the root reduces every tile",
                in_place);
}

}  // namespace
}  // namespace collrun::shmem

COLLRUN_PLUGIN(plugin, "shmem_reduce", COLLRUN_VERSION) { collrun::shmem::add_all(plugin); }

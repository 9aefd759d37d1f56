#include "shmem_reduce/team_setup.hpp"

namespace collrun::shmem {
namespace {

/// Sets `setting` if the algorithm declares the option.
template <class Setting>
void read(const Options& options, const collrun_option& option, Setting& setting) {
  if (options.has(option.name)) setting = static_cast<Setting>(options.integer(option.name));
}

team::World world_of(const collrun_team& ranks, const Options& options) {
  int node_size = 0;
  read(options, node_size_option, node_size);
  std::vector<int> nodes(ranks.size);
  for (int rank = 0; rank < ranks.size; ++rank) {
    nodes[rank] = node_size != 0 ? rank / node_size : ranks.host_of_rank[rank];
  }
  return {ranks.rank, nodes};
}

}  // namespace

TeamSetup::TeamSetup(const Description& description, const collrun_team& ranks, const Options& options)
    : launch(description, ranks, options), method(Method::unpack(description.variant)), plan{world_of(ranks, options)} {
  team::Settings& settings = plan.settings;
  settings = {.algorithm = method.algorithm, .multicast = method.multicast, .first_call = launch.first_epoch};
  if (!options.has(scratch_option.name)) settings.scratch_bytes = team::min_scratch_bytes;
  read(options, scope_option, scope);
  read(options, group_bytes_option, group_bytes);
  read(options, tile_rows_option, tile.rows);
  read(options, tile_columns_option, tile.columns);
  read(options, scratch_option, settings.scratch_bytes);
  read(options, radix_option, settings.radix);
  read(options, barrier_radix_option, settings.barrier_radix);
  read(options, flagged_limit_option, settings.flagged_limit);
  read(options, gather_limit_option, settings.gather_limit);
  read(options, oneshot_limit_option, settings.oneshot_limit);
  read(options, prefer_direct_option, settings.prefer_direct);
  read(options, selection_option, settings.selection);
  read(options, maxloc_option, settings.maxloc);
  if (options.has(multicast_option.name) && options.text(multicast_option.name) == "never") {
    settings.multicast = team::Multicast::never;
  }
  if (method.algorithm == team::Algorithm::gather && plan.world.has_levels()) {
    settings.algorithm = team::Algorithm::hierarchical_gather;
  }
  // Large scratch gets fewer teams, so that all of them stay near the limit for one.
  plan.count = static_cast<std::uint32_t>(
      std::clamp<std::uint64_t>(max_scratch_bytes / team::state_bytes(plan), 1, launch.blocks));
}

Kernels TeamSetup::kernels_for(const collrun_shape& shape) const {
  const support::Reduction reduction{shape.type, shape.op, launch.ranks};
  return support::with_tag(launch.device, [&](auto tag) {
    if (method.entry == Entry::maxloc) return maxloc_kernels(tag, reduction);
    if (is_tiled(method.entry)) return tile_kernels(tag, reduction);
    const TypeInfo* const type = find_type(shape.type);
    if (type == nullptr) return Kernels{};
    if (type->is_float()) {
      return type->bytes >= 4 ? wide_float_kernels(tag, reduction) : narrow_float_kernels(tag, reduction);
    }
    return type->bytes >= 4 ? wide_integer_kernels(tag, reduction) : narrow_integer_kernels(tag, reduction);
  });
}

Cut TeamSetup::cut(std::uint64_t count, std::uint64_t element_bytes) const {
  if (count == 0) return {1, 0};
  if (is_tiled(method.entry)) {
    return {static_cast<int>(std::min<std::int64_t>(tile.tiles(static_cast<std::int64_t>(count)), plan.count)), count};
  }
  const std::uint64_t wanted = std::min<std::uint64_t>((count * element_bytes - 1) / group_bytes + 1, plan.count);
  const std::uint64_t slice =
      std::min(count, kernels::slice_length(count, wanted, kernels::line_bytes / element_bytes));
  return {static_cast<int>((count + slice - 1) / slice), slice};
}

}  // namespace collrun::shmem

// Which calls each algorithm takes, and the text for its row's label or for a refusal.
#include "shmem_reduce/team_algorithm.hpp"

namespace collrun::shmem {
namespace {

std::string why_no_kernel(Entry entry, const collrun_shape& shape) {
  const std::string pair = std::string(op_name(shape.op)) + " of " + std::string(type_name(shape.type));
  if (entry == Entry::maxloc) return "it takes only -o maxloc -d double";
  if (shape.op == COLLRUN_OP_MAXLOC) return "the op maxloc is for the algorithm maxloc";
  if (is_tiled(entry)) {
    return "tiles take the sum, min and max of half and bfloat16, and the sum of float; not the " + pair;
  }
  if (COLLRUN_SHORT_TYPE_LIST != 0 && !support::is_built(shape.type)) {
    return "this build leaves out " + std::string(type_name(shape.type)) +
           "; configure with COLLRUN_SHORT_TYPE_LIST=OFF";
  }
  return "team reductions have no " + pair;
}

std::string explain(team::Obstacle obstacle, const team::Settings& settings) {
  switch (obstacle) {
    case team::Obstacle::scratch:
      return "a group's part does not fit in scratch of " + std::to_string(settings.scratch_bytes) +
             " bytes; raise it with --set scratch=BYTES, or use segmented or auto";
    case team::Obstacle::flagged_words:
      return "a group's part does not fit in its flagged words; raise --set flagged_limit=BYTES, or use twoshot or "
             "auto";
    case team::Obstacle::in_place: return "it cannot work in place";
    case team::Obstacle::arithmetic: return "it takes only the sum of half, bfloat16 and float";
    case team::Obstacle::unequal_nodes:
      return "its two levels need equal nodes; set a node_size that divides the ranks";
    default: return "it needs the whole world, and multicast memory";
  }
}

Support supports_maxloc(const team::TeamLayout& layout, std::uint64_t count) {
  if (count != 1) return Support::no("it takes exactly one pair; use --sizes 16");
  const team::MaxlocAlgorithm way = layout.settings.maxloc;
  if (team::select_maxloc(layout) == way) return Support::yes(std::string(team::name_of(way)));
  return Support::no(std::string(team::name_of(way)) + " needs several equal nodes of several ranks; set node_size");
}

Support supports_allreduce(const Query& query, const TeamSetup& setup, const team::TeamLayout& layout,
                           team::Request request) {
  const team::Algorithm forced = layout.settings.algorithm;
  const bool is_automatic = setup.method.is_automatic();
  // An algorithm for multicast hardware runs only where the host has met its need for multicast.
  request.source_multicast = request.destination_multicast = !is_automatic;
  request.is_on_cpu = setup.launch.device == support::Device::cpu;
  const team::Algorithm selected = team::select_algorithm(layout, request);
  if (selected == team::Algorithm::none) return Support::yes();
  if (selected == team::Algorithm::copy) return Support::yes("one rank copies");
  if (!is_automatic && selected != forced) {
    return Support::no(explain(team::obstacle_to(forced, layout, request), layout.settings));
  }

  std::string path(team::name_of(selected));
  if (selected == team::Algorithm::gather || selected == team::Algorithm::hierarchical_gather) {
    const bool has_levels = selected == team::Algorithm::hierarchical_gather && layout.has_two_levels();
    path = std::string(has_levels ? "two-level gather" : "gather") +
           (request.bytes() <= layout.settings.flagged_limit ? " of flagged words" : " with signals");
  }
  // Whether buffers have a multicast pointer is not known here.
  const bool may_multicast = is_automatic && layout.settings.multicast != team::Multicast::never &&
                             request.element.multicast_sum && query.team.compute_capability >= 90 &&
                             query.team.ranks_per_device == 1;
  request.source_multicast = request.destination_multicast = true;
  const team::Algorithm with_multicast = may_multicast ? team::select_algorithm(layout, request) : selected;
  if (may_multicast && with_multicast == team::Algorithm::multicast_oneshot) {
    return Support::no(
        "oneshot_elements picks the one-shot, whose bits may differ between ranks; leave it at 0, or use "
        "multicast_oneshot");
  }
  return Support::yes(with_multicast != selected ? "multicast if present, else " + path : path);
}

}  // namespace

Support TeamAlgorithm::supports(const Query& query) {
  const collrun_shape& shape = query.shape;
  const support::Device device = support::device_named(query.description.device);
  if (std::string reason = support::why_not_for_team(device, query.team); !reason.empty()) {
    return Support::no(std::move(reason));
  }
  if ((query.description.needs & COLLRUN_NEEDS_MULTICAST) != 0 && device == support::Device::cpu) {
    return Support::no("a CPU has no multicast; the emulated algorithms run the same kernels");
  }
  const TeamSetup setup(query.description, query.team, query.options);
  const Entry entry = setup.method.entry;
  const Kernels kernels = setup.kernels_for(shape);
  if (!kernels.any) return Support::no(why_no_kernel(entry, shape));
  if (shape.in_place != 0 && (query.description.promises & COLLRUN_PROMISES_IN_PLACE) == 0) {
    return Support::no(explain(team::Obstacle::in_place, {}));
  }

  const team::TeamLayout layout = team::lay_out(setup.plan);
  const bool is_staged = shape.memory != COLLRUN_MEMORY_SYMMETRIC;
  const std::uint64_t count =
      is_staged ? std::min(shape.count, setup.launch.staging_bytes / shape.element_bytes) : shape.count;
  const Cut cut = setup.cut(count, shape.element_bytes);
  Support answer = Support::yes(kernels.has_multicast ? "load-reduce" : "peer pointers, as multimem lacks this pair");
  if (entry == Entry::maxloc) answer = supports_maxloc(layout, shape.count);
  if (entry == Entry::allreduce) {
    // A short last chunk has fewer groups, whose slices may be the longer ones.
    const std::uint64_t last_slice = setup.cut(count != 0 ? shape.count % count : 0, shape.element_bytes).slice;
    answer = supports_allreduce(query, setup, layout,
                                {kernels.element, std::max(cut.slice, last_slice), setup.scope, shape.in_place != 0});
  }
  if (answer.supported && cut.groups > 1) answer.text += " in " + std::to_string(cut.groups) + " groups";
  if (answer.supported && is_staged && count != 0) answer.text += ", staged";
  return answer;
}

}  // namespace collrun::shmem

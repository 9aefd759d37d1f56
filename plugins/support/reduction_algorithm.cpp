#include "support/reduction_algorithm.hpp"

#include <string_view>

#include "collrun/support/loading.hpp"

namespace collrun::support {
namespace {

PathsBySize within_scratch(PathsBySize paths, int ranks) {
  for (SizedPath& sized : paths) {
    if (!pushes_to_scratch(sized.path.scheme)) continue;
    sized.max_bytes = std::min(sized.max_bytes, ReductionPushes::capacity(sized.path.scheme, ranks));
  }
  return paths;
}

struct ChosenPath {
  const Path* path = nullptr;  ///< Null if none takes the call.
  AnyKernel kernel;
};

ChosenPath choose_path(const PathsBySize& paths, const Settings& settings, const collrun_shape& shape) {
  const bool has_aligned_peers =
      shape.memory == COLLRUN_MEMORY_SYMMETRIC && (shape.send_offset | shape.receive_offset) % 16 == 0;
  for (const SizedPath& sized : paths) {
    if (shape.count > sized.max_bytes / shape.element_bytes || (sized.needs_aligned_peers && !has_aligned_peers))
      continue;
    if (sized.needs_separate_buffers && shape.in_place != 0) continue;
    const AnyKernel kernel = sized.path.kernel(settings.device, {shape.type, shape.op, settings.ranks});
    if (std::visit([](const auto& one) { return static_cast<bool>(one); }, kernel)) return {&sized.path, kernel};
  }
  return {};
}

}  // namespace

Support Reducer::supports(const Query& query, const Settings& settings, PathsBySize paths) {
  const Reduction reduction{query.shape.type, query.shape.op, settings.ranks};
  for (const std::string& reason : {why_not_for_team(settings.device, query.team), why_not_built(reduction)}) {
    if (!reason.empty()) return Support::no(reason);
  }
  paths = within_scratch(std::move(paths), settings.ranks);
  if (const Path* path = choose_path(paths, settings, query.shape).path) {
    const bool is_staged = !pushes_to_scratch(path->scheme) && query.shape.memory != COLLRUN_MEMORY_SYMMETRIC;
    return Support::yes(std::string(path->label) + (is_staged ? ", staged" : ""));
  }
  const SizedPath& last = paths.back();
  if (pushes_to_scratch(last.path.scheme)) {
    const bool scatters = std::string_view(query.description.collective) == COLLRUN_REDUCESCATTER;
    return Support::no(beyond_limit(scatters ? "shares" : "messages", last.max_bytes, settings.ranks));
  }
  if (last.path.multicast == Multicast::hardware && settings.device == Device::cpu)
    return Support::no(cpu_lacks_multicast);
  return Support::no("multimem instructions have no " + std::string(op_name(reduction.op)) + " of " +
                     std::string(type_name(reduction.type)) + "; auto takes peer pointers for it");
}

Reducer::Reducer(const Setup& setup, const Settings& settings, PathsBySize paths)
    : team_(&setup.team),
      settings_(settings),
      paths_(within_scratch(std::move(paths), settings.ranks)),
      max_bytes_(setup.max_bytes),
      is_rooted_(std::string_view(setup.description.collective) == COLLRUN_REDUCE),
      layout_(settings),
      pushes_(setup, settings, paths_, layout_),
      symmetric_(setup, settings, paths_, layout_) {
  const collrun_allocation& scratch = layout_.allocate(setup);
  const kernels::Peers peers = layout_.peers(setup.team, scratch);
  pushes_.set_peers(peers);
  symmetric_.set_scratch(scratch, peers);
  load_kernels(setup);
}

void Reducer::launch(const collrun_call& call) {
  const collrun_shape& shape = *call.shape;
  const std::uint64_t bytes = shape.count * shape.element_bytes;
  if (bytes == 0) return;
  if (bytes > max_bytes_) throw Error(COLLRUN_ERROR, "the call is larger than the max_bytes that create was given");
  if (is_rooted_ && (shape.root < 0 || shape.root >= settings_.ranks)) {
    throw Error(COLLRUN_ERROR, "the root is " + std::to_string(shape.root) + ". Use 0 to " +
                                   std::to_string(settings_.ranks - 1) + ".");
  }
  const auto [path, kernel] = choose_path(paths_, settings_, shape);
  if (path == nullptr) throw Error(COLLRUN_ERROR, "the call has a shape that supports declines");

  const Queue queue(settings_.device, *team_, call.stream);
  const int root = is_rooted_ ? shape.root : kernels::no_root;
  kernels::Modifiers modifiers = modifiers_of({shape.type, shape.op, settings_.ranks});
  if (shape.op == COLLRUN_OP_MULSUM) modifiers.weights = pushes_.exchange_scalars(queue, call);
  if (const auto* pushing = std::get_if<PushKernel>(&kernel)) {
    return pushes_.launch(queue, call, path->scheme, *pushing, root, modifiers);
  }
  symmetric_.launch(queue, call, *path, kernel, root, modifiers);
}

}  // namespace collrun::support

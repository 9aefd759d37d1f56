// Declares the collective of collective.hpp, and offers the kernel of kernel.cpp as an algorithm for it.
#include <collrun/support/loading.hpp>
#include <collrun/support/scratch.hpp>

#include "collective.hpp"
#include "kernel.hpp"

namespace dispatch {
namespace {

using namespace collrun;
using namespace collrun::support;

class PullAlgorithm {
 public:
  static Support supports(const Query& query) {
    if (query.shape.row_length * query.shape.element_bytes % 16 != 0) return Support::no("it moves 16-byte packs");
    const std::string reason = why_not_for_team(device_named(query.description.device), query.team);
    return reason.empty() ? Support::yes() : Support::no(reason);
  }

  explicit PullAlgorithm(const Setup& setup) : team_(setup.team), settings_(accepted_settings(setup)) {
    const ScratchLayout layout(settings_);
    arguments_.peers = layout.peers(team_, layout.allocate(setup));
    load_kernels(setup);
  }

  void launch(const collrun_call& call) {
    const collrun_shape& shape = *call.shape;
    fill_table(arguments_.tokens, call.operands[tokens]->peers, team_.size);
    fill_table(arguments_.routing, call.operands[routing]->peers, team_.size);
    arguments_.received = static_cast<std::byte*>(call.operands[received]->local);
    arguments_.origins = static_cast<std::uint64_t*>(call.operands[origins]->local);
    arguments_.counts = static_cast<std::uint64_t*>(call.operands[counts]->local);
    arguments_.rows = shape.count / shape.row_length;
    arguments_.row_bytes = shape.row_length * shape.element_bytes;
    const auto kernel = with_tag(settings_.device, [](auto tag) { return pull_kernel(tag); });
    Queue(settings_.device, team_, call.stream).launch(kernel, {std::min(team_.size, settings_.blocks)}, arguments_);
  }

 private:
  const collrun_team& team_;
  Settings settings_;
  Arguments arguments_{};
};

}  // namespace
}  // namespace dispatch

COLLRUN_PLUGIN(plugin, "dispatch", "1.0") {
  plugin.declare<dispatch::Dispatch>(dispatch::Dispatch::description());
  collrun::support::add_for_devices<dispatch::PullAlgorithm>(plugin, {.name = "pull",
                                                                      .collective = "dispatch",
                                                                      .summary = "each expert pulls its tokens",
                                                                      .needs = COLLRUN_NEEDS_PEER_POINTERS,
                                                                      .promises = COLLRUN_PROMISES_GRAPH_CAPTURE,
                                                                      .alignment_bytes = 16});
}

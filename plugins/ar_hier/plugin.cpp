// Allreduce across nodes, one chunk of the buffers at a time.
//
// Protocol: inside each node, a reduce-scatter leaves every member with its share of the node's result; between nodes,
//   the ranks that hold the same bytes exchange and fold them (routes.hpp); inside each node, an all-gather.
// Safe: only the reduce-scatter and the all-gather touch a peer's memory, and each has an entry and an exit barrier.
//   Everything else stays in the rank's own scratch, in stream order. The members fold in rank order and the nodes in
//   node order on every path, so all ranks get the same bits at every size. A node's result is rounded to the type.
#include <collrun/plugin.hpp>

#include <algorithm>
#include <cstdint>
#include <string>

#include "ar_hier/node_steps.hpp"
#include "ar_hier/nodes.hpp"
#include "ar_hier/routes.hpp"
#include "support/reduction_algorithm.hpp"

#if COLLRUN_HAS_MPI
#include "ar_hier/mpi_network.hpp"
#endif
#if COLLRUN_HAS_NCCL
#include "ar_hier/nccl_network.hpp"
#endif

namespace collrun::ar_hier {
namespace {

Nodes nodes_of(const collrun_team& team, const Options& options) { return {team, options.integer("node_size")}; }

/// Empty if the kernels can serve every node.
std::string why_not_for_nodes(const Description& description, collrun_team team, const Nodes& nodes) {
  team.size = nodes.sizes().back();
  if (team.size > kernels::max_ranks) {
    return "a node has " + std::to_string(team.size) + " ranks; set node_size to " +
           std::to_string(kernels::max_ranks) + " or less";
  }
  return support::why_not_for_team(support::device_named(description.device), team);
}

Router router_of(const Setup& setup) {
  Nodes nodes = nodes_of(setup.team, setup.options);
  if (const std::string reason = why_not_for_nodes(setup.description, setup.team, nodes); !reason.empty()) {
    throw Error(COLLRUN_DECLINED, reason);
  }
  return {std::move(nodes), static_cast<std::uint64_t>(setup.options.integer("one_exchange_bytes"))};
}

std::uint64_t chunk_bytes_of(const Setup& setup) {
  const auto wanted = static_cast<std::uint64_t>(setup.options.integer("chunk_bytes"));
  return kernels::slice_length(std::clamp<std::uint64_t>(setup.max_bytes, 1, wanted), 1, kernels::line_bytes);
}

template <class Network>
class Allreduce {
 public:
  static Support supports(const Query& query) {
    const Nodes nodes = nodes_of(query.team, query.options);
    for (const std::string& reason : {why_not_for_nodes(query.description, query.team, nodes),
                                      support::why_not_built({query.shape.type, query.shape.op, query.team.size})}) {
      if (!reason.empty()) return Support::no(reason);
    }
    const bool is_staged = query.shape.memory != COLLRUN_MEMORY_SYMMETRIC && nodes.sizes().back() > 1;
    return Support::yes(nodes.describe() + (is_staged ? ", staged" : ""));
  }

  explicit Allreduce(const Setup& setup)
      : host_(setup.host),
        router_(router_of(setup)),
        chunk_bytes_(chunk_bytes_of(setup)),
        network_(setup, router_.nodes()),
        node_(setup, router_, chunk_bytes_) {}

  /// A network connects two ranks at their first message, and allocates as it does. That must not happen while one of
  /// our kernels waits on the same GPU, so the call's messages go once through scratch alone.
  void prepare(const collrun_call& call) {
    if (!has_other_nodes()) return;
    const std::uint64_t bytes = call.shape->count * call.shape->element_bytes;
    for (const std::uint64_t length : {bytes >= chunk_bytes_ ? chunk_bytes_ : 0, bytes % chunk_bytes_}) {
      const Routes& routes = router_.route(length);
      network_.exchange(routes.scatter, node_.partial(), node_.inbox(), call.stream);
      network_.exchange(routes.gather, node_.partial(), node_.result(), call.stream);
    }
    host_.barrier();
  }

  void launch(const collrun_call& call) {
    const std::uint64_t bytes = call.shape->count * call.shape->element_bytes;
    if (bytes != 0 && call.shape->op == COLLRUN_OP_MULSUM) node_.exchange_scalars(call);
    for (std::uint64_t done = 0; done < bytes; done += chunk_bytes_) {
      const std::uint64_t length = std::min(chunk_bytes_, bytes - done);
      const Routes& routes = router_.route(length);
      const Chunk chunk{call, done, length, routes};

      node_.reduce_scatter(chunk);
      if (has_other_nodes()) network_.exchange(routes.scatter, node_.partial(), node_.inbox(), call.stream);
      if (routes.one_exchange) {
        node_.fold_inbox(chunk, node_.result());
      } else {
        node_.fold_inbox(chunk, node_.partial());
        network_.exchange(routes.gather, node_.partial(), node_.result(), call.stream);
      }
      network_.wait_for_node();
      node_.all_gather(chunk);
    }
  }

 private:
  [[nodiscard]] bool has_other_nodes() const { return router_.nodes().count() > 1; }

  Host host_;
  Router router_;
  std::uint64_t chunk_bytes_;
  Network network_;
  NodeSteps node_;
};

Description describe(const char* device, const char* summary, const char* extension, const char* chunk_bytes) {
  return {
      .name = "auto",
      .collective = COLLRUN_ALLREDUCE,
      .device = device,
      .summary = summary,
      .needed_extensions = extension,
      .promises = support::fold_promises & ~(COLLRUN_PROMISES_FP32_ACCUMULATION | COLLRUN_PROMISES_APPLICATION_BUFFERS),
      .options = {
          integer_option("node_size", "emulate nodes of this many ranks inside each peer group; 0 for none", "0", 0,
                         kernels::max_ranks),
          integer_option("chunk_bytes", "what passes through scratch at a time", chunk_bytes, kernels::line_bytes,
                         256 * support::mib, "1M,4M,16M,64M,256M"),
          integer_option("one_exchange_bytes", "nodes swap whole shares while a rank receives no more than this", "64K",
                         0, 64 * support::mib, "0,16K,64K,256K,1M"),
          support::blocks_option, support::wide_from_option, support::first_epoch_option}};
}

void add_algorithms(Plugin& plugin) {
#if COLLRUN_HAS_MPI
  Description on_cpu =
      describe(COLLRUN_DEVICE_CPU, "shared memory inside a node, MPI between nodes", COLLRUN_EXTENSION_MPI, "1M");
  on_cpu.needs = COLLRUN_NEEDS_OWN_PROCESS;
  plugin.add<Allreduce<MpiNetwork>>(on_cpu);
#endif
#if COLLRUN_HAS_NCCL
  plugin.add<Allreduce<NcclNetwork>>(
      describe(COLLRUN_DEVICE_CUDA, "peer pointers inside a node, NCCL between nodes", COLLRUN_EXTENSION_NCCL, "64M"));
#endif
}

}  // namespace
}  // namespace collrun::ar_hier

COLLRUN_PLUGIN(plugin, "ar_hier", COLLRUN_VERSION) { collrun::ar_hier::add_algorithms(plugin); }

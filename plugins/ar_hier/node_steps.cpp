#include "ar_hier/node_steps.hpp"

#include <algorithm>

#include "collrun/kernels/allreduce/scalars.hpp"
#include "collrun/support/loading.hpp"
#include "collrun/support/scratch.hpp"
#include "collrun/support/staging.hpp"
#include "support/kernels/lookup.hpp"
#include "support/scalar_exchange.hpp"

namespace collrun::ar_hier {
namespace {

using support::bytes_at;

/// An average is a sum until its last fold.
support::Reduction undivided(const collrun_shape& shape, int ranks) {
  return {shape.type, shape.op == COLLRUN_OP_AVG ? COLLRUN_OP_SUM : shape.op, ranks};
}

}  // namespace

collrun_team node_team(const collrun_team& team, const Nodes& nodes) {
  collrun_team node = team;
  node.rank = nodes.local_rank();
  node.size = nodes.local_size();
  return node;
}

NodeSteps::NodeSteps(const Setup& setup, const Router& router, std::uint64_t chunk_bytes)
    : node_(node_team(setup.team, router.nodes())),
      team_size_(setup.team.size),
      node_count_(router.nodes().count()),
      first_peer_(router.nodes().first_peer()),
      settings_(setup.description, node_, setup.options) {
  // NCCL's blocks need empty SMs, in clusters. Ours spread over as many SMs as they can, two grids at a time, and may
  // be waiting there for a rank of the same GPU whose NCCL kernel has yet to start.
  if (setup.team.ranks_per_device > 1) {
    settings_.blocks = std::clamp(support::resident_blocks(settings_.device, setup.team) / 4, 1, settings_.blocks);
  }

  // All ranks ask for the same scratch, whatever their node's size.
  const auto largest_node = static_cast<std::uint64_t>(router.nodes().sizes().back());
  const bool stages = largest_node > 1 && support::needs_staging(setup);
  support::ScratchLayout layout(settings_);
  const std::uint32_t weights = layout.reserve(largest_node * sizeof(std::uint64_t));
  scalar_args_.area = layout.reserve_area(2 * largest_node * kernels::scalar_block_bytes);
  const std::uint32_t partial = layout.reserve(largest_share(router.nodes(), chunk_bytes));
  const std::uint32_t result = layout.reserve(largest_share(router.nodes(), chunk_bytes));
  const std::uint32_t staging = layout.reserve(stages ? chunk_bytes : 0);
  const std::uint32_t inbox = node_count_ == 1 ? partial : layout.reserve(router.inbox_bytes(chunk_bytes));

  // A node of one rank needs no peer pointers, so it also works where the host has none to give.
  collrun_allocation scratch = layout.allocate(setup);
  scratch.peers = node_.size == 1 ? &scratch.local : scratch.peers + first_peer_;
  scalar_args_.peers = scatter_args_.peers = gather_args_.peers = layout.peers(node_, scratch);
  scalar_args_.weights = reinterpret_cast<std::uint64_t*>(bytes_at(scratch.local, weights));
  partial_ = bytes_at(scratch.local, partial);
  result_ = bytes_at(scratch.local, result);
  inbox_ = bytes_at(scratch.local, inbox);
  if (stages) support::fill_table(staging_, scratch.peers, node_.size, staging);

  // The two-shot is a reduce-scatter when every rank names itself as the root.
  scatter_args_.root = node_.rank;
  scatter_args_.receive.of[node_.rank] = partial_;
  gather_args_.result = result_;
  support::load_kernels(setup);
}

void NodeSteps::exchange_scalars(const collrun_call& call) {
  support::exchange_scalars(settings_.device, queue_of(call), call, scalar_args_);
}

void NodeSteps::reduce_scatter(const Chunk& chunk) {
  const collrun_call& call = chunk.call;
  if (is_staged(call)) copy(chunk, bytes_at(call.send->local, chunk.offset), staging_.of[node_.rank]);

  const support::Reduction reduction = undivided(*call.shape, node_.size);
  point_at(scatter_args_.send, *call.send, chunk, chunk.routes.share_begin);
  scatter_args_.slice = {0, chunk.routes.share_bytes / call.shape->element_bytes};
  scatter_args_.modifiers = support::modifiers_of(reduction);
  if (reduction.op == COLLRUN_OP_MULSUM) scatter_args_.modifiers.weights = scalar_args_.weights;
  const auto kernel =
      support::with_tag(settings_.device, [&](auto tag) { return support::two_shot_vector_kernel(tag, reduction); });
  queue_of(call).launch(kernel, grid_of(chunk), scatter_args_);
}

void NodeSteps::fold_inbox(const Chunk& chunk, std::byte* target) const {
  const Routes& routes = chunk.routes;
  if (routes.row_bytes == 0) return;
  const collrun_shape& shape = *chunk.call.shape;
  const support::Reduction reduction{shape.type, shape.op, team_size_};
  const auto kernel = support::with_tag(settings_.device, [&](auto tag) { return row_fold_kernel(tag, reduction); });
  const auto row = [&](int node) { return inbox_ + static_cast<std::uint64_t>(node) * routes.row_stride; };
  const support::Grid grid = settings_.grid_for(routes.row_bytes, granule, chunk.bytes);
  fold_in_passes(node_count_, kernels::max_ranks, [&](int first, int rows, bool is_last) {
    const RowFoldArgs args{.first_row = row(first),
                           .stride = routes.row_stride,
                           .rows = rows,
                           .target = is_last ? target : row(first + rows - 1),
                           .count = routes.row_bytes / shape.element_bytes,
                           .modifiers = support::modifiers_of(is_last ? reduction : undivided(shape, team_size_))};
    queue_of(chunk.call).launch(kernel, grid, args);
  });
}

void NodeSteps::all_gather(const Chunk& chunk) {
  const collrun_call& call = chunk.call;
  point_at(gather_args_.receive, *call.receive, chunk, 0);
  gather_args_.slice = {chunk.routes.share_begin, chunk.routes.share_bytes};
  const auto kernel = support::with_tag(settings_.device, [](auto tag) { return all_gather_kernel(tag); });
  queue_of(call).launch(kernel, grid_of(chunk), gather_args_);

  if (is_staged(call)) copy(chunk, staging_.of[node_.rank], bytes_at(call.receive->local, chunk.offset));
}

support::Queue NodeSteps::queue_of(const collrun_call& call) const { return {settings_.device, node_, call.stream}; }

bool NodeSteps::is_staged(const collrun_call& call) const {
  if (node_.size == 1 || call.shape->memory == COLLRUN_MEMORY_SYMMETRIC) return false;
  if (staging_.of[0] != nullptr) return true;
  throw Error(COLLRUN_ERROR, "the call's buffers are not among those that create was given");
}

// From the chunk and not from my share of it, since all members must launch the same grid.
support::Grid NodeSteps::grid_of(const Chunk& chunk) const {
  return settings_.grid_for(chunk.bytes / static_cast<std::uint64_t>(node_.size), granule, chunk.bytes);
}

// Each member's address of the byte at `offset` in the chunk.
void NodeSteps::point_at(kernels::PeerTable& table, const collrun_buffer& buffer, const Chunk& chunk,
                         std::uint64_t offset) const {
  if (is_staged(chunk.call)) {
    for (int member = 0; member < node_.size; ++member) table.of[member] = staging_.of[member] + offset;
  } else {
    void* const* const members = node_.size == 1 ? &buffer.local : buffer.peers + first_peer_;
    support::fill_table(table, members, node_.size, chunk.offset + offset);
  }
}

void NodeSteps::copy(const Chunk& chunk, const std::byte* from, std::byte* to) const {
  const auto kernel = support::with_tag(settings_.device, [](auto tag) { return support::copy_kernel(tag); });
  queue_of(chunk.call)
      .launch(kernel, settings_.grid_for(chunk.bytes, granule, chunk.bytes), support::CopyArgs{from, to, chunk.bytes});
}

}  // namespace collrun::ar_hier

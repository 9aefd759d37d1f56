// Each expert pulls its tokens. The host never sees the routing, so a replayed graph follows the routing of the moment.
//
// Protocol: entry barrier; a block takes one sender at a time, gives a slot to each token that is routed here, and
//   copies those tokens; exit barrier.
// Safe: after the entry every sender's inputs are complete, and after the exit no peer still reads mine.
#include "kernel.hpp"

#include <collrun/kernels/primitives/pack.hpp>
#include <collrun/support/entry.hpp>

namespace dispatch {
namespace {

namespace kernels = collrun::kernels;

/// The lanes of a block race for slots, so their order differs from call to call.
COLLRUN_DEVICE std::uint64_t claim_slot(std::uint64_t& count) {
#ifdef __CUDACC__
  return atomicAdd(reinterpret_cast<unsigned long long*>(&count), 1);
#else
  return __atomic_fetch_add(&count, 1, __ATOMIC_RELAXED);
#endif
}

struct Pull {
  using Args = Arguments;
  static constexpr bool awaits_previous = true;  // The entry barrier does.

  static COLLRUN_DEVICE void assign_slots(const kernels::Group auto& group, const Args& args, int sender) {
    const auto* const experts = reinterpret_cast<const std::int32_t*>(args.routing.of[sender]);
    if (group.lane() == 0) args.counts[sender] = 0;
    group.sync();
    for (std::uint64_t token = group.lane(); token < args.rows; token += group.lanes()) {
      if (experts[token] == args.peers.rank) args.origins[sender * args.rows + claim_slot(args.counts[sender])] = token;
    }
    group.sync();
  }

  static COLLRUN_DEVICE void copy_tokens(const kernels::Group auto& group, const Args& args, int sender) {
    constexpr int batch = 8;  // Loads that a lane has in flight.
    const std::uint64_t first_slot = sender * args.rows;
    const std::uint64_t bytes = args.counts[sender] * args.row_bytes;
    const std::uint64_t step = std::uint64_t{16} * group.lanes();
    for (std::uint64_t first = std::uint64_t{16} * group.lane(); first < bytes; first += batch * step) {
      kernels::Pack<16> packs[batch];
      COLLRUN_UNROLL
      for (int i = 0; i < batch; ++i) {
        const std::uint64_t at = first + i * step < bytes ? first + i * step : first;
        const std::uint64_t token = args.origins[first_slot + at / args.row_bytes];
        packs[i] =
            kernels::load<kernels::Pack<16>>(args.tokens.of[sender] + token * args.row_bytes + at % args.row_bytes);
      }
      COLLRUN_UNROLL
      for (int i = 0; i < batch; ++i) {
        const std::uint64_t at = first + i * step;
        if (at < bytes) kernels::store(args.received + first_slot * args.row_bytes + at, packs[i]);
      }
    }
  }

  static COLLRUN_DEVICE bool run(const kernels::Group auto& group, const Args& args) {
    auto barrier = kernels::block_barrier(group, args.peers);
    if (!barrier.enter()) return false;
    for (int sender = group.block(); sender < args.peers.ranks; sender += group.blocks()) {
      assign_slots(group, args, sender);
      copy_tokens(group, args, sender);
    }
    return barrier.leave(false);
  }
};

}  // namespace

collrun::support::Kernel<Arguments> pull_kernel(collrun::support::ThisDevice) {
  return collrun::support::kernel_of<Pull>();
}

}  // namespace dispatch

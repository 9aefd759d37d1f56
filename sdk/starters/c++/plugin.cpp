// An allreduce of float sums for CPU threads. Each rank has a thread and an instance of SlicedSum.
//
// Protocol: meet; sum my slice of every rank's send buffer, and store it to every rank's receive buffer; meet.
// Safe: after the first meeting every rank has entered, so its input is ready and its output is free. After the second,
//   no peer still uses my buffers. Only one rank touches a slice, so the two buffers may be the same.
#include <collrun/plugin.hpp>

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <thread>

namespace {

class SlicedSum {
 public:
  // collrun makes only the calls that this accepts, and reports the reason for the others.
  static collrun::Support supports(const collrun::Query& query) {
    const bool is_float_sum = query.shape.type == COLLRUN_TYPE_FLOAT && query.shape.op == COLLRUN_OP_SUM;
    return is_float_sum ? collrun::Support::yes() : collrun::Support::no("sums floats only");
  }

  // Scratch starts out zeroed, every rank can address it, and collrun frees it.
  explicit SlicedSum(const collrun::Setup& setup)
      : team_(setup.team),
        arrivals_(setup.host.allocate_scratch(sizeof(std::uint32_t))),
        tile_(static_cast<std::uint64_t>(setup.options.integer("tile"))) {}

  void launch(const collrun_call& call) {
    const std::uint64_t begin = call.shape->count * team_.rank / team_.size;
    const std::uint64_t end = call.shape->count * (team_.rank + 1) / team_.size;
    meet();
    for (std::uint64_t first = begin; first < end; first += tile_) sum_tile(call, first, std::min(tile_, end - first));
    meet();
  }

  static constexpr int max_tile = 4096;

 private:
  // Always in rank order, so the bits depend on neither the rank nor the size.
  void sum_tile(const collrun_call& call, std::uint64_t first, std::uint64_t count) const {
    std::array<float, max_tile> sums;
    std::copy_n(static_cast<const float*>(call.send->peers[0]) + first, count, sums.begin());
    for (int peer = 1; peer < team_.size; ++peer) {
      const float* const input = static_cast<const float*>(call.send->peers[peer]) + first;
      for (std::uint64_t at = 0; at < count; ++at) sums[at] += input[at];
    }
    for (int peer = 0; peer < team_.size; ++peer) {
      std::copy_n(sums.begin(), count, static_cast<float*>(call.receive->peers[peer]) + first);
    }
  }

  // Each rank counts its arrivals in its own scratch, and waits until all have counted as many.
  void meet() const {
    const std::uint32_t wanted = arrivals_of(team_.rank).fetch_add(1, std::memory_order_release) + 1;
    for (int peer = 0; peer < team_.size; ++peer) wait_for(peer, wanted);
  }

  void wait_for(int peer, std::uint32_t wanted) const {
    for (std::uint32_t polls = 1;; ++polls) {
      const std::uint32_t seen = arrivals_of(peer).load(std::memory_order_acquire);
      if (static_cast<std::int32_t>(seen - wanted) >= 0) return;  // The counts may wrap.
      if (polls % 1024 != 0) continue;
      // collrun sets the abort word at a timeout, and prints the record.
      if (__atomic_load_n(team_.abort_word, __ATOMIC_RELAXED) != 0) {
        team_.wait_record->peer = peer;
        team_.wait_record->wanted = wanted;
        team_.wait_record->seen = seen;
        std::atomic_ref(team_.wait_record->recorded).store(1, std::memory_order_release);
        throw collrun::Error(COLLRUN_ABORTED, "aborted while waiting for a peer");
      }
      std::this_thread::yield();  // Ranks may outnumber cores.
    }
  }

  [[nodiscard]] std::atomic_ref<std::uint32_t> arrivals_of(int rank) const {
    return std::atomic_ref(*static_cast<std::uint32_t*>(arrivals_.peers[rank]));
  }

  const collrun_team& team_;
  const collrun_allocation& arrivals_;
  std::uint64_t tile_;
};

}  // namespace

// `collrun check` holds an algorithm to what it promises, and to nothing else.
COLLRUN_PLUGIN(plugin, "@NAME@", "0.1") {
  plugin.add<SlicedSum>({
      .name = "sliced",
      .collective = COLLRUN_ALLREDUCE,
      .device = COLLRUN_DEVICE_CPU,
      .summary = "each rank sums one slice for all",
      .needs = COLLRUN_NEEDS_PEER_POINTERS,
      .promises = COLLRUN_PROMISES_IN_PLACE | COLLRUN_PROMISES_SAME_BITS_ON_ALL_RANKS |
                  COLLRUN_PROMISES_SAME_BITS_IN_EVERY_RUN | COLLRUN_PROMISES_SAME_BITS_AT_EVERY_SIZE,
      .options = {collrun::integer_option("tile", "elements summed at a time", "1024", 1, SlicedSum::max_tile,
                                          "256,1024,4096")},
  });
}

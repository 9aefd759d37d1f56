// The host side of the plain algorithms, and the faults that lie there.
#include <collrun/plugin.hpp>

#include <algorithm>
#include <cstring>
#include <utility>

#include "collrun/kernels/primitives/cpu_group.hpp"
#include "kernel.hpp"

extern "C" const int chosen_fault;

namespace collrun::faulty {
namespace {

constexpr std::uint64_t picky_multiple = 7168;

Fault the_fault() { return static_cast<Fault>(chosen_fault); }
bool is_one_of(std::initializer_list<Fault> faults) { return std::ranges::count(faults, the_fault()) > 0; }

bool is_staged(Kernel kernel) { return kernel == Kernel::one_shot || kernel == Kernel::gpu_one_shot; }
bool uses_multicast() { return is_one_of({Fault::ordinary_store_to_multicast, Fault::sound_multimem}); }

bool is_on_named_path(const collrun_shape& shape) {
  return shape.count * shape.element_bytes >= 69'000 && shape.count * shape.element_bytes < 74'000;
}

class Plain {
 public:
  static Support supports(const Query& query) {
    if (query.team.size > max_team) return Support::no("it serves 16 ranks at most");
    const collrun_shape& shape = query.shape;
    const bool has_integers = static_cast<Kernel>(query.description.variant) == Kernel::two_shot;
    const bool takes_type = shape.type == COLLRUN_TYPE_FLOAT ||
                            (has_integers && (shape.type == COLLRUN_TYPE_INT32 || shape.type == COLLRUN_TYPE_INT8));
    const bool takes_op = shape.op <= COLLRUN_OP_SUM || (has_integers && shape.op == COLLRUN_OP_MAX);
    if (!takes_type || !takes_op) return Support::no("it has only a few types and ops");
    if (query.options.has("hidden") && shape.count % static_cast<std::uint64_t>(query.options.integer("hidden")) != 0) {
      return Support::no("it takes whole tokens");
    }
    return the_fault() != Fault::named_path_wrong ? Support::yes()
                                                  : Support::yes(is_on_named_path(shape) ? "special" : "usual");
  }

  explicit Plain(const Setup& setup)
      : registered_(setup.allocations.begin(), setup.allocations.end()),
        on_gpu_(setup.stream != nullptr),
        has_dependent_launch_(setup.team.compute_capability >= 90) {
    work_.fault = the_fault();
    work_.kernel = static_cast<Kernel>(setup.description.variant);
    work_.drops_tail = work_.has(Fault::tail_dropped) ||
                       (work_.has(Fault::tail_wrong_at_a_candidate) && setup.options.integer("unroll") == 8);
    if (setup.options.has("hidden")) hidden_ = static_cast<std::uint64_t>(setup.options.integer("hidden"));
    work_.rank = setup.team.rank;
    work_.ranks = setup.team.size;
    work_.slot_bytes = is_staged(work_.kernel) ? setup.max_bytes : 0;
    work_.blocks = work_.has(Fault::grid_too_large) ? 8192 : max_blocks;
    work_.watch = watch_of(setup.team);
#if COLLRUN_HAS_CUDA
    if (on_gpu_) load_kernel();
    if (work_.has(Fault::other_stream)) own_stream_ = create_stream();
#endif
    const collrun_allocation& scratch = setup.host.allocate_scratch(
        work_.blocks * sizeof(BlockState) + 2 * work_.slot_bytes * static_cast<unsigned>(work_.ranks));
    if (uses_multicast()) work_.multicast_scratch = static_cast<std::byte*>(scratch.multicast);
    for (int peer = 0; peer < work_.ranks; ++peer) work_.scratch[peer] = static_cast<std::byte*>(scratch.peers[peer]);
    if (work_.has(Fault::clears_flags_after_create)) std::memset(scratch.local, 0, max_blocks * sizeof(BlockState));
    if (work_.has(Fault::picky) && newest != nullptr) throw Error(COLLRUN_ERROR, "a rank got a second instance");
    newest = this;
  }

  void launch(const collrun_call& call) {
    if (work_.has(Fault::first_call_only) && work_.launches > 0) return;
    if (work_.has(Fault::picky)) refuse_the_unusual(call);
    if (work_.has(Fault::shares_state_between_instances) && newest != this) return;
    bind(call);
    shorten_by_fault();
#if COLLRUN_HAS_CUDA
    if (on_gpu_) {
      launch_on_gpu(work_, own_stream_ != nullptr ? own_stream_ : call.stream,
                    has_dependent_launch_ && work_.kernel == Kernel::one_shot);
    }
#endif
    // The CPU runs its blocks one after another, and has one unless the fault needs two.
    const int blocks = work_.has(Fault::only_block_0_waits) ? 2 : 1;
    for (int block = blocks - 1; !on_gpu_ && block >= 0; --block) {
      run_kernel(kernels::ThreadBlock<>{.block_index = block, .block_count = blocks}, work_);
    }
    ++work_.launches;
  }

  void destroy() {
    if (newest == this) newest = nullptr;
#if COLLRUN_HAS_CUDA
    if (own_stream_ != nullptr) destroy_stream(own_stream_);
#endif
  }

 protected:
  [[nodiscard]] int ranks() const { return work_.ranks; }

 private:
  void refuse_the_unusual(const collrun_call& call) const {
    for (const collrun_buffer* buffer : {call.send, call.receive}) {
      if (std::ranges::count(registered_, buffer->allocation) == 0) {
        throw Error(COLLRUN_ERROR, "a buffer is not registered");
      }
      if (reinterpret_cast<std::uintptr_t>(buffer->local) % 16 != 0) {
        throw Error(COLLRUN_ERROR, "a buffer is misaligned");
      }
    }
    if (call.shape->count % picky_multiple != 0) throw Error(COLLRUN_ERROR, "the count is no multiple of 7,168");
    if (call.shape->count * sizeof(float) > work_.slot_bytes) throw Error(COLLRUN_ERROR, "the call exceeds max_bytes");
  }

  /// These faults leave the end of a result unwritten.
  void shorten_by_fault() {
    collrun_shape& shape = work_.shape;
    if (work_.has(Fault::hidden_option_many_tokens)) shape.count = std::min(shape.count, 8 * hidden_);
    if (work_.has(Fault::named_path_wrong) && is_on_named_path(shape)) --shape.count;
    if (!work_.has(Fault::stale_after_a_gap) || shape.count * shape.element_bytes < 20'000) return;
    if (work_.launches - std::exchange(last_large_launch_, work_.launches) == 254) shape.count /= 2;
  }

  void bind(const collrun_call& call) {
    work_.shape = *call.shape;
    for (int peer = 0; peer < work_.ranks; ++peer) {
      work_.send[peer] =
          static_cast<std::byte*>(call.send->peers != nullptr ? call.send->peers[peer] : call.send->local);
      work_.receive[peer] =
          static_cast<std::byte*>(call.receive->peers != nullptr ? call.receive->peers[peer] : call.receive->local);
      if (work_.kernel != Kernel::alltoallv) continue;
      work_.send_counts[peer] = call.send_counts[peer];
      work_.send_displacements[peer] = call.send_displacements[peer];
      work_.receive_counts[peer] = call.receive_counts[peer];
      work_.receive_displacements[peer] = call.receive_displacements[peer];
    }
  }

  /// A rank's latest instance: the state that a wrapped library keeps in a global.
  static inline thread_local const Plain* newest = nullptr;

  Work work_{};
  std::vector<const collrun_allocation*> registered_;
  std::uint64_t hidden_ = 0;
  std::uint32_t last_large_launch_ = 0;
  bool on_gpu_;
  [[maybe_unused]] bool has_dependent_launch_;
  [[maybe_unused]] void* own_stream_ = nullptr;
};

/// It keeps a group's calls, and launches them at the group's end.
class Grouping : public Plain {
 public:
  using Plain::Plain;

  void group_begin() { is_in_group_ = true; }

  void launch(const collrun_call& call) {
    if (!is_in_group_) return Plain::launch(call);
    kept_.push_back({call, *call.shape, *call.send, *call.receive, peers_of(*call.send), peers_of(*call.receive)});
  }

  void group_end() {
    for (Kept& kept : kept_) {
      const collrun_shape& first = kept_.front().shape;
      if (the_fault() == Fault::group_takes_first_type && kept.shape.element_bytes == first.element_bytes)
        kept.shape.type = first.type;
      kept.send.peers = kept.send_peers.data();
      kept.receive.peers = kept.receive_peers.data();
      kept.call.shape = &kept.shape;
      kept.call.send = &kept.send;
      kept.call.receive = &kept.receive;
      Plain::launch(kept.call);
    }
    kept_.clear();
    is_in_group_ = false;
  }

 private:
  struct Kept {
    collrun_call call;
    collrun_shape shape;
    collrun_buffer send;
    collrun_buffer receive;
    std::vector<void*> send_peers;
    std::vector<void*> receive_peers;
  };

  [[nodiscard]] std::vector<void*> peers_of(const collrun_buffer& buffer) const {
    return {buffer.peers, buffer.peers + ranks()};
  }

  std::vector<Kept> kept_;
  bool is_in_group_ = false;
};

void add(Plugin& plugin, const char* name, const char* collective, Kernel kernel) {
  Description description{.name = name,
                          .collective = collective,
                          .needs = is_staged(kernel) ? COLLRUN_NEEDS_PEER_SCRATCH : COLLRUN_NEEDS_PEER_POINTERS,
                          .promises = COLLRUN_PROMISES_IN_PLACE | COLLRUN_PROMISES_GRAPH_CAPTURE |
                                      COLLRUN_PROMISES_SAME_BITS_ON_ALL_RANKS | COLLRUN_PROMISES_SAME_BITS_IN_EVERY_RUN,
                          .max_bytes = is_staged(kernel) ? 2U << 20U : 0,
                          .variant = static_cast<std::int64_t>(kernel)};
  if (uses_multicast()) description.needs |= COLLRUN_NEEDS_MULTICAST;
  if (is_lossy(the_fault())) {
    description.error_bound = 1.0 / 250;
  } else {
    description.promises |= COLLRUN_PROMISES_SAME_BITS_AT_EVERY_SIZE;
  }
  if (the_fault() == Fault::picky) {
    description.needs |= COLLRUN_NEEDS_ONLY_INSTANCE;
    description.count_multiple = picky_multiple;
    description.alignment_bytes = 16;
  }
  if (is_one_of({Fault::none, Fault::tail_dropped, Fault::tail_wrong_at_a_candidate})) {
    description.options.push_back(integer_option("unroll", nullptr, "2", 1, 16, "1,2,4,8,16"));
  }
  if (the_fault() == Fault::hidden_option_many_tokens) {
    description.options.push_back(integer_option("hidden", nullptr, "4095", 1, 65'536));
  }
  const bool has_groups = kernel == Kernel::two_shot && is_one_of({Fault::none, Fault::group_takes_first_type});
  const auto add_on = [&](const char* device) {
    description.device = device;
    has_groups ? plugin.add<Grouping>(description) : plugin.add<Plain>(description);
  };
  const bool needs_gpu = kernel == Kernel::gpu_one_shot ||
                         is_one_of({Fault::epoch_is_an_argument, Fault::other_stream, Fault::reads_before_wait});
  if (!needs_gpu) add_on(COLLRUN_DEVICE_CPU);
  if (COLLRUN_HAS_CUDA && (needs_gpu || the_fault() <= Fault::quantising)) add_on(COLLRUN_DEVICE_CUDA);
}

void add_algorithms(Plugin& plugin) {
  if ((the_fault() >= Fault::relaxed_flag && the_fault() <= Fault::grid_too_large) ||
      the_fault() >= Fault::sound_flags) {
    return add(plugin, "one_shot", COLLRUN_ALLREDUCE, Kernel::gpu_one_shot);
  }
  const bool all = the_fault() == Fault::none;
  const bool is_one_shot = is_one_of({Fault::one_scratch_buffer, Fault::own_fold_order, Fault::reads_before_wait,
                                      Fault::negative_zero_is_flag, Fault::lossy_scale_overflows, Fault::picky,
                                      Fault::quantising, Fault::clears_flags_after_create});
  const bool is_reduce = the_fault() == Fault::writes_to_non_root;
  const bool is_alltoallv = the_fault() == Fault::hangs_on_zero_count;
  if (!is_one_shot && !is_reduce && !is_alltoallv) add(plugin, "two_shot", COLLRUN_ALLREDUCE, Kernel::two_shot);
  if (all || is_one_shot) add(plugin, "one_shot", COLLRUN_ALLREDUCE, Kernel::one_shot);
  if (all || is_reduce) add(plugin, "two_shot", COLLRUN_REDUCE, Kernel::two_shot);
  if (all || is_alltoallv) add(plugin, "pull", COLLRUN_ALLTOALLV, Kernel::alltoallv);
}

}  // namespace
}  // namespace collrun::faulty

COLLRUN_PLUGIN(plugin, "faulty", "1") { collrun::faulty::add_algorithms(plugin); }

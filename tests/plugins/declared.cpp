// A collective of a plugin's own, on the CPU: output = factor * the sum of all ranks' input + offsets, in int32.
// The variable FLAW names a mistake in its declaration, its judge or its allocator.
#include <collrun/plugin.hpp>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <string_view>
#include <thread>

namespace {

using namespace collrun;

enum Place : std::uint8_t { input, offsets, output };
enum Variant : std::uint8_t {
  sound,
  does_nothing,
  ignores_factor,
  overruns,
  spoils_offsets,
  lacks_entry_barrier,
  on_own_memory
};

bool has_flaw(std::string_view name) {
  const char* const flaw = std::getenv("FLAW");
  return flaw != nullptr && name == flaw;
}

struct Operands {
  static std::vector<collrun_extent> describe(const collrun_shape& shape, int /*ranks*/, int rank) {
    if (shape.type != COLLRUN_TYPE_INT32) throw Error(COLLRUN_DECLINED, "scaled_sum is for int32");
    const std::uint64_t extra = has_flaw("unequal_extents") ? rank : 0;
    return {{shape.count, shape.type, 0},
            {shape.count + extra, shape.type, COLLRUN_EXTENT_EQUAL_ON_ALL_RANKS},
            {shape.count, has_flaw("no_type") ? 0 : shape.type, COLLRUN_EXTENT_EQUAL_ON_ALL_RANKS}};
  }
};

/// Unsigned, so that a poisoned input may overflow.
std::uint32_t expected_at(const Evidence& evidence, std::size_t at) {
  std::uint32_t sum = 0;
  for (int rank = 0; rank < evidence.ranks; ++rank) sum += evidence.input<std::uint32_t>(rank, input)[at];
  return static_cast<std::uint32_t>(evidence.shape->parameters[0].integer) * sum +
         evidence.input<std::uint32_t>(0, offsets)[at];
}

struct WithReference : Operands {
  static void reference(const Evidence& evidence) {
    const std::span values = evidence.output<std::uint32_t>(output);
    if (has_flaw("reference_writes_nothing")) return;
    for (std::size_t at = 0; at < values.size(); ++at) values[at] = expected_at(evidence, at);
  }
};

/// It misbehaves at 64 elements only.
struct WithBadVerifier : Operands {
  static void verify(const Evidence& evidence) {
    const std::span values = evidence.output<std::uint32_t>(output);
    if (values.size() == 64) {
      if (has_flaw("verifier_crashes")) static_cast<void>(std::raise(SIGSEGV));
      if (has_flaw("verifier_hangs")) std::this_thread::sleep_for(std::chrono::hours(1));
      if (has_flaw("verifier_throws")) throw std::runtime_error("out of ideas");
      return;
    }
    for (std::size_t at = 0; at < values.size(); ++at) {
      if (values[at] != expected_at(evidence, at)) throw Error(COLLRUN_WRONG, "a sum is wrong.");
    }
  }
};

/// For ranks that are threads of one process.
struct Heap {
  static constexpr std::size_t page = 4096;

  static void allocate(const Host& host, const collrun_team& /*team*/, std::uint64_t bytes, collrun_block& block) {
    if (has_flaw("allocator_fails")) throw Error(COLLRUN_ERROR, "the heap is full");
    block.handle = std::aligned_alloc(page, (bytes / page + 2) * page);
    block.local = static_cast<std::byte*>(block.handle) + (has_flaw("allocator_misaligns") ? 16 : 0);
    std::ranges::copy(host.all_gather(block.local), block.peers);
    blocks.push_back(block.local);
  }

  static void release(const Host& /*host*/, const collrun_team& /*team*/, const collrun_block& block) {
    std::erase(blocks, block.local);
    std::free(block.handle);
  }

  static inline thread_local std::vector<void*> blocks;
};

class ScaledSum {
 public:
  static Support supports(const Query& /*query*/) { return Support::yes(); }

  explicit ScaledSum(const Setup& setup)
      : arrivals_(static_cast<std::uint64_t*>(setup.host.allocate_scratch(8).peers[0])),
        team_(setup.team),
        variant_(setup.description.variant) {}

  void launch(const collrun_call& call) {
    if (variant_ == does_nothing) return;
    for (std::size_t place = 0; variant_ == on_own_memory && place < call.operand_count; ++place) {
      if (std::ranges::count(Heap::blocks, call.operands[place]->allocation->local) == 0) {
        throw Error(COLLRUN_ERROR, "an operand is not from the allocator");
      }
    }
    if (variant_ != lacks_entry_barrier) barrier();
    std::vector<std::uint32_t> sums(call.shape->count);
    for (int rank = 0; rank < team_.size; ++rank) {
      const auto* const theirs = static_cast<const std::uint32_t*>(call.operands[input]->peers[rank]);
      for (std::size_t at = 0; at < sums.size(); ++at) sums[at] += theirs[at];
    }
    barrier();
    const auto factor = static_cast<std::uint32_t>(variant_ == ignores_factor ? 1 : call.shape->parameters[0].integer);
    auto* const added = static_cast<std::uint32_t*>(call.operands[offsets]->local);
    auto* const result = static_cast<std::uint32_t*>(call.operands[output]->local);
    for (std::size_t at = 0; at < sums.size(); ++at) result[at] = factor * sums[at] + added[at];
    if (variant_ == overruns) result[sums.size()] = 0;
    if (variant_ == spoils_offsets && !sums.empty()) ++added[0];
  }

 private:
  void barrier() {
    __atomic_add_fetch(arrivals_, 1, __ATOMIC_ACQ_REL);
    for (expected_ += team_.size; __atomic_load_n(arrivals_, __ATOMIC_ACQUIRE) < expected_;) {
      if (__atomic_load_n(team_.abort_word, __ATOMIC_RELAXED) != 0) throw Error(COLLRUN_ABORTED, "aborted");
      std::this_thread::yield();
    }
  }

  std::uint64_t* arrivals_;
  std::uint64_t expected_ = 0;
  const collrun_team& team_;
  std::int64_t variant_;
};

void declare_scaled_sum(Plugin& plugin) {
  CollectiveDescription description{
      .name = has_flaw("name_is_taken") ? COLLRUN_ALLREDUCE : "scaled_sum",
      .operands = {input_operand("input"), input_operand("offsets"), output_operand("output", "input")},
      .parameters = {integer_option("factor", "multiplies the sum", "1", -9, 9, "1,3")}};
  if (has_flaw("no_output")) description.operands.pop_back();
  if (has_flaw("operand_twice")) description.operands[offsets].name = "input";
  if (has_flaw("inputs_alias")) description.operands[offsets].may_alias = "input";
  if (has_flaw("outputs_overlap")) description.operands.push_back(output_operand("copy", "input"));
  if (has_flaw("bad_row_length")) description.row_lengths = "4096,wide";
  if (has_flaw("no_judge")) return plugin.declare<Operands>(description);
  const bool has_verifier = std::ranges::any_of(
      std::array{"verifier_crashes", "verifier_hangs", "verifier_throws", "verifier_accepts_all"}, has_flaw);
  has_verifier ? plugin.declare<WithBadVerifier>(description) : plugin.declare<WithReference>(description);
}

}  // namespace

COLLRUN_PLUGIN(plugin, "declared", "1") {
  declare_scaled_sum(plugin);
  std::int64_t variant = 0;
  for (const char* name : {"sound", "does_nothing", "ignores_factor", "overruns", "spoils_offsets",
                           "lacks_entry_barrier", "on_own_memory"}) {
    plugin.add<ScaledSum>({.name = name,
                           .collective = "scaled_sum",
                           .device = COLLRUN_DEVICE_CPU,
                           .needs = COLLRUN_NEEDS_PEER_POINTERS | COLLRUN_NEEDS_PEER_SCRATCH,
                           .promises = COLLRUN_PROMISES_IN_PLACE | COLLRUN_PROMISES_SAME_BITS_ON_ALL_RANKS,
                           .variant = variant,
                           .allocator = variant == on_own_memory ? allocator_of<Heap>() : nullptr});
    ++variant;
  }
}

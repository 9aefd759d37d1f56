#include "modes/nccl_tests/plan.hpp"

#include <algorithm>
#include <bit>

namespace collrun::runner {
namespace {

/// nccl-tests' bound on -e, divided among the ranks that share a device.
std::uint64_t memory_cap(const World& world, bool checks) {
  constexpr std::uint64_t gib = std::uint64_t{1} << 30U;
  const Topology& topology = world.topology();
  std::uint64_t room = topology.free_bytes_per_rank() / 8 * 7;
  if (!world.device().has_host_memory) {
    std::uint64_t total = UINT64_MAX;
    for (const DeviceFacts& gpu : topology.devices) total = std::min(total, gpu.total_bytes);
    const std::uint64_t reserve = (std::min<std::uint64_t>(4, (total + 16 * gib - 1) / (16 * gib)) + 1) * gib;
    if (total > reserve) room = (total - reserve) / static_cast<std::uint64_t>(world.team().ranks_per_device);
  }
  return std::max<std::uint64_t>(room / (checks ? 3 : 2), 1);
}

std::string series_name(const CallSpec& call) { return fmt::format("{} {}", type_name(call.type), op_name(call.op)); }

}  // namespace

PerfPlan::PerfPlan(const PerfOptions& options, const Session& session, KernelChoice& kernels)
    : options_(options), session_(session), kernels_(kernels) {
  Processes& all = session.job.all_processes();
  max_bytes = std::ranges::min(all.exchange(std::min(options.max_bytes, memory_cap(world_, options.checks > 0))));
  const std::uint64_t first = std::min(options.min_bytes, max_bytes);
  sizes = options.has_one_size()
              ? std::vector{first}
              : sweep_sizes({first, max_bytes, options.step_bytes, std::max(options.step_factor, 1)});
  world_.watchdog().step("asking " + kernels.name() + " what it supports");
  // As in nccl-tests, that is no failure. The groups of a split run their rows together, so none runs any.
  for (const int ranks : all.exchange(world_.size())) {
    if (options.collective->needs_power_of_two && !std::has_single_bit(static_cast<unsigned>(ranks)))
      unfit_ranks = ranks;
  }
  if (unfit_ranks == 0) add_series(std::ranges::min(all.exchange(world_.size())));
  std::vector<std::string> names;
  for (const CallSpec& call : series) names.push_back(kernels.name() + " " + series_name(call));
  require_same_support(all, names, "calls to run");
  for (std::uint64_t bytes = sizes.front(); bytes <= max_bytes && options.warm_up_calls > 0; bytes *= 2) {
    warm_up_sizes.push_back(bytes);
  }
}

void PerfPlan::add_series(int roots) {
  const std::shared_ptr<const Traffic> traffic = selection_.matrix_traffic(world_.size());
  if (traffic && (options_.min_bytes != options_.max_bytes || max_bytes < traffic->largest_total())) {
    fail(Exit::error,
         "with a matrix, -b and -e must be equal, fit the memory, and be at least {}, the most that a rank sends or "
         "receives.",
         traffic->largest_total());
  }
  const std::vector<collrun_type> types = selection_.chosen("type", &CallSpec::type);
  const Collective& collective = *options_.collective;
  const bool all_roots = collective.rooted && options_.root < 0;
  if (collective.rooted && options_.root >= roots) {
    fail(Exit::usage, "the root {} is out of range. Use -r 0 to {}, or -r all.", options_.root, roots - 1);
  }
  const std::vector<collrun_op> ops =
      collective.reduces ? selection_.chosen("op", &CallSpec::op) : std::vector<collrun_op>{COLLRUN_OP_NONE};
  if (types.size() * ops.size() * static_cast<std::size_t>(all_roots ? roots : 1) * sizes.size() > max_cases) {
    fail(Exit::usage, "these flags make more than {} rows, the limit for one cycle. Split the run.", max_cases);
  }
  const auto shift = static_cast<std::uint64_t>(options_.unalign);
  CallSpec call{.collective = &collective,
                .ranks = world_.size(),
                .memory = static_cast<collrun_memory>(options_.registration == 2 ? COLLRUN_MEMORY_SYMMETRIC
                                                                                 : COLLRUN_MEMORY_PLAIN),
                .send_offset = shift,
                .receive_offset = shift,
                .graph = options_.graph_replays > 0 && world_.device().has_graphs,
                .spread = selection_.chosen("spread", &CallSpec::spread, {1.0}).front(),
                .traffic = traffic};
  Skips refusals;
  for (const collrun_type type : types) {
    for (const collrun_op op : ops) {
      for (int turn = 0; turn < (all_roots ? roots : 1); ++turn) {
        call.type = type;
        call.op = op;
        call.root = all_roots ? turn : collective.rooted ? options_.root : -1;
        const std::string refusal = refusal_of(call);
        refusal.empty() ? series.push_back(call) : refusals.add(series_name(call), refusal);
      }
    }
  }
  for (const Skip& skip : refusals.all()) {
    const std::string text =
        fmt::format("{} cannot run {}: {}.", kernels_.name(), join(skip.algorithms, ", "), skip.reason);
    if (series.empty()) throw Failure(Exit::nothing_ran, text);
    world_.log().warn(text);
  }
}

std::string PerfPlan::refusal_of(const CallSpec& unsized) const {
  for (const std::uint64_t bytes : sizes) {
    world_.watchdog().beat();
    for (const bool in_place : {false, true}) {
      const PerfCall one = sized(unsized, bytes, in_place);
      const Support support = session_.support_for(one.call, *one.kernel);
      if (!support.is_supported) return with_perf_flags(support.text);
    }
  }
  return {};
}

PerfCall PerfPlan::sized(CallSpec call, std::uint64_t bytes, bool in_place) const {
  resize(call, bytes);
  const Variant& kernel = kernels_.for_row(call, bytes);
  const Algorithm& algorithm = kernel.algorithm();
  const bool has_result = call.collective->has_in_place && algorithm.promises(COLLRUN_PROMISES_IN_PLACE);
  // NCCL takes any overlap, so it is timed in place even where the collective has no result there.
  call.in_place = in_place && (has_result || algorithm.plugin == nccl_plugin);
  return {call, &kernel, options_.checks > 0 && (!in_place || has_result)};
}

void PerfPlan::for_each_call(const std::function<void(const PerfCall&)>& use) const {
  for (const CallSpec& unsized : series) {
    world_.watchdog().beat();
    for (const std::vector<std::uint64_t>* list : {&sizes, &warm_up_sizes}) {
      for (const std::uint64_t bytes : *list) {
        if (const PerfCall one = sized(unsized, bytes, false); supports(one.call, *one.kernel)) use(one);
      }
    }
  }
}

BufferSizes PerfPlan::buffer_sizes() const {
  BufferSizes buffers;
  // Calls rotate through all of -e.
  for_each_call([&](const PerfCall& one) {
    BufferSizes::Pair& pair = buffers.by_kind[buffer_kind_of(one.kernel->algorithm(), one.call.memory)];
    pair.receive_bytes = pair.send_bytes =
        std::max(pair.send_bytes, max_bytes + one.call.send_offset * one.call.element_bytes());
  });
  return buffers;
}

}  // namespace collrun::runner

#include "twins/rank_twins.hpp"

#include <algorithm>
#include <bit>

#include "supervise/extra_time.hpp"
#include "twins/plugin_ptx.hpp"

namespace collrun::runner {
namespace {

using memory_order::TwinOptions;

constexpr std::uint64_t table_bytes = std::uint64_t{1} << 20U;

void* pointer_to(const memory_order::Range& range) { return std::bit_cast<void*>(range.address); }

/// Equal for twins of one rank just if they are the same.
std::string key_of(const CapturedKernel& kernel, const TwinOptions& options) {
  const memory_order::Stall stall = options.stall.value_or(memory_order::Stall{.site = UINT32_MAX});
  return fmt::format("{} {} {} {} {} {}", static_cast<std::uintptr_t>(kernel.handle), options.logs,
                     options.max_registers, stall.site, stall.block, stall.warp);
}

class SetWhileAlive {
 public:
  explicit SetWhileAlive(bool& flag) : flag_(flag) { flag_ = true; }
  SetWhileAlive(const SetWhileAlive&) = delete;
  SetWhileAlive& operator=(const SetWhileAlive&) = delete;
  ~SetWhileAlive() { flag_ = false; }

 private:
  bool& flag_;
};

bool is_multimem(const memory_order::Site& site) { return site.proxy == memory_order::Proxy::multicast; }

}  // namespace

RankTwins::RankTwins(World& world, Rank& rank, std::unique_ptr<KernelDriver> driver)
    : world_(world),
      rank_(rank),
      driver_(std::move(driver)),
      table_memory_(rank.device->allocate(table_bytes, COLLRUN_MEMORY_PLAIN)) {
  if (world.emulates_multicast()) rank.emulator = this;
}

bool RankTwins::on_all_ranks(const std::function<bool()>& action) {
  enum class Outcome : std::uint8_t { no, yes, unmodelled, impossible } mine = Outcome::no;
  std::string reason;
  try {
    if (action()) mine = Outcome::yes;
  } catch (const NoTwin& refusal) {
    mine = refusal.is_unmodelled ? Outcome::unmodelled : Outcome::impossible;
    reason = refusal.what();
  } catch (const memory_order::PtxError& error) {
    mine = Outcome::unmodelled;
    reason = fmt::format("its PTX cannot be read: {}", error.what());
  }
  const std::vector<Outcome> all = rank_.all_gather(mine);
  const auto gravest = std::ranges::max_element(all);
  if (*gravest <= Outcome::yes) return *gravest == Outcome::yes;
  rank_.drain();
  throw NoTwin(rank_.all_gather_text(reason)[static_cast<std::size_t>(gravest - all.begin())],
               *gravest == Outcome::unmodelled);
}

/// Loading may wait for the kernels that are running, so none may be waiting for a peer.
void RankTwins::while_idle(const std::function<void()>& action) {
  rank_.drain();
  rank_.barrier();
  const double start = steady_seconds();
  std::optional<ExtraTime> extra_time;
  if (rank_.thread == 0) extra_time.emplace(world_.watchdog(), world_.watchdog().startup_seconds);
  on_all_ranks([&] {
    action();
    return true;
  });
  loading_seconds_ += steady_seconds() - start;
}

std::vector<CapturedStep> RankTwins::capture_steps(const Algorithm& algorithm, const std::function<void()>& queue) {
  std::vector<CapturedStep> steps;
  const bool is_promised = algorithm.promises(COLLRUN_PROMISES_GRAPH_CAPTURE);
  on_all_ranks([&] {
    try {
      const SetWhileAlive capturing(is_capturing_);
      steps = driver_->capture(queue);
    } catch (const Failure& failure) {
      // A broken promise is for the trial of replay to report, but under emulation this is the only launch.
      if (is_promised && world_.emulates_multicast()) throw;
      throw NoTwin(fmt::format("its launch cannot be captured in a graph: {}", failure.what()));
    }
    if (!is_promised && std::ranges::any_of(steps, &CapturedStep::reads_host_memory)) {
      throw NoTwin(
          "its launch copies from the host's memory, which need not outlast it without a promise of graph capture");
    }
    return true;
  });
  return steps;
}

std::vector<TwinStep> RankTwins::capture_twins(const Algorithm& algorithm, const std::function<void()>& queue,
                                               const TwinMode& mode) {
  // A library's kernels, such as NCCL's, are then not even captured.
  if (!plugins_with_ptx_.contains(algorithm.plugin_path)) {
    while_idle([&] { require_ptx(algorithm, rank_.team.compute_capability); });
    plugins_with_ptx_.insert(algorithm.plugin_path);
  }
  if (mode.logs && marker_ == KernelHandle{}) open_log();
  std::vector<TwinStep> steps;
  for (CapturedStep& step : capture_steps(algorithm, queue)) steps.push_back({std::move(step)});
  const auto find_twins = [&](bool loads) {
    for (TwinStep& step : steps) {
      if (!step.captured.kernel) continue;
      const TwinOptions options = options_for(*step.captured.kernel, mode);
      const std::string key = key_of(*step.captured.kernel, options);
      if (!twins_.contains(key) && !loads) return false;
      if (!twins_.contains(key)) twins_.emplace(key, load(algorithm, *step.captured.kernel, options));
      step.twin = &twins_.at(key);
    }
    return true;
  };
  const std::vector<std::uint64_t> table = multicast_table();
  if (!on_all_ranks([&] { return !find_twins(false) || table != table_; })) return steps;
  while_idle([&] {
    if (table.size() * sizeof(std::uint64_t) > table_bytes) throw NoTwin("it has too many multicast ranges", true);
    table_ = table;
    rank_.device->transfer(table_memory_.get(), table.data(), table.size() * sizeof(std::uint64_t));
    find_twins(true);
  });
  return steps;
}

Graph RankTwins::capture(const Algorithm& algorithm, const std::function<void()>& queue) {
  return [this, steps = capture_twins(algorithm, queue, {})] {
    for (const TwinStep& step : steps) this->queue(step);
  };
}

void RankTwins::queue(const TwinStep& step) {
  if (step.twin == nullptr) return step.captured.queue({});
  for (const auto& [original, copy] : step.twin->constants)
    rank_.device->copy(pointer_to(copy), pointer_to(original), copy.bytes);
  step.captured.queue(step.twin->kernel);
}

void RankTwins::open_log() {
  while_idle([&] {
    if (!world_.unavailable().peers.empty())
      throw NoTwin("all ranks must reach one log, but " + world_.unavailable().peers);
    if (!driver_->has_atomics_on(world_.topology().devices.front())) {
      throw NoTwin(
          "the GPUs have no atomics on each other's memory, as a log needs. Let the ranks share one, with "
          "CUDA_VISIBLE_DEVICES");
    }
  });
  log_ = std::make_unique<EventLog>(world_, rank_);
  while_idle([&] {
    const memory_order::Module empty(".version 7.0\n.target sm_80\n.address_size 64\n");
    const ModuleHandle loaded = load_with_settings(make_twin(empty, {}, {}).ptx, memory_order::registers_to_fit(1, 1));
    marker_ = driver_->find_kernel(loaded, memory_order::marker_kernel, std::nullopt);
  });
}

TwinOptions RankTwins::options_for(const CapturedKernel& kernel, const TwinMode& mode) const {
  // Blocks that wait for each other must still fit at once.
  TwinOptions options{.logs = mode.logs,
                      .spans_gpus = world_.topology().shared_devices.parts.size() > 1,
                      .has_multicast = has_multicast(),
                      .max_registers = memory_order::registers_to_fit(
                          static_cast<std::uint32_t>(kernel.blocks_per_processor), kernel.threads)};
  if (mode.held && mode.held->rank == rank_.team.rank && mode.held->kernel == kernel.name) {
    options.stall = {mode.held->site, mode.held->block, mode.held->warp};
  }
  return options;
}

LoadedTwin RankTwins::load(const Algorithm& algorithm, const CapturedKernel& kernel, TwinOptions options) {
  const KernelSource source = source_of(algorithm, kernel);
  const memory_order::Module& module = module_with(algorithm, source);
  std::map<std::string, memory_order::Range> constants;
  for (const memory_order::Declaration* declaration : needed_by(module, {kernel.name})) {
    const bool is_global = declaration->kind == memory_order::Declaration::Kind::global_variable;
    if (!is_global && declaration->kind != memory_order::Declaration::Kind::constant_variable) continue;
    // One that the host cannot name, such as a string, keeps its initial value.
    const std::string name(declaration->name);
    const std::optional<memory_order::Range> place = driver_->find_variable(driver_->module_of(kernel.handle), name);
    if (place && is_global) options.variables[name] = place->address;
    if (place && !is_global) constants[name] = *place;
  }
  const memory_order::Twin twin = make_twin(module, {kernel.name}, options);
  if (!options.logs && !options.stall && (has_multicast() || std::ranges::none_of(twin.sites, is_multimem)))
    return {kernel.handle};

  const ModuleHandle loaded = load_with_settings(twin.ptx, options.max_registers);
  LoadedTwin result{driver_->find_kernel(loaded, kernel.name, kernel.handle)};
  for (const auto& [name, original] : constants) {
    if (const auto copy = driver_->find_variable(loaded, name)) result.constants.emplace_back(original, *copy);
  }
  return result;
}

ModuleHandle RankTwins::load_with_settings(const std::string& ptx, std::uint32_t max_registers) {
  const ModuleHandle loaded = driver_->load(ptx, max_registers);
  const memory_order::TwinSettings settings{.event_count = log_ ? std::bit_cast<std::uint64_t>(log_->count()) : 0,
                                            .events = log_ ? std::bit_cast<std::uint64_t>(log_->events()) : 0,
                                            .capacity = log_ ? log_->capacity() : 0,
                                            .rank = static_cast<std::uint64_t>(rank_.team.rank),
                                            .multicast_table = std::bit_cast<std::uint64_t>(table_memory_.get()),
                                            .peer_count = static_cast<std::uint64_t>(rank_.team.peer_count)};
  const memory_order::Range place = driver_->find_variable(loaded, memory_order::settings_variable).value();
  rank_.device->transfer(pointer_to(place), &settings, sizeof settings);
  return loaded;
}

/// As TwinSettings describes it.
std::vector<std::uint64_t> RankTwins::multicast_table() const {
  std::vector<std::uint64_t> words;
  for (const MulticastRange& range : rank_.multicast_ranges.all()) {
    words.insert(words.end(), {range.address, range.bytes});
    for (void* peer : range.peers) words.push_back(std::bit_cast<std::uint64_t>(peer));
  }
  words.push_back(0);
  return words;
}

}  // namespace collrun::runner

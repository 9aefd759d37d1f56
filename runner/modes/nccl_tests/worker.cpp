// The worker of a *_perf program.
#include <algorithm>

#include "host/plugin_search.hpp"
#include "modes/nccl_tests/perf.hpp"
#include "modes/nccl_tests/plan.hpp"
#include "session/records.hpp"

namespace collrun::runner {
namespace {

void require_gpus(const PerfOptions& options) {
  if (std::string why_not; !options.on_cpu && !make_cuda_backend(why_not)) {
    fail(Exit::cuda, "no GPU can be used: {}. To run on the CPU instead, add --device cpu.", why_not);
  }
}

/// Why the plugin that nccl-tests' own flags stand for is not in this build. Nothing if it is.
std::optional<Failure> why_no_stock_plugin(const PerfOptions& options, const std::string& plugin) {
  try {
    locate_plugin(plugin);
    return std::nullopt;
  } catch (const Failure& missing) {
    try {
      require_gpus(options);
    } catch (const Failure& no_gpu) {
      return no_gpu;
    }
    return Failure(Exit::nothing_ran,
                   fmt::format("{} It takes a build with {}.", missing.what(), options.on_cpu ? "MPI" : "NCCL"));
  }
}

/// NCCL_TESTS_DEVICE, or else the processes of a host take its GPUs in turn.
int first_gpu_of(const PerfOptions& options, Processes& all, int gpu_count) {
  const std::vector<int> hosts = all.exchange(all.memory_domain());
  const int ranks = options.threads * options.gpus;
  const auto before = static_cast<int>(std::count(hosts.begin(), hosts.begin() + all.index(), all.memory_domain()));
  const int first = options.first_gpu.value_or(before * ranks);
  if (!options.on_cpu && first + ranks > gpu_count && !options.share_gpu) {
    fail(Exit::nothing_ran,
         "too few GPUs: this process needs {} to {}, and sees {}. Use fewer ranks, or add --share-gpu.", first,
         first + ranks - 1, counted(static_cast<std::uint64_t>(gpu_count), "GPU"));
  }
  return first;
}

/// -x, -H and -U, by NCCL's own variables. As with the settings of a communicator, the user's variables come first.
void configure_nccl(const PerfOptions& options, Log& log) {
  const auto has_effect = [&](const std::string& flag, int needed) {
    const int loaded = options.on_cpu ? 0 : nccl_library_version();
    if (loaded >= needed) return true;
    log.warn(fmt::format("{} has no effect: {}.", flag,
                         loaded == 0 ? "NCCL is not in use" : nccl_is_too_old("it takes", needed)));
    return false;
  };
  if (const std::optional<int> policy = options.cta_policy) {
    if (has_effect(fmt::format("-x {}", *policy), nccl_version(*policy == 2 ? 28 : 27))) {
      setenv("NCCL_CTA_POLICY", std::to_string(*policy).c_str(), 0);
    }
  }
  if (options.rma_contexts > 1) setenv("NCCL_NUM_RMA_CTX", std::to_string(options.rma_contexts).c_str(), 0);
  if (options.reports_tuning != 0 && has_effect("-U 1", nccl_version(28))) profile_nccl();
}

/// A kernel there would wait behind the one that waits for it.
void refuse_shared_null_stream(const PerfOptions& options, int gpu_count) {
  if (options.null_stream == 0 || options.on_cpu || options.threads * options.gpus <= gpu_count) return;
  fail(Exit::usage, "-y 1 would put ranks that share a GPU on one stream. Use --processes in place of -t and -g.");
}

/// On process 0, every rank of every group.
std::vector<PerfRank> describe_ranks(const World& world, Processes& all, int group) {
  std::vector<PerfRank> mine;
  for (int thread = 0; thread < world.team().process_size; ++thread) {
    const int rank = world.team().rank + thread;
    const ProcessFacts& process = world.topology().process_of(rank);
    const DeviceFacts& device = world.topology().devices[static_cast<std::size_t>(rank)];
    const std::string host = process.host.data();
    mine.push_back({all.index() * world.team().process_size + thread, group, process.id, host.substr(0, host.find('.')),
                    device.index, device.pci_id[0] != '\0' ? device.pci_id.data() : "0000:00:00", device.model.data()});
  }
  return gather_values(all, mine);
}

}  // namespace

void perf_in_worker(const PerfOptions& options, const Selection& selection, Worker& worker,
                    const Send<PerfRecord>& send) {
  if (!options.names_kernel()) {
    if (const auto missing = why_no_stock_plugin(options, selection.algorithms.plugins.front()))
      fail_before_job(*missing, worker);
  }
  Job job(selection, worker);
  worker.watchdog.startup_step("looking for GPUs");
  require_gpus(options);
  configure_nccl(options, worker.log);
  const int group = options.split ? options.split->group_of(job.all_processes().index()) : 0;
  if (options.split) job.split(group);

  ChosenAlgorithms chosen = choose_algorithms(job);
  chosen.world.first_gpu = first_gpu_of(options, job.all_processes(), chosen.backend->count);
  chosen.world.nccl_starters = options.parallel_init != 0 ? options.threads : 1;
  refuse_shared_null_stream(options, chosen.backend->count);
  chosen.world.stream = options.null_stream != 0 ? Stream::null : Stream::own;
  require_variants(chosen, selection.algorithms, Exit::nothing_ran);
  Session session(job, std::move(chosen));
  const int ranks_per_gpu = session.world.ranks_per_gpu();
  if (ranks_per_gpu > 1 && !options.share_gpu) {
    fail(Exit::nothing_ran, "too few GPUs: {} ranks are on one. Give each its own, or add --share-gpu.", ranks_per_gpu);
  }
  KernelChoice kernels(options, session);
  const PerfPlan plan(options, session, kernels);
  send(PerfBegan{nccl_header_version(), nccl_library_version(), kernels.name(), ranks_per_gpu,
                 session.world.topology().processes_take_turns(), library_variables(), plan.max_bytes,
                 describe_ranks(session.world, job.all_processes(), group), plan.unfit_ranks});
  run_perf_sweep(options, plan, session, send);
}

}  // namespace collrun::runner

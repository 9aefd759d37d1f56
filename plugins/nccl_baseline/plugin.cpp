// NCCL's own collectives, on the host's communicator. On a timeout, NCCL's waits end with the process.
#include <collrun/extensions/nccl.h>
#include <collrun/plugin.hpp>

#include <nccl.h>

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "collrun/support/abort_word.hpp"
#include "collrun/support/loading.hpp"
#include "nccl_baseline/collectives.hpp"
#include "nccl_baseline/one_sided.hpp"
#include "nccl_baseline/refusals.hpp"
#include "support/nccl_calls.hpp"
#include "support/separate_norm.hpp"

namespace collrun::nccl_baseline {
namespace {

struct Deregister {
  const collrun_team* team;
  ncclComm_t communicator;

  void operator()(void* handle) const {
    if (!support::is_aborted(*team)) ncclCommDeregister(communicator, handle);
  }
};
using Registration = std::unique_ptr<void, Deregister>;

class Baseline {
 public:
  explicit Baseline(const Setup& setup)
      : collective_(&collective_of(setup.description)),
        rank_{support::nccl_communicator(setup.host), setup.team.rank, setup.team.size} {}

  void launch(const collrun_call& call) {
    one_sided_ ? one_sided_->enqueue(call, rank_) : collective_->enqueue(call, rank_);
  }
  void group_begin() {
    if (can_fuse()) support::check_nccl(ncclGroupStart(), "ncclGroupStart");
  }
  void group_end() {
    if (can_fuse()) support::check_nccl(ncclGroupEnd(), "ncclGroupEnd");
  }

 protected:
  static Support supports_call(const Query& query, bool in_windows) {
    const Collective& collective = collective_of(query.description);
    if (!collective.reduces) return Support::yes();
    return supports_reduction(collective.name, query.team, query.shape, in_windows, support::loaded_nccl_version());
  }

  static const Collective& collective_of(const Description& description) {
    return collectives.at(static_cast<std::size_t>(description.variant));
  }

  void use_one_sided_calls(const Setup& setup, int contexts) {
    one_sided_.emplace(setup, collective_->blocks, contexts);
  }

 private:
  /// A group runs its calls in any order, so it cannot hold steps that build on each other.
  [[nodiscard]] bool can_fuse() const { return !one_sided_ && collective_->enqueue != hypercube; }

  const Collective* collective_;
  Rank rank_;
  std::optional<OneSided> one_sided_;
};

class Default : public Baseline {
 public:
  static Support supports(const Query& query) {
    if (query.options.text("register") == "on" && query.shape.memory == COLLRUN_MEMORY_MANAGED) {
      return Support::no("NCCL cannot register managed memory. Use register=off");
    }
    return supports_call(query, false);
  }

  explicit Default(const Setup& setup) : Baseline(setup) {
    if (setup.options.text("register") != "on") return;
    ncclComm_t communicator = support::nccl_communicator(setup.host);
    for (const collrun_allocation* allocation : setup.allocations) {
      if (allocation->memory == COLLRUN_MEMORY_MANAGED || allocation->bytes == 0) continue;
      void* handle = nullptr;
      support::check_nccl(ncclCommRegister(communicator, allocation->local, allocation->bytes, &handle),
                          "ncclCommRegister");
      registrations_.emplace_back(handle, Deregister{&setup.team, communicator});
    }
  }

 private:
  std::vector<Registration> registrations_;
};

/// The same calls: NCCL sees by the addresses that they lie in windows, and takes a symmetric kernel where it has one.
class Symmetric : public Baseline {
 public:
  static Support supports(const Query& query) {
    if (query.shape.memory != COLLRUN_MEMORY_SYMMETRIC) {
      return Support::no(
          "only symmetric memory lies in NCCL's windows. Use --memory symmetric or nccl_baseline.default");
    }
    const std::int64_t contexts = query.options.integer("rma_contexts");
    if (contexts == 0) return supports_call(query, true);
    return supports_one_sided(collective_of(query.description).blocks, contexts, support::loaded_nccl_version());
  }

  explicit Symmetric(const Setup& setup) : Baseline(setup) {
    support::require_nccl_windows(setup);
    const auto contexts = static_cast<int>(setup.options.integer("rma_contexts"));
    if (contexts > 0) use_one_sided_calls(setup, contexts);
  }
};

/// `Allreduce` is one of the two above.
template <class Allreduce>
class ThenNorm {
 public:
  static Support supports(const Query& query) {
    if (std::string reason = support::SeparateNorm::why_not(query.shape); !reason.empty()) return Support::no(reason);
    const Support support = Allreduce::supports(query);
    return support.supported ? Support::yes("allreduce, then a norm") : support;
  }

  /// Between NCCL's kernels, a plain launch is 0.5 us quicker than a dependent one.
  explicit ThenNorm(const Setup& setup)
      : allreduce_(setup), norm_(support::Device::cuda, setup.team, support::Overlap::never) {
    support::load_kernels(setup);
  }

  void launch(const collrun_call& call) {
    norm_.launch(call, [this](const collrun_call& sum) { allreduce_.launch(sum); });
  }

 private:
  Allreduce allreduce_;
  support::SeparateNorm norm_;
};

template <class Algorithm>
void add_with_norm(Plugin& plugin, Description description) {
  plugin.add<Algorithm>(description);
  if (std::string_view(description.collective) != COLLRUN_ALLREDUCE) return;
  description.collective = COLLRUN_ALLREDUCE_RMSNORM;
  description.alignment_bytes = 16;
  plugin.add<ThenNorm<Algorithm>>(description);
}

void add_algorithms(Plugin& plugin) {
  for (std::size_t row = 0; row < collectives.size(); ++row) {
    // Alltoallv, alltoall and sendrecv have no result in place, but nccl-tests times them so, and NCCL accepts it.
    const Description shared{
        .collective = collectives[row].name,
        .device = COLLRUN_DEVICE_CUDA,
        .promises = COLLRUN_PROMISES_IN_PLACE | COLLRUN_PROMISES_GRAPH_CAPTURE | collectives[row].promises,
        .traits = COLLRUN_TRAIT_BASELINE,
        .variant = static_cast<std::int64_t>(row)};

    Description plain = shared;
    plain.name = "default";
    plain.summary = "NCCL on ordinary device memory";
    plain.needs = COLLRUN_NEEDS_UNREGISTERED;
    plain.needed_extensions = COLLRUN_EXTENSION_NCCL;
    plain.options = {choice_option("register", "Register the buffers with ncclCommRegister", "off", "off,on")};
    add_with_norm<Default>(plugin, plain);

    Description symmetric = shared;
    symmetric.name = "symmetric";
    symmetric.summary = "NCCL on buffers in symmetric windows";
    symmetric.needed_extensions = COLLRUN_EXTENSION_NCCL "," COLLRUN_EXTENSION_NCCL_WINDOWS;
    symmetric.options = {
        integer_option("rma_contexts", "Above 0, use one-sided calls, on so many contexts", "0", 0, 1024)};
    add_with_norm<Symmetric>(plugin, symmetric);
  }
}

}  // namespace
}  // namespace collrun::nccl_baseline

COLLRUN_PLUGIN(plugin, "nccl_baseline", "1.0.0") { collrun::nccl_baseline::add_algorithms(plugin); }

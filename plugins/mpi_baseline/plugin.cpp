// MPI's own collectives. The blocking ones are used, because the others are slower and would inflate every speed-up.
// A blocking call cannot poll the abort word, so on a timeout it ends with its process.
#include <collrun/extensions/mpi.h>
#include <collrun/plugin.hpp>

#if COLLRUN_HAS_CUDA
#include <cuda_runtime_api.h>
#include <dlfcn.h>
#endif

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>
#include <vector>

#include "mpi_baseline/collectives.hpp"
#include "mpi_baseline/reduction.hpp"
#include "support/mpi_calls.hpp"

namespace collrun::mpi_baseline {
namespace {

struct Cpu {
  static void require(const Setup& /*setup*/) {}
  static void wait_for_input(void* /*stream*/) {}
  static void copy(void* to, const void* from, std::size_t bytes, void* /*stream*/) { std::memcpy(to, from, bytes); }
};

#if COLLRUN_HAS_CUDA
struct Cuda {
  static void require(const Setup& setup) {
    if (setup.options.text("cuda_aware") == "assume") return;
    // Standard MPI has no way to ask. Open MPI and MPICH both export this extension, and others may not.
    const auto query = reinterpret_cast<int (*)()>(dlsym(RTLD_DEFAULT, "MPIX_Query_cuda_support"));
    const std::vector<int> aware = setup.host.all_gather(query != nullptr ? query() : 0);
    if (std::find(aware.begin(), aware.end(), 0) != aware.end()) {
      throw Error(COLLRUN_DECLINED, "this MPI does not say that it is CUDA-aware. If it is, set cuda_aware=assume");
    }
  }

  /// MPI knows nothing of streams.
  static void wait_for_input(void* stream) {
    check(cudaStreamSynchronize(static_cast<cudaStream_t>(stream)), "cudaStreamSynchronize");
  }

  static void copy(void* to, const void* from, std::size_t bytes, void* stream) {
    check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, static_cast<cudaStream_t>(stream)), "cudaMemcpyAsync");
    wait_for_input(stream);
  }

  static void check(cudaError_t result, const char* call) {
    if (result == cudaSuccess) return;
    throw Error(COLLRUN_ERROR_DEVICE, std::string(call) + " failed: " + cudaGetErrorString(result));
  }
};
#endif

const Collective& collective_of(const Description& description) {
  return collectives.at(static_cast<std::size_t>(description.variant));
}

template <class Device>
class Baseline {
 public:
  static Support supports(const Query& query) {
    const Collective& collective = collective_of(query.description);
    const collrun_shape& shape = query.shape;
    const auto ranks = static_cast<std::uint64_t>(query.team.size);
    if (!collective.chunked && (shape.count > max_count / ranks || shape.max_total_count > max_count)) {
      return Support::no("MPI counts this collective's buffer in an int, so it may hold " + std::to_string(max_count) +
                         " elements at most");
    }
    if (collective.reduces) return supports_reduction(shape);
    if (mpi_type_of_width(shape.element_bytes) != MPI_DATATYPE_NULL) return Support::yes();
    return Support::no("MPI has no type of " + std::to_string(shape.element_bytes) + " bytes");
  }

  explicit Baseline(const Setup& setup)
      : collective_(&collective_of(setup.description)),
        rank_{support::mpi_communicator(setup.host), setup.team.rank, setup.team.size, Device::copy} {
    Device::require(setup);
  }

  void launch(const collrun_call& call) {
    Device::wait_for_input(call.stream);
    collective_->run(call, rank_);
  }

 private:
  const Collective* collective_;
  Rank rank_;
};

void add_algorithms(Plugin& plugin) {
  for (std::size_t row = 0; row < collectives.size(); ++row) {
    // MPI only advises that a reduction give equal bits on all ranks and in every run, so neither is promised.
    Description description{.name = "default",
                            .collective = collectives[row].name,
                            .device = COLLRUN_DEVICE_CPU,
                            .summary = "MPI's own collective",
                            .needs = COLLRUN_NEEDS_OWN_PROCESS | COLLRUN_NEEDS_UNREGISTERED,
                            .needed_extensions = COLLRUN_EXTENSION_MPI,
                            .promises = collectives[row].in_place ? COLLRUN_PROMISES_IN_PLACE : 0U,
                            .traits = COLLRUN_TRAIT_BASELINE,
                            .variant = static_cast<std::int64_t>(row)};
    plugin.add<Baseline<Cpu>>(description);

#if COLLRUN_HAS_CUDA
    description.device = COLLRUN_DEVICE_CUDA;
    description.summary = "MPI's own collective on device memory, where MPI is CUDA-aware";
    description.traits |= COLLRUN_TRAIT_BLOCKS_IN_LAUNCH;
    description.options = {
        choice_option("cuda_aware", "Ask MPI whether it takes device memory, or assume so", "ask", "ask,assume")};
    plugin.add<Baseline<Cuda>>(description);
#endif
  }
}

}  // namespace
}  // namespace collrun::mpi_baseline

COLLRUN_PLUGIN(plugin, "mpi_baseline", "1.0.0") { collrun::mpi_baseline::add_algorithms(plugin); }

// Allreduce on NCCL's device API: the host side. The runner makes the communicator and registers the windows; a plugin
// asks for both as extensions, makes an ncclDevComm, and passes it to its kernels (allreduce.cuh).
#include <collrun/extensions/nccl.h>
#include <collrun/plugin.hpp>

#include <algorithm>
#include <cstdint>
#include <string>

#include "ar_devapi/device_communicator.hpp"
#include "ar_devapi/kernels.hpp"
#include "collrun/kernels/allreduce/two_shot.hpp"
#include "collrun/support/loading.hpp"
#include "support/reduction_algorithm.hpp"

namespace collrun::ar_devapi {
namespace {

constexpr auto cuda = support::Device::cuda;

Method method_of(const Description& description) { return static_cast<Method>(description.variant); }

/// A block that waits keeps its SM, so all blocks of all the ranks on a GPU must fit at once.
int blocks_of(const collrun_team& team, const Options& options) {
  return std::min(static_cast<int>(options.integer("blocks")), support::resident_blocks(cuda, team));
}

class Allreduce {
 public:
  static Support supports(const Query& query) {
    const support::Reduction reduction{query.shape.type, query.shape.op, query.team.size};
    for (const std::string& reason :
         {why_not_this_nccl(), support::why_not_for_team(cuda, query.team), support::why_not_built(reduction)}) {
      if (!reason.empty()) return Support::no(reason);
    }
    if (query.shape.memory != COLLRUN_MEMORY_SYMMETRIC) return Support::no("only symmetric memory lies in windows");
    if (reduction.op == COLLRUN_OP_MULSUM) return Support::no("it exchanges no scalars; ar_lsa has mulsum");
    if (!find_kernel(method_of(query.description), reduction)) {
      return Support::no("multimem instructions have no " + std::string(op_name(reduction.op)) + " of " +
                         std::string(type_name(reduction.type)) + "; the lsa algorithms do");
    }
    return Support::yes(std::to_string(blocks_of(query.team, query.options)) + " blocks");
  }

  explicit Allreduce(const Setup& setup)
      : team_(&setup.team),
        windows_(&setup.host.extension<collrun_nccl_windows>(COLLRUN_EXTENSION_NCCL_WINDOWS)),
        method_(method_of(setup.description)),
        grid_{blocks_of(setup.team, setup.options), support::wide_threads},
        communicator_(setup, grid_.blocks, uses_multimem(method_)) {
    support::load_kernels(setup);
  }

  void launch(const collrun_call& call) {
    const collrun_shape& shape = *call.shape;
    if (shape.count == 0) return;
    const support::Reduction reduction{shape.type, shape.op, team_->size};
    const AllreduceArgs args{
        .communicator = communicator_.for_kernels(),
        .send = place_of(*call.send),
        .receive = place_of(*call.receive),
        .slice = kernels::allreduce_slice(shape.count, shape.element_bytes, team_->rank, team_->size),
        .modifiers = support::modifiers_of(reduction)};
    support::Queue(cuda, *team_, call.stream).launch(find_kernel(method_, reduction), grid_, args);
  }

 private:
  [[nodiscard]] WindowPlace place_of(const collrun_buffer& buffer) const {
    return {static_cast<ncclWindow_t>(windows_->window_of(buffer.allocation)), buffer.offset};
  }

  const collrun_team* team_;
  const collrun_nccl_windows* windows_;
  Method method_;
  support::Grid grid_;
  DeviceCommunicator communicator_;
};

void add(Plugin& plugin, Method method, const char* name, const char* summary) {
  const bool multimem = uses_multimem(method);
  plugin.add<Allreduce>({
      .name = name,
      .collective = COLLRUN_ALLREDUCE,
      .device = COLLRUN_DEVICE_CUDA,
      .summary = summary,
      .needs = COLLRUN_NEEDS_PEER_POINTERS | (multimem ? COLLRUN_NEEDS_MULTICAST : 0U),
      .needed_extensions = COLLRUN_EXTENSION_NCCL "," COLLRUN_EXTENSION_NCCL_WINDOWS,
      .promises =
          (multimem ? support::multicast_promises : support::fold_promises) & ~COLLRUN_PROMISES_APPLICATION_BUFFERS,
      .options = {integer_option("blocks", "blocks of 512 threads per rank; lowered to the rank's share of the SMs",
                                 "16", 1, 128, "4,8,16,32,64")},
      .variant = static_cast<std::int64_t>(method),
  });
}

}  // namespace
}  // namespace collrun::ar_devapi

COLLRUN_PLUGIN(plugin, "ar_devapi", COLLRUN_VERSION) {
  using collrun::ar_devapi::add;
  using collrun::ar_devapi::Method;
  add(plugin, Method::lsa_scalar, "lsa_scalar", "NCCL's device API: peer loads and stores, one element at a time");
  add(plugin, Method::lsa_vector, "lsa_vector", "NCCL's device API: peer loads and stores in 16-byte packs");
  add(plugin, Method::multimem_scalar, "multimem_scalar", "NCCL's device API: multimem, one element at a time");
  add(plugin, Method::multimem_vector, "multimem_vector", "NCCL's device API: multimem in 16-byte packs");
}

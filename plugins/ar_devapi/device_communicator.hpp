// An ncclDevComm and its owner. Whatever differs between NCCL's versions is here.
#pragma once

#include <collrun/plugin.hpp>

#include <nccl.h>
#include <nccl_device.h>

#include <cstdint>
#include <string>

#include "collrun/support/abort_word.hpp"
#include "support/nccl_calls.hpp"

namespace collrun::ar_devapi {

/// The layouts of ncclDevComm and of a window are compiled into the kernels, and change even between patch releases.
/// Empty if the library is the one that this plugin was built for.
inline std::string why_not_this_nccl() {
  const int loaded = support::loaded_nccl_version();
  if (loaded == NCCL_VERSION_CODE) return {};
  return "it was built for the device API of NCCL " + support::nccl_version_text(NCCL_VERSION_CODE) + ", and NCCL " +
         support::nccl_version_text(loaded) + " is loaded. Rebuild it with NCCL_ROOT set to that one";
}

class DeviceCommunicator {
 public:
  /// Collective. It has one barrier for each of `blocks`.
  DeviceCommunicator(const Setup& setup, int blocks, bool multimem)
      : team_(&setup.team), host_communicator_(support::nccl_communicator(setup.host)) {
    if (const std::string reason = why_not_this_nccl(); !reason.empty()) throw Error(COLLRUN_DECLINED, reason);
    support::require_nccl_windows(setup);
    if (const int peers = ncclTeamLsa(host_communicator_).nRanks; peers != setup.team.size) {
      throw Error(COLLRUN_DECLINED, "NCCL's LSA team holds " + std::to_string(peers) + " of the " +
                                        std::to_string(setup.team.size) + " ranks. Use ar_hier across nodes");
    }

#ifdef NCCL_DEV_COMM_REQUIREMENTS_INITIALIZER  // Required from 2.29.2.
    ncclDevCommRequirements requirements = NCCL_DEV_COMM_REQUIREMENTS_INITIALIZER;
#else
    ncclDevCommRequirements requirements{};
#endif
    requirements.lsaBarrierCount = blocks;
    requirements.lsaMultimem = multimem;
    const ncclResult_t result = ncclDevCommCreate(host_communicator_, &requirements, &communicator_);
    // NCCL 2.28.3 hands out windows even without symmetric memory, and only says so here.
    if (result == ncclInvalidUsage) {
      throw Error(COLLRUN_DECLINED,
                  std::string("NCCL has no device API for these ranks: ") + ncclGetLastError(nullptr));
    }
    support::check_nccl(result, "ncclDevCommCreate");
  }

  DeviceCommunicator(const DeviceCommunicator&) = delete;
  DeviceCommunicator& operator=(const DeviceCommunicator&) = delete;

  /// After an abort there is nothing to destroy: the device communicator goes with the host's communicator.
  ~DeviceCommunicator() {
    if (!support::is_aborted(*team_)) ncclDevCommDestroy(host_communicator_, &communicator_);
  }

  /// The copy to pass to a kernel.
  [[nodiscard]] ncclDevComm for_kernels() const { return watching(communicator_, team_->abort_word); }

 private:
  /// NCCL 2.30's barriers poll a flag, which may as well be the host's abort word. Those of 2.28 poll nothing, and a
  /// kernel that waits in one ends only with its process.
  template <class Communicator>
  static Communicator watching(Communicator communicator, [[maybe_unused]] const std::uint32_t* abort_word) {
    if constexpr (requires { communicator.abortFlag; }) communicator.abortFlag = const_cast<std::uint32_t*>(abort_word);
    return communicator;
  }

  const collrun_team* team_;
  ncclComm_t host_communicator_;
  ncclDevComm communicator_{};
};

}  // namespace collrun::ar_devapi

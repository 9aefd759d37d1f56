// An ncclDevComm and its owner. Whatever differs between NCCL's versions is here.
#pragma once

#include <collrun/extensions/emulated_multicast.h>
#include <collrun/plugin.hpp>

#include <nccl.h>
#include <nccl_device.h>

#include <cstdint>
#include <string>
#include <vector>

#include "ar_devapi/versions.hpp"
#include "collrun/support/abort_word.hpp"
#include "support/nccl_calls.hpp"

namespace collrun::ar_devapi {

inline std::string why_not_this_nccl() { return why_not_this_nccl(NCCL_VERSION_CODE, support::loaded_nccl_version()); }

class DeviceCommunicator {
 public:
  /// Collective. It has one barrier for each of `blocks`.
  DeviceCommunicator(const Setup& setup, int blocks, bool multimem)
      : team_(&setup.team), host_communicator_(support::nccl_communicator(setup.host)) {
    if (const std::string reason = why_not_this_nccl(); !reason.empty()) throw Error(COLLRUN_DECLINED, reason);
    support::require_nccl_windows(setup);
    const auto lsa_team = support::later_nccl_function<ncclTeam_t(ncclComm_t)>("ncclTeamLsa");
    if (const int peers = lsa_team(host_communicator_).nRanks; peers != setup.team.size) {
      throw Error(COLLRUN_DECLINED, "NCCL's LSA team holds " + std::to_string(peers) + " of the " +
                                        std::to_string(setup.team.size) + " ranks. Use ar_hier across nodes");
    }

#ifdef NCCL_DEV_COMM_REQUIREMENTS_INITIALIZER  // Required from 2.29.2.
    ncclDevCommRequirements requirements = NCCL_DEV_COMM_REQUIREMENTS_INITIALIZER;
#else
    ncclDevCommRequirements requirements{};
#endif
    requirements.lsaBarrierCount = blocks;
    const auto* emulation = setup.host.find_extension<collrun_emulated_multicast>(COLLRUN_EXTENSION_EMULATED_MULTICAST);
    requirements.lsaMultimem = multimem && emulation == nullptr;
    const auto create = support::later_nccl_function<decltype(ncclDevCommCreate)>("ncclDevCommCreate");
    const ncclResult_t result = create(host_communicator_, &requirements, &communicator_);
    // NCCL 2.28.3 hands out windows even without symmetric memory, and only says so here. So does a library that can no
    // longer serve these headers.
    if (result == ncclInvalidUsage || result == ncclInvalidArgument) {
      throw Error(COLLRUN_DECLINED, "NCCL " + support::nccl_version_text(support::loaded_nccl_version()) +
                                        " refuses the device API of " + support::nccl_version_text(NCCL_VERSION_CODE) +
                                        " for these ranks: " + ncclGetLastError(nullptr));
    }
    support::check_nccl(result, "ncclDevCommCreate");
    if (multimem && emulation != nullptr) emulate_multimem(*emulation);
  }

  DeviceCommunicator(const DeviceCommunicator&) = delete;
  DeviceCommunicator& operator=(const DeviceCommunicator&) = delete;

  /// One that is not destroyed goes with the host's communicator. That is safer after an abort, and before NCCL 2.30.7,
  /// which may drop one of the host's windows with it: NCCL's own collectives would then take slower kernels.
  ~DeviceCommunicator() {
    if (support::is_aborted(*team_) || version_ < NCCL_VERSION(2, 30, 7)) return;
    support::later_nccl_function<decltype(ncclDevCommDestroy)>("ncclDevCommDestroy")(host_communicator_,
                                                                                     &communicator_);
  }

  /// The copy to pass to a kernel.
  [[nodiscard]] ncclDevComm for_kernels() const { return watching(communicator_, team_->abort_word); }

 private:
  /// NCCL gives each rank one stretch of addresses for all its windows, and a window lies at the same offset in the
  /// multicast range. It has no call that tells where the stretches are, so this reads its own window's description.
  void emulate_multimem(const collrun_emulated_multicast& emulation) {
    const auto& window = communicator_.resourceWindow_inlined;
    const std::uint64_t stride = std::uint64_t{window.stride4G} << 32U;
    char* const first = window.lsaFlatBase - (std::uint64_t{window.mcOffset4K} << 12U);
    std::vector<void*> peers(static_cast<std::size_t>(team_->size));
    for (std::size_t peer = 0; peer < peers.size(); ++peer) peers[peer] = first + peer * stride;
    communicator_.lsaMultimem.mcBasePtr = emulation.map(emulation.context, peers.data(), stride);
    if (communicator_.lsaMultimem.mcBasePtr == nullptr) {
      throw Error(COLLRUN_DECLINED, "NCCL's range of windows is too large to emulate multicast for");
    }
  }

  /// NCCL 2.30's barriers poll a flag, which may as well be the host's abort word. Those of 2.28 poll nothing, and a
  /// kernel that waits in one ends only with its process.
  template <class Communicator>
  static Communicator watching(Communicator communicator, [[maybe_unused]] const std::uint32_t* abort_word) {
    if constexpr (requires { communicator.abortFlag; }) communicator.abortFlag = const_cast<std::uint32_t*>(abort_word);
    return communicator;
  }

  const collrun_team* team_;
  ncclComm_t host_communicator_;
  int version_ = support::loaded_nccl_version();
  ncclDevComm communicator_{};
};

}  // namespace collrun::ar_devapi

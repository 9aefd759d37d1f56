// NCCL's communicators for this process's ranks, and its windows as symmetric memory.
#pragma once

#include "ranks/allocation.hpp"

namespace collrun::runner {

class Nccl : public SymmetricMemory {
 public:
  /// The ncclComm_t.
  [[nodiscard]] virtual void* communicator(const Rank& rank) const = 0;

  /// Collective. Finds out whether `allocate` works here, and with multicast. Returns the ranks in a peer group, which
  /// are consecutive, or 0 if there are no windows.
  virtual int open_windows(Rank& rank, bool try_multicast) = 0;
  [[nodiscard]] virtual bool has_multicast() const = 0;

  /// Unregistered memory of the kind that NCCL is able to register.
  virtual Memory allocate_plain(std::uint64_t bytes) = 0;
};

struct NcclStart {
  std::unique_ptr<Nccl> nccl;
  std::string why_not;  ///< If NCCL cannot serve this layout of ranks.
};

/// Collective over the processes. This one's ranks start at `first_rank`, and `starters` threads share them.
NcclStart start_nccl(const Topology& topology, int first_rank, int starters, Processes& processes);

/// As from ncclGetVersion: of the headers that collrun was built with, and of the loaded library. 0 without NCCL.
int nccl_header_version();
int nccl_library_version();

/// "2.28.9".
inline std::string nccl_version_text(int code) {
  return fmt::format("{}.{}.{}", code / 10000, code / 100 % 100, code % 100);
}

}  // namespace collrun::runner

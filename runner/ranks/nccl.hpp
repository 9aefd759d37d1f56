// NCCL's communicators for this process's ranks, and its windows. What they can do depends on the library that is
// loaded, and never on the headers that collrun was built with.
#pragma once

#include "ranks/allocation.hpp"

namespace collrun::runner {

/// As from ncclGetVersion.
constexpr int nccl_version(int minor, int patch = 0) { return 20000 + 100 * minor + patch; }
inline constexpr int oldest_nccl = nccl_version(19);
inline constexpr int nccl_with_windows = nccl_version(27);
inline constexpr int nccl_with_window_pointers = nccl_version(29, 2);

/// The ranks that NCCL lets address each other's windows, which are consecutive. It may span hosts.
struct LsaTeam {
  int size = 0;  ///< 0 if NCCL does not give its pointers.
  bool has_multicast = false;
};

class Nccl {
 public:
  virtual ~Nccl() = default;

  /// The ncclComm_t.
  [[nodiscard]] virtual void* communicator(const Rank& rank) const = 0;
  /// Unregistered memory of the kind that NCCL is able to register.
  virtual Memory allocate_plain(std::uint64_t bytes) = 0;

  // The rest are collective, and all ranks get the same answers.

  /// Registers the memory, and returns the ncclWindow_t. Null where NCCL gives none.
  virtual Memory make_window(Rank& rank, void* memory, std::uint64_t bytes) = 0;
  Memory require_window(Rank& rank, void* memory, std::uint64_t bytes) {
    Memory window = make_window(rank, memory, bytes);
    if (!window) fail(Exit::communication, "NCCL gave no window. NCCL_DEBUG=INFO says why.");
    return window;
  }
  virtual LsaTeam lsa_team(Rank& rank) = 0;
  /// Windows as the symmetric memory of that team. This alone involves no other rank.
  virtual std::unique_ptr<SymmetricMemory> window_memory(LsaTeam team) = 0;
};

struct NcclStart {
  std::unique_ptr<Nccl> nccl;
  std::string why_not;  ///< If NCCL cannot serve this layout of ranks.
};

/// Collective over the processes. This one's ranks start at `first_rank`, and `starters` threads share them.
NcclStart start_nccl(const Topology& topology, int first_rank, int starters, Processes& processes);

/// Of the headers that collrun was built with, and of the loaded library. 0 without NCCL.
int nccl_header_version();
int nccl_library_version();

/// "2.28.9".
inline std::string nccl_version_text(int code) {
  return fmt::format("{}.{}.{}", code / 10000, code / 100 % 100, code % 100);
}

/// "NCCL 2.21.5 is loaded, and THAT 2.27.0 or later", where `that` is like "windows take".
inline std::string nccl_is_too_old(std::string_view that, int needed) {
  return fmt::format("NCCL {} is loaded, and {} {} or later", nccl_version_text(nccl_library_version()), that,
                     nccl_version_text(needed));
}

}  // namespace collrun::runner

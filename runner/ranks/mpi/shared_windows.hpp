// Memory that the processes of one host share, as MPI windows.
#pragma once

#include "peer_group/processes.hpp"
#include "ranks/mpi/calls.hpp"

namespace collrun::runner {

class SharedWindows {
 public:
  /// `host` holds the processes that can share memory, and outlives this object as this object outlives its windows.
  explicit SharedWindows(const Communicator& host);

  /// Collective over `host`. `bytes` is a multiple of `allocation_alignment`.
  std::unique_ptr<SharedSegment> allocate(std::uint64_t bytes);

 private:
  void check_room(std::uint64_t bytes) const;

  const Communicator& host_;
  std::uint64_t room_;  // What /dev/shm had free at first, less the live windows, whose pages may be yet untouched.
};

}  // namespace collrun::runner

// One rank's block from a plugin's own allocator.
#pragma once

#include "host/host_link.hpp"

namespace collrun::runner {

/// The caller keeps the ranks in step. The algorithm, the team and the services outlive it.
class OwnBlock {
 public:
  OwnBlock(const Algorithm& algorithm, const collrun_team& team, std::uint64_t bytes, Services services);
  /// Without it, as after a failure, the plugin keeps the memory.
  void release();

  [[nodiscard]] const collrun_block& block() const { return block_; }
  /// Empty if the allocator gave none.
  [[nodiscard]] std::vector<void*> peers() const { return peers_.front() != nullptr ? peers_ : std::vector<void*>(); }

 private:
  const collrun_allocator* allocator_;
  const collrun_team& team_;
  HostLink link_;
  std::vector<void*> peers_;
  collrun_block block_;
};

}  // namespace collrun::runner

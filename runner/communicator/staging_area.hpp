// Memory into which a call's buffers are copied, for an algorithm that cannot work on the caller's.
#pragma once

#include "communicator/placed_request.hpp"
#include "host/own_block.hpp"

namespace collrun::runner {

class StagingArea final : private ScratchAllocator {
 public:
  /// Collective. It has two halves of that size. `allocator_of` is null, or an algorithm whose allocator makes it.
  StagingArea(Group& group, std::uint64_t half_bytes, const Algorithm* allocator_of);
  /// Collective. Without it, an allocator's memory is never freed.
  void release();

  /// The same memory, as that algorithm is to see it.
  [[nodiscard]] const collrun_allocation& seen_by(const Algorithm& algorithm) const {
    return algorithm.needs(COLLRUN_NEEDS_UNREGISTERED) ? plain_ : block_->shown;
  }
  /// Where each buffer of the call goes. Empty if they do not fit.
  [[nodiscard]] std::vector<std::uint64_t> offsets_for(const CallGeometry& geometry, bool in_place) const;

  /// Queues the copies of the inputs into the area, or of the outputs out of it. Alltoallv's segments lie packed there.
  void copy(const PlacedRequest& placed, const std::vector<std::uint64_t>& offsets, bool outputs) const;

 private:
  const collrun_allocation& allocate_scratch(std::uint64_t bytes) override;

  Group& group_;
  std::uint64_t half_bytes_;
  std::optional<OwnBlock> own_;
  std::unique_ptr<SymmetricBlock> block_;
  collrun_allocation plain_{};
};

}  // namespace collrun::runner

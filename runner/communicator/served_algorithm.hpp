// One rank's instance of an algorithm in an application, on the caller's buffers where it can be, or else on copies.
#pragma once

#include <set>

#include "communicator/staging_area.hpp"
#include "host/abi_call.hpp"
#include "host/instance.hpp"

namespace collrun::runner {

class ServedAlgorithm;

/// How one kind of call is made.
struct Route {
  ServedAlgorithm* algorithm = nullptr;
  std::unique_ptr<AbiShape> shape;
  std::vector<std::uint64_t> staged_offsets;  ///< Empty for a call on the caller's buffers.
  std::string text;                           ///< The algorithm and its path, or why there is none.
};

/// Whether it may need a StagingArea.
bool may_need_copies(const Algorithm& algorithm);

class ServedAlgorithm final : private ScratchAllocator {
 public:
  /// Collective. `staging` may be null only if it needs no copies.
  ServedAlgorithm(const Variant& variant, Group& group, const StagingArea* staging);

  [[nodiscard]] const std::optional<std::string>& declined() const { return instance_->declined(); }
  /// Equal on all ranks. It has no algorithm if this one does not take the call.
  [[nodiscard]] Route route_for(const CallGeometry& geometry, const CallSpec& call);

  // Collective.
  void launch(const PlacedRequest& placed, const Route& route, CallFrame& frame);
  void add_allocation(const collrun_allocation& allocation);
  void remove_allocation(const collrun_allocation& allocation);
  void destroy() { instance_->destroy(); }

 private:
  const collrun_allocation& allocate_scratch(std::uint64_t bytes) override;
  [[nodiscard]] std::string why_outside_limits(const CallGeometry& geometry, const CallSpec& call) const;
  void launch_on_copies(const PlacedRequest& placed, const Route& route, CallFrame& frame);

  const Variant& variant_;
  const Algorithm& algorithm_;
  Group& group_;
  const StagingArea* staging_;
  std::vector<collrun_type> types_;
  std::vector<std::unique_ptr<SymmetricBlock>> scratch_;
  std::optional<Instance> instance_;
  std::set<std::pair<std::uint64_t, bool>> prepared_;  // A geometry's digest, and whether in place.
  std::array<std::vector<std::uint64_t>, 2> packed_displacements_;
};

}  // namespace collrun::runner

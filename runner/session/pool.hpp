// The buffers and the instances of every rank. Every process makes the same calls on it.
#pragma once

#include <random>

#include "ranks/rank_instance.hpp"
#include "session/session.hpp"
#include "verify/rank_buffers.hpp"

namespace collrun::runner {

class Pool {
 public:
  explicit Pool(Session& own_session);
  ~Pool() noexcept(false);

  /// With buffers of these sizes, if they fit.
  Pool(Session& own_session, const BufferSizes& sizes);

  /// Replaces the buffers, while no instance is alive.
  void allocate(const BufferSizes& sizes);
  /// Adds the call to those that the variant's later instances are told of.
  void expect(const CallSpec& call, const Variant& variant);
  void forget_calls(const Variant& variant) { expected_.erase(&variant); }

  /// Makes sure that the variant has its instances. If its `create` declines, returns the reason.
  /// Instances stay alive, so that rivals can take turns, until one that must be alone is needed.
  std::optional<std::string> acquire(const Variant& variant);
  [[nodiscard]] bool holds(const Variant& variant) const { return instances_.contains(&variant); }
  /// Destroys the variant's instances, if it has any.
  void release(const Variant& variant);
  /// Calls `job` on each rank's thread, with that rank's instance of a variant that the pool holds.
  void each_rank(const Variant& variant, const std::function<void(RankBuffers&, RankInstance&)>& job);

  /// These two are for a rank's thread. The second is collective, and makes an instance that the pool does not keep.
  [[nodiscard]] RankBuffers& buffers_of(const Rank& rank) const { return *buffers_[rank.slot()]; }
  [[nodiscard]] std::unique_ptr<RankInstance> create(Rank& rank, const Variant& variant) const;
  /// What `create` tells that rank's instance.
  [[nodiscard]] Workload workload_of(const Rank& rank, const Variant& variant) const;

  /// Equal in all processes, and new in every run, so that no plugin can foresee what is drawn from it.
  [[nodiscard]] std::uint64_t secret_key() const { return secret_key_; }

  Session& session;
  World& world = session.world;

 private:
  struct Expected {
    Workload workload;
    std::vector<BufferKind> kinds;
  };

  void free_buffers(Rank& rank);

  std::uint64_t secret_key_ = std::random_device()();
  std::vector<std::unique_ptr<RankBuffers>>
      buffers_;  // One for each rank of this process, as are a variant's instances.
  std::map<const Variant*, Expected> expected_;
  std::map<const Variant*, std::vector<std::unique_ptr<RankInstance>>> instances_;
  std::vector<const Variant*> alive_;  // In the order of creation, which is the same in every process.
  std::map<const Variant*, std::string> declined_;
};

}  // namespace collrun::runner

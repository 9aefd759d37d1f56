#include "session/pool.hpp"

#include <algorithm>

#include "base/lists.hpp"

namespace collrun::runner {

Pool::Pool(Session& own_session) : session(own_session), buffers_(static_cast<std::size_t>(world.team().process_size)) {
  world.processes().broadcast(&secret_key_, sizeof secret_key_);
}

Pool::Pool(Session& own_session, const BufferSizes& sizes) : Pool(own_session) {
  sizes.check_fits(world);
  world.watchdog().startup_step("allocating the buffers");
  allocate(sizes);
}

Pool::~Pool() noexcept(false) {
  while (!alive_.empty()) release(*alive_.back());
  world.watchdog().step("freeing the buffers");
  world.each_rank([&](Rank& rank) { free_buffers(rank); });
}

void Pool::free_buffers(Rank& rank) {
  rank.barrier();
  buffers_[rank.slot()].reset();
  rank.barrier();
}

void Pool::allocate(const BufferSizes& sizes) {
  world.each_rank([&](Rank& rank) {
    free_buffers(rank);
    buffers_[rank.slot()] =
        std::make_unique<RankBuffers>(world, rank, sizes, session.chosen.backend->make_checker(*rank.device));
  });
}

void Pool::expect(const CallSpec& call, const Variant& variant) {
  Expected& expected = expected_[&variant];
  expected.workload.max_bytes = std::max(expected.workload.max_bytes, buffer_bytes(call));
  add_once(expected.workload.types, call.type);
  add_once(expected.kinds, buffer_kind_of(variant.algorithm(), call.memory));
}

Workload Pool::workload_of(const Rank& rank, const Variant& variant) const {
  auto [workload, kinds] = expected_.at(&variant);
  for (const BufferKind& kind : kinds) {
    workload.allocations.push_back(&buffers_of(rank).send(kind));
    workload.allocations.push_back(&buffers_of(rank).receive(kind));
  }
  return workload;
}

std::unique_ptr<RankInstance> Pool::create(Rank& rank, const Variant& variant) const {
  return std::make_unique<RankInstance>(world, rank, variant, workload_of(rank, variant));
}

std::optional<std::string> Pool::acquire(const Variant& variant) {
  if (declined_.contains(&variant)) return declined_[&variant];
  if (holds(variant)) return std::nullopt;
  const Algorithm& algorithm = variant.algorithm();
  for (const Variant* other : std::vector(alive_)) {
    const bool must_be_alone =
        algorithm.needs(COLLRUN_NEEDS_ONLY_INSTANCE) || other->algorithm().needs(COLLRUN_NEEDS_ONLY_INSTANCE);
    if (must_be_alone && other->algorithm().plugin == algorithm.plugin) release(*other);
  }
  world.watchdog().startup_step("creating " + algorithm.full_name());
  auto& instances = instances_[&variant];
  instances.resize(buffers_.size());
  alive_.push_back(&variant);
  std::optional<std::string> reason;
  world.each_rank([&](Rank& rank) {
    const std::optional<std::string>& mine = (instances[rank.slot()] = create(rank, variant))->declined_everywhere();
    if (rank.thread == 0) reason = mine;
  });
  if (!reason) return std::nullopt;
  release(variant);
  return declined_[&variant] = *reason;
}

void Pool::release(const Variant& variant) {
  if (!holds(variant)) return;
  world.watchdog().step("destroying " + variant.algorithm().full_name());
  world.each_rank([&](const Rank& rank) { RankInstance::destroy(instances_.at(&variant)[rank.slot()]); });
  instances_.erase(&variant);
  std::erase(alive_, &variant);
}

void Pool::each_rank(const Variant& variant, const std::function<void(RankBuffers&, RankInstance&)>& job) {
  world.each_rank([&](const Rank& rank) { job(buffers_of(rank), *instances_.at(&variant)[rank.slot()]); });
}

}  // namespace collrun::runner

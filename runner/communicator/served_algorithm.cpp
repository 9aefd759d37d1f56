#include "communicator/served_algorithm.hpp"

#include <numeric>

#include "base/text.hpp"
#include "host/tuning.hpp"

namespace collrun::runner {
namespace {

/// `prepare` would have to follow every change of an application's buffers.
bool takes_callers_buffers(const Algorithm& algorithm) {
  return algorithm.promises(COLLRUN_PROMISES_APPLICATION_BUFFERS) && algorithm.table.prepare == nullptr &&
         algorithm.table.alignment_bytes <= 16 && !algorithm.needs(COLLRUN_NEEDS_OWN_ALLOCATOR);
}

bool takes_callers_symmetric_buffers(const Algorithm& algorithm) {
  return takes_callers_buffers(algorithm) && !algorithm.needs(COLLRUN_NEEDS_UNREGISTERED);
}

/// `create` is told of the types to come, and may rely on supporting each. So some calls of each type are tried.
bool takes_type(const Variant& variant, const collrun_team& team, const TypeInfo& type) {
  const Algorithm& algorithm = variant.algorithm();
  const Collective& collective = *algorithm.definition;
  CallSpec call{.collective = &collective,
                .ranks = team.size,
                .type = type.code,
                .root = collective.rooted ? 0 : -1,
                .memory = algorithm.memory_for(COLLRUN_MEMORY_SYMMETRIC),
                .hidden = needs_rows(collective) ? collective.declaration->row_lengths.front() : 0};
  const std::uint64_t unit =
      std::max<std::uint64_t>(call.hidden, 1) * std::max<std::uint64_t>(algorithm.table.count_multiple, 1);
  for (const OpInfo& op : op_table) {
    call.op = op.code;
    if (!why_no_such_arithmetic(collective, type, op).empty()) continue;
    for (const std::uint64_t units : {1, 64 * team.size, 7168, 1 << 18}) {
      call.count = units * unit;
      AbiShape shape(call);
      if (collective.has_traffic) shape.max_pair_count = shape.max_total_count = call.count;
      if (ask_plugin(shape, variant, team).is_supported) return true;
    }
  }
  return false;
}

}  // namespace

bool may_need_copies(const Algorithm& algorithm) {
  return !takes_callers_buffers(algorithm) || algorithm.needs(COLLRUN_NEEDS_PEER_POINTERS);
}

ServedAlgorithm::ServedAlgorithm(const Variant& variant, Group& group, const StagingArea* staging)
    : variant_(variant), algorithm_(variant.algorithm()), group_(group), staging_(staging) {
  Workload workload;
  for (const TypeInfo& type : type_table) {
    if (takes_type(variant, group.team(), type)) types_.push_back(type.code);
  }
  workload.types = types_;
  if (staging != nullptr) {
    workload.allocations = {&staging->seen_by(algorithm_)};
    workload.max_bytes = workload.allocations.front()->bytes / 2;
  }
  if (takes_callers_buffers(algorithm_)) workload.max_bytes = std::uint64_t{1} << 48U;
  if (takes_callers_symmetric_buffers(algorithm_)) workload.later_memory |= 1U << COLLRUN_MEMORY_SYMMETRIC;
  if (!may_need_copies(algorithm_)) workload.later_memory |= 1U << COLLRUN_MEMORY_PLAIN;
  if (algorithm_.table.max_bytes > 0) workload.max_bytes = std::min(workload.max_bytes, algorithm_.table.max_bytes);
  group.barrier();
  instance_.emplace(variant, group.team(), group.device().own_stream(), workload, Services{group, *this, group});

  const char mine = declined() ? 1 : 0;
  std::string all(static_cast<std::size_t>(group.team().size), mine);
  group.all_gather(&mine, all.data(), 1);
  if (all.find_first_not_of(mine) != std::string::npos) {
    fail(Exit::error, "{} declined in create on some ranks only. All ranks must answer alike.", algorithm_.full_name());
  }
}

const collrun_allocation& ServedAlgorithm::allocate_scratch(std::uint64_t bytes) {
  return scratch_.emplace_back(group_.allocate(bytes))->shown;
}

std::string ServedAlgorithm::why_outside_limits(const CallGeometry& geometry, const CallSpec& call) const {
  const collrun_algorithm& limits = algorithm_.table;
  if (std::ranges::count(types_, call.type) == 0) return fmt::format("takes no {}", type_name(call.type));
  if (call.graph && (!algorithm_.can_be_captured() || limits.after_capture != nullptr))
    return "cannot be captured in an application's graph";
  // Each rank knows only its own counts.
  if (geometry.has_traffic() && (limits.count_multiple > 1 || limits.prepare != nullptr))
    return "needs to know all ranks' counts beforehand";
  if (limits.count_multiple > 1 && call.count % limits.count_multiple != 0)
    return fmt::format("takes only multiples of {} elements", limits.count_multiple);
  if (limits.max_bytes > 0 && geometry.largest_bytes > limits.max_bytes)
    return "takes at most " + exact_size(limits.max_bytes);
  return {};
}

Route ServedAlgorithm::route_for(const CallGeometry& geometry, const CallSpec& call) {
  const auto refusal = [&](const std::string& reason) {
    return Route{.text = fmt::format("{}: {}", algorithm_.full_name(), reason)};
  };
  if (const std::string reason = why_outside_limits(geometry, call); !reason.empty()) return refusal(reason);
  CallSpec told = call;
  told.in_place = call.in_place && algorithm_.promises(COLLRUN_PROMISES_IN_PLACE);
  const bool lacks_peers = algorithm_.needs(COLLRUN_NEEDS_PEER_POINTERS) && call.memory != COLLRUN_MEMORY_SYMMETRIC;
  const bool is_staged = !takes_callers_buffers(algorithm_) || lacks_peers || told.in_place != call.in_place;
  Route route{this};
  if (is_staged) {
    if (staging_ == nullptr) return refusal("does not work in place");
    route.staged_offsets = staging_->offsets_for(geometry, told.in_place);
    if (route.staged_offsets.empty()) return refusal("works on copies, and these are beyond staging_bytes");
    told.memory = COLLRUN_MEMORY_SYMMETRIC;
  }
  told.memory = algorithm_.memory_for(told.memory);
  route.shape = std::make_unique<AbiShape>(told);
  route.shape->max_pair_count = geometry.max_pair_count;
  route.shape->max_total_count = geometry.max_total_count;
  route.shape->send_offset = route.shape->receive_offset = is_staged ? 0 : 16;
  const Support support = ask_plugin(*route.shape, variant_, group_.team());
  if (!support.is_supported) return refusal(support.text);
  route.text =
      choice_of(variant_).text() + (support.text.empty() ? "" : "; " + support.text) + (is_staged ? "; on copies" : "");
  return route;
}

void ServedAlgorithm::launch(const PlacedRequest& placed, const Route& route, CallFrame& frame) {
  if (!route.staged_offsets.empty()) return launch_on_copies(placed, route, frame);
  const bool is_symmetric = route.shape->memory == COLLRUN_MEMORY_SYMMETRIC;
  for (std::size_t buffer = 0; buffer < placed.geometry.buffers.size(); ++buffer) {
    const auto& [start, bytes, allocation] = placed.buffers[buffer];
    if (is_symmetric && allocation != nullptr) {
      frame.point_into(buffer, *allocation,
                       static_cast<std::uint64_t>(start - static_cast<std::byte*>(allocation->local)));
    } else {
      // The ABI has no null buffer, so an empty one gets some address.
      frame.point_at_plain(buffer, start != nullptr ? start : reinterpret_cast<std::byte*>(&group_.device().words()),
                           bytes);
    }
  }
  instance_->launch(frame.finish(placed, *route.shape, placed.request.stream));
}

void ServedAlgorithm::launch_on_copies(const PlacedRequest& placed, const Route& route, CallFrame& frame) {
  RankDevice& device = group_.device();
  const collrun_request& request = placed.request;
  for (std::size_t buffer = 0; buffer < route.staged_offsets.size(); ++buffer) {
    frame.point_into(buffer, staging_->seen_by(algorithm_), route.staged_offsets[buffer]);
  }
  const bool takes_any_stream = takes_callers_buffers(algorithm_);
  collrun_call& call = frame.finish(placed, *route.shape, takes_any_stream ? request.stream : device.own_stream());
  if (placed.geometry.has_traffic()) {
    const auto pack = [&](const std::uint64_t* counts, std::vector<std::uint64_t>& displacements) {
      displacements.resize(static_cast<std::size_t>(group_.team().size));
      std::exclusive_scan(counts, counts + displacements.size(), displacements.begin(), std::uint64_t{0});
      return displacements.data();
    };
    call.send_displacements = pack(call.send_counts, packed_displacements_[0]);
    call.receive_displacements = pack(call.receive_counts, packed_displacements_[1]);
  }
  if (const std::pair shape(placed.geometry.digest, route.shape->in_place != 0);
      algorithm_.table.prepare != nullptr && !prepared_.contains(shape)) {
    if (route.shape->captured != 0) {
      fail(Exit::error, "{} must prepare for {}. Make that call once before capturing it.", algorithm_.full_name(),
           placed.geometry.text());
    }
    group_.drain();
    group_.barrier();
    instance_->prepare(call);
    group_.barrier();
    prepared_.insert(shape);
  }
  staging_->copy(placed, route.staged_offsets, false);
  if (!takes_any_stream) device.order(request.stream, call.stream);
  instance_->launch(call);
  if (!takes_any_stream) device.order(call.stream, request.stream);
  staging_->copy(placed, route.staged_offsets, true);
}

void ServedAlgorithm::add_allocation(const collrun_allocation& allocation) {
  if (takes_callers_symmetric_buffers(algorithm_)) instance_->add_allocation(allocation);
}

void ServedAlgorithm::remove_allocation(const collrun_allocation& allocation) {
  if (takes_callers_symmetric_buffers(algorithm_)) instance_->remove_allocation(allocation);
}

}  // namespace collrun::runner

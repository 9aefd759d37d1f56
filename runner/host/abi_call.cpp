#include "host/abi_call.hpp"

#include <cstddef>

#include "base/failure.hpp"
#include "base/text.hpp"

namespace collrun::runner {
namespace {

bool counts_are_multiples(const CallSpec& call, std::uint64_t multiple) {
  if (!call.collective->has_traffic) return call.count % multiple == 0;
  return call.gap % multiple == 0 && call.traffic->common_divisor() / call.element_bytes() % multiple == 0;
}

std::string why_outside_promises(const CallSpec& call, const Algorithm& algorithm, const collrun_shape& shape) {
  const collrun_algorithm& limits = algorithm.table;
  if (call.in_place && !algorithm.promises(COLLRUN_PROMISES_IN_PLACE)) return "does not work in place";
  if (shape.captured != 0 && !algorithm.can_be_captured()) return "cannot be captured in a graph. Leave out -G";
  if (algorithm.needs(COLLRUN_NEEDS_PEER_POINTERS) && shape.memory != COLLRUN_MEMORY_SYMMETRIC) {
    return "needs peer pointers, which only --memory symmetric has";
  }
  if (limits.count_multiple > 1 && !counts_are_multiples(call, limits.count_multiple)) {
    return fmt::format("takes only multiples of {} elements", limits.count_multiple);
  }
  if (limits.alignment_bytes > 1 && (shape.send_offset | shape.receive_offset) % limits.alignment_bytes != 0) {
    return fmt::format("takes only buffers aligned to {} bytes", limits.alignment_bytes);
  }
  if (limits.max_bytes > 0 && buffer_bytes(call) > limits.max_bytes) {
    return "takes at most " + exact_size(limits.max_bytes);
  }
  return {};
}

void* shifted(void* pointer, std::uint64_t offset) {
  return pointer == nullptr ? nullptr : static_cast<std::byte*>(pointer) + offset;
}

/// What the algorithm is told of the call.
collrun_shape shape_of(const CallSpec& call, const Algorithm& algorithm) {
  const std::uint64_t element_bytes = call.element_bytes();
  const bool has_traffic = call.collective->has_traffic;
  const collrun_scalar_place scalar_place = call.scalar_on_device ? COLLRUN_SCALAR_DEVICE : COLLRUN_SCALAR_HOST;
  return {.struct_size = sizeof(collrun_shape),
          .type = call.type,
          .op = call.op,
          .element_bytes = element_bytes,
          .count = has_traffic ? 0 : call.count,
          .max_pair_count = has_traffic ? call.traffic->largest_pair() / element_bytes : 0,
          .max_total_count = has_traffic ? call.traffic->largest_total() / element_bytes : 0,
          .send_offset = call.send_offset * element_bytes,
          .receive_offset = (call.in_place ? call.send_offset : call.receive_offset) * element_bytes,
          .root = call.root,
          .in_place = call.in_place ? 1U : 0U,
          .memory = algorithm.memory_for(call.memory),
          .scalar_place = call.op == COLLRUN_OP_MULSUM ? scalar_place : COLLRUN_SCALAR_NONE,
          .captured = call.graph && algorithm.device == COLLRUN_DEVICE_CUDA ? 1U : 0U};
}

}  // namespace

Support ask_support(const CallSpec& call, const Variant& variant, const collrun_team& team) {
  const Algorithm& algorithm = variant.algorithm();
  const collrun_shape shape = shape_of(call, algorithm);
  if (std::string reason = why_outside_promises(call, algorithm, shape); !reason.empty()) return {false, reason};

  collrun_message message{};
  const collrun_status status = algorithm.table.supports(algorithm.original, &team, variant.values(), &shape, &message);
  const std::string text = printable(text_of(message));
  if (status == COLLRUN_OK) return {true, text};
  if (status == COLLRUN_DECLINED) return {false, text.empty() ? "declined without a reason" : text};
  fail(Exit::error, "{} failed in supports, with the status {}: {}", algorithm.full_name(), status, text);
}

BoundCall::Buffer::Buffer(const collrun_allocation& allocation, std::uint64_t offset, int peer_count)
    : peers(allocation.peers, allocation.peers + (allocation.peers != nullptr ? peer_count : 0)) {
  for (void*& peer : peers) peer = shifted(peer, offset);
  view = {sizeof view,
          &allocation,
          offset,
          shifted(allocation.local, offset),
          peers.empty() ? nullptr : peers.data(),
          shifted(allocation.multicast, offset)};
}

BoundCall::Arrays::Arrays(const std::vector<Segment>& segments, bool needed) {
  if (!needed) return;
  for (const Segment& segment : segments) {
    counts.push_back(segment.count);
    displacements.push_back(segment.first);
  }
}

BoundCall::BoundCall(const CallSpec& spec, const Algorithm& algorithm, const collrun_team& team,
                     const CallBuffers& buffers, void* stream)
    : layout_(spec.collective->layout(spec, team.rank)),
      shape_(shape_of(spec, algorithm)),
      send_(buffers.send,
            buffers.start_bytes + shape_.send_offset + (spec.in_place ? layout_.send_shift * shape_.element_bytes : 0),
            team.peer_count),
      receive_(buffers.receive,
               buffers.start_bytes + shape_.receive_offset +
                   (spec.in_place ? layout_.receive_shift * shape_.element_bytes : 0),
               team.peer_count),
      sent_(layout_.inputs, spec.collective->has_traffic),
      received_(layout_.results, spec.collective->has_traffic),
      call_{.struct_size = sizeof call_,
            .shape = &shape_,
            .send = &send_.view,
            .receive = &receive_.view,
            .stream = stream,
            .send_counts = sent_.counts.data(),
            .send_displacements = sent_.displacements.data(),
            .receive_counts = received_.counts.data(),
            .receive_displacements = received_.displacements.data()} {
  if (spec.op == COLLRUN_OP_MULSUM) call_.scalar = spec.scalar_on_device ? buffers.device_scalar : &host_scalar_;
}

}  // namespace collrun::runner

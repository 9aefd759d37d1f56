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
CallSpec as_told(CallSpec call, const Algorithm& algorithm) {
  call.memory = algorithm.memory_for(call.memory);
  call.graph = call.graph && algorithm.device == COLLRUN_DEVICE_CUDA;
  return call;
}

}  // namespace

Support ask_support(const CallSpec& call, const Variant& variant, const collrun_team& team) {
  const Algorithm& algorithm = variant.algorithm();
  const AbiShape shape(as_told(call, algorithm));
  if (std::string reason = why_outside_promises(call, algorithm, shape); !reason.empty()) return {false, reason};

  return ask_plugin(shape, variant, team);
}

Support ask_plugin(const collrun_shape& shape, const Variant& variant, const collrun_team& team) {
  const Algorithm& algorithm = variant.algorithm();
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
      shape_(as_told(spec, algorithm)),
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
  if (spec.collective->declaration != nullptr) bind_operands(CallOperands(spec), team, buffers);
}

void BoundCall::bind_operands(const CallOperands& operands, const collrun_team& team, const CallBuffers& buffers) {
  call_.receive = nullptr;
  for (std::size_t operand = 0; operand < operands.size(); ++operand) {
    const CallOperands::Slot& slot = operands.slot(operand);
    const std::uint64_t element_bytes = find_type(operands.extent(team.rank, operand).type)->bytes;
    const std::uint64_t offset = slot.is_in_receive ? shape_.receive_offset : shape_.send_offset;
    const std::uint64_t start = slot.start + (offset + element_bytes - 1) / element_bytes * element_bytes;
    const Buffer& buffer = operands_.emplace_back(slot.is_in_receive ? buffers.receive : buffers.send,
                                                  buffers.start_bytes + start, team.peer_count);
    operand_views_.push_back(&buffer.view);
    if (operands[operand].is_output && call_.receive == nullptr) call_.receive = &buffer.view;
  }
  call_.send = operand_views_.front();
  call_.operand_count = operand_views_.size();
  call_.operands = operand_views_.data();
}

}  // namespace collrun::runner

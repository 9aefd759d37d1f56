#include "verify/rank_buffers.hpp"

#include <algorithm>

#include "base/text.hpp"

namespace collrun::runner {

void BufferSizes::add(const CallSpec& call, const Algorithm& algorithm, std::uint64_t shift_bytes) {
  const std::uint64_t bytes = shift_bytes + footprint_bytes(call);
  if (call.collective->declaration != nullptr) operands.add(CallOperands(call));
  Pair& pair = by_kind[buffer_kind_of(algorithm, call.memory)];
  pair.send_bytes = std::max(pair.send_bytes, call.send_offset * call.element_bytes() + bytes);
  if (!call.in_place)
    pair.receive_bytes = std::max(pair.receive_bytes, call.receive_offset * call.element_bytes() + bytes);
}

void BufferSizes::check_fits(const World& world) const {
  std::uint64_t needed = operands.input_bytes + operands.log_bytes;
  for (const auto& [kind, pair] : by_kind) needed += pair.send_bytes + pair.receive_bytes + 4 * margin_bytes;
  const std::uint64_t available = world.topology().free_bytes_per_rank();
  if (needed > available) {
    fail(Exit::usage,
         "the buffers are beyond the device's memory: each of {} needs {}, and has {} free. "
         "Use smaller sizes or fewer ranks.",
         counted(static_cast<std::uint64_t>(world.size()), "rank"), rounded_size(static_cast<double>(needed)),
         rounded_size(static_cast<double>(available)));
  }
}

RankBuffers::RankBuffers(World& world, Rank& rank, const BufferSizes& sizes, std::unique_ptr<BufferChecker> checker)
    : rank_(rank), checker_(std::move(checker)), has_switch_(world.has_switch()) {
  for (const auto& [kind, pair] : sizes.by_kind) {
    pairs_[kind].send = world.allocate(rank, pair.send_bytes + 2 * margin_bytes, kind);
    pairs_[kind].receive = world.allocate(rank, pair.receive_bytes + 2 * margin_bytes, kind);
  }
  if (sizes.operands.log_bytes > 0) {
    operand_store_ = std::make_unique<OperandStore>(rank, *checker_, world.watchdog(), sizes.operands);
  }
  scalar_ = rank.device->allocate(sizeof(std::uint64_t), COLLRUN_MEMORY_PLAIN);
  // A stream's first work after these allocations may wait for the whole GPU. It must not be a call, where a peer's
  // kernel would be waiting for this rank.
  rank.device->zero(scalar_.get(), sizeof(std::uint64_t));
  rank.barrier();
}

Tally RankBuffers::take_tally() {
  Tally tally = checker_->take_tally();
  const Verdict verdict = operand_store_ ? operand_store_->take_verdict() : Verdict();
  worst_error_ = verdict.worst_error;
  if (verdict.objection.empty() || (tally.wrong != 0 && tally.call_number < verdict.call_number)) return tally;
  if (tally.wrong == 0 || tally.call_number != verdict.call_number)
    tally = {.wrong = 1, .call_number = verdict.call_number};
  write_message(tally.verdict, verdict.objection);
  tally.is_unjudged = verdict.is_unjudged;
  return tally;
}

CallBuffers RankBuffers::for_call(const CallSpec& call, const Algorithm& algorithm, std::uint64_t shift_bytes) const {
  const BufferKind kind = buffer_kind_of(algorithm, call.memory);
  return {send(kind), call.in_place ? send(kind) : receive(kind), margin_bytes + shift_bytes, scalar_.get()};
}

}  // namespace collrun::runner

#include "verify/declared_call.hpp"

#include <bit>

#include "verify/expectation.hpp"

namespace collrun::runner {

DeclaredCall::DeclaredCall(RankBuffers& buffers, const CallSpec& spec, const Algorithm& algorithm,
                           const collrun_call& call, std::uint64_t seed)
    : buffers_(buffers),
      spec_(spec),
      call_(call),
      promises_(algorithm.table.promises),
      may_truncate_(may_use_switch(algorithm, buffers.has_switch())),
      seed_(seed) {}

std::span<std::byte> DeclaredCall::bytes(std::size_t operand) const {
  return {static_cast<std::byte*>(call_.operands[operand]->local),
          bytes_of(operands_.extent(buffers_.rank().team.rank, operand))};
}

void DeclaredCall::restart(std::uint32_t kind) {
  kind_ = kind;
  turn_ = UINT64_MAX;
  std::ranges::fill(sets_, std::weak_ptr<DataSet>());
}

std::shared_ptr<DataSet> DeclaredCall::data_set(std::uint64_t turn) {
  const std::size_t place = turn % sets_.size();
  if (std::shared_ptr<DataSet> alive = sets_[place].lock()) return alive;
  std::uint64_t key = mix(seed_, place);
  // Calls that follow one another must not find their results left over.
  for (const std::uint64_t trait : {spec_.count, spec_.send_offset, spec_.receive_offset, std::uint64_t{spec_.memory},
                                    std::uint64_t{spec_.in_place ? 1U : 0U}}) {
    if (kind_ != COLLRUN_DATA_REPEATING) key = mix(key, trait);
  }
  std::shared_ptr<DataSet> made = DataSet::of(spec_, kind_, key);
  sets_[place] = made;
  return made;
}

void DeclaredCall::preload() {
  // The store may start afresh in the first round.
  for (std::uint64_t turn = 0; turn < 2 * sets_.size(); ++turn) buffers_.operand_store().uploaded(data_set(turn));
}

Span DeclaredCall::span_of(std::size_t operand, Content content, Role role) const {
  return {.data = bytes(operand).data(),
          .count = bytes(operand).size(),
          .first = std::uint64_t{operand} << operand_shift,
          .content = content,
          .role = role};
}

std::vector<Span> DeclaredCall::inputs() {
  const std::vector<const std::byte*>& originals = buffers_.operand_store().uploaded(data_set(turn_));
  std::vector<Span> spans;
  for (std::size_t operand = 0; operand < operands_.size(); ++operand) {
    if (operands_[operand].is_output || bytes(operand).empty()) continue;
    spans.emplace_back(span_of(operand, Content::copy, Role::send)).bits =
        std::bit_cast<std::uint64_t>(originals[operand]);
  }
  return spans;
}

std::vector<Span> DeclaredCall::poison() const {
  std::vector<Span> spans;
  for (std::size_t operand = 0; operand < operands_.size(); ++operand) {
    if (!operands_[operand].is_output || operands_.slot(operand).is_shared || bytes(operand).empty()) continue;
    spans.emplace_back(span_of(operand, Content::constant, Role::result)).bits =
        static_cast<std::uint64_t>(poison_byte);
  }
  return spans;
}

std::vector<Span> DeclaredCall::guards() const {
  std::vector<Span> spans;
  for (std::size_t operand = 0; operand < operands_.size(); ++operand) {
    if (!operands_[operand].is_output && operands_.slot(operand).is_shared) continue;
    for (const Role role : {Role::before_receive, Role::after_receive}) {
      Span& guard = spans.emplace_back(span_of(operand, Content::noise, role));
      guard.data = role == Role::before_receive ? guard.data - guard_bytes : guard.data + guard.count;
      guard.count = guard_bytes;
      // Unlike an input's, so that a copy which runs past both ends shows.
      guard.source = static_cast<std::uint32_t>(2 * buffers_.rank().team.rank + (operands_[operand].is_output ? 1 : 0));
    }
  }
  return spans;
}

void DeclaredCall::record_outputs(std::uint64_t call_number) {
  std::vector<std::span<std::byte>> outputs(operands_.size());
  for (std::size_t operand = 0; operand < operands_.size(); ++operand) {
    if (operands_[operand].is_output) outputs[operand] = bytes(operand);
  }
  buffers_.operand_store().record({.data = data_set(turn_),
                                   .rank = buffers_.rank().team.rank,
                                   .promises = promises_,
                                   .may_truncate = may_truncate_,
                                   .tests_verifier = kind_ == COLLRUN_DATA_ORDINARY && turn_ == 0,
                                   .call_number = call_number},
                                  outputs);
}

Outputs DeclaredCall::read_outputs() const {
  buffers_.rank().drain();
  Outputs outputs(operands_.size());
  for (std::size_t operand = 0; operand < operands_.size(); ++operand) {
    if (!operands_[operand].is_output || bytes(operand).empty()) continue;
    outputs[operand].resize(bytes(operand).size());
    buffers_.rank().device->transfer(outputs[operand].data(), bytes(operand).data(), bytes(operand).size());
  }
  return outputs;
}

}  // namespace collrun::runner

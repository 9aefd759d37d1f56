#include "verify/checked_call.hpp"

#include <algorithm>

#include "base/lists.hpp"
#include "verify/call_pattern.hpp"

namespace collrun::runner {
namespace {

std::vector<Span> poison_for(std::vector<Span> results) {
  for (Span& span : results) span.inverted = true;
  return results;
}

/// The parts of `spans` that lie outside the bytes from `begin` to `end`.
std::vector<Span> outside(const std::vector<Span>& spans, const std::byte* begin, const std::byte* end,
                          std::uint64_t value_bytes) {
  std::vector<Span> parts;
  for (const Span& span : spans) {
    const auto values_before = [&](const std::byte* edge) {
      return edge <= span.data ? 0 : std::min(static_cast<std::uint64_t>(edge - span.data) / value_bytes, span.count);
    };
    if (values_before(begin) > 0) parts.emplace_back(span).count = values_before(begin);
    if (const std::uint64_t skipped = values_before(end); skipped < span.count) {
      Span& tail = parts.emplace_back(span);
      tail.data += skipped * value_bytes;
      tail.count -= skipped;
      tail.index += skipped;
      tail.first += skipped;
    }
  }
  return parts;
}

}  // namespace

CheckedCall::CheckedCall(RankBuffers& buffers, const CallSpec& spec, const Algorithm& algorithm, std::uint64_t seed,
                         std::uint64_t shift_bytes)
    : buffers_(buffers),
      spec_(spec),
      bound_(spec, algorithm, buffers.rank().team, buffers.for_call(spec, algorithm, shift_bytes),
             buffers.rank().device->stream()),
      seed_(seed),
      error_bound_(algorithm.table.error_bound),
      value_bytes_(find_type(spec.type)->bytes),
      inputs_(spans_of(bound_.layout().inputs, Role::send)),
      results_(spans_of(bound_.layout().results, Role::result)) {
  if (spec.collective->declaration != nullptr) {
    declared_ = std::make_unique<DeclaredCall>(buffers, spec_, algorithm, call(), seed);
    return;
  }
  if (spec.in_place) {
    lay_out_in_place(inputs_, results_);
  } else {
    lay_out_apart(inputs_, results_);
  }
  append(before_, inputs_);
  append(after_, results_);
  if (spec.op == COLLRUN_OP_MULSUM && spec.scalar_on_device) {
    before_.push_back({.data = static_cast<std::byte*>(const_cast<void*>(call().scalar)),
                       .count = 1,
                       .source = static_cast<std::uint32_t>(buffers.rank().team.rank),
                       .content = Content::scalar});
  }
}

std::span<std::byte> CheckedCall::send_buffer() const {
  if (declared_) return declared_->bytes(0);
  return {static_cast<std::byte*>(call().send->local), bound_.layout().send_count * spec_.element_bytes()};
}

std::span<std::byte> CheckedCall::receive_buffer() const {
  for (std::size_t operand = 0; operand < call().operand_count; ++operand) {
    if (call().operands[operand] == call().receive) return declared_->bytes(operand);
  }
  return {static_cast<std::byte*>(call().receive->local), bound_.layout().receive_count * spec_.element_bytes()};
}

std::vector<NamedBuffer> CheckedCall::named_buffers() const {
  if (!declared_) {
    const std::span send = send_buffer();
    const std::span receive = receive_buffer();
    if (spec_.in_place) return {{"buffer", send.size() > receive.size() ? send : receive}};
    return {{"send buffer", send}, {"receive buffer", receive}};
  }
  std::vector<NamedBuffer> named;
  const CallOperands& operands = declared_->operands();
  for (std::size_t operand = 0; operand < operands.size(); ++operand) {
    if (operands[operand].is_output || !operands.slot(operand).is_shared) {
      named.push_back({operands[operand].name, declared_->bytes(operand)});
    }
  }
  return named;
}

void CheckedCall::locate_operands() {
  if (!declared_) return;
  inputs_ = declared_->inputs();
  after_ = before_ = declared_->guards();
  append(before_, declared_->poison());
  append(before_, inputs_);
  std::ranges::copy_if(inputs_, std::back_inserter(after_),
                       [&](const Span& input) { return declared_->is_kept(input); });
}

void CheckedCall::choose_pattern(std::uint64_t call_number) {
  call_number_ = call_number;
  if (declared_) {
    pattern_ = byte_pattern(mix(seed_, call_number));
    declared_->next_data();
    return locate_operands();
  }
  pattern_ = make_pattern(spec_, seed_, call_number, error_bound_);
  const Span scalar{.source = static_cast<std::uint32_t>(buffers_.rank().team.rank), .content = Content::scalar};
  bound_.set_host_scalar(scalar.value(pattern_, 0));
}

std::uint64_t CheckedCall::calls_to_cover() const {
  return pattern_.has_lone_rank ? pattern_.ranks : calls_to_cover_ranks(spec_);
}

void CheckedCall::fill(std::uint64_t call_number) {
  choose_pattern(call_number);
  buffers_.checker().fill(pattern_, before_);
}

std::vector<Span> CheckedCall::withheld() const {
  std::vector<Span> spans = before_;
  for (Span& span : spans) {
    span.inverted = span.inverted || span.content != Content::noise;
    if (span.role == Role::result || span.role == Role::send || span.role == Role::untouched) {
      span.role = Role::unentered;
    }
  }
  return spans;
}

void CheckedCall::withhold(std::uint64_t call_number) {
  choose_pattern(call_number);
  buffers_.checker().fill(pattern_, withheld());
}

void CheckedCall::supply() {
  locate_operands();
  buffers_.checker().compare(pattern_, withheld(), call_number_);
  // Only a GPU's last launch lies behind the call's, and it holds few spans. The guards are as they were.
  std::vector<Span> spans = before_;
  if (declared_) std::erase_if(spans, [](const Span& span) { return span.content == Content::noise; });
  buffers_.checker().fill_behind_next_launch(pattern_, spans);
}

void CheckedCall::check_surroundings() {
  std::vector<Span> spans = after_;
  std::erase_if(spans, [](const Span& span) { return span.content != Content::noise; });
  buffers_.checker().compare(pattern_, spans, call_number_);
}

void CheckedCall::check() {
  locate_operands();
  buffers_.checker().compare(pattern_, after_, call_number_);
  if (declared_) check_results();
}

void CheckedCall::check_all_but_results() {
  locate_operands();
  std::vector<Span> spans = after_;
  std::erase_if(spans, [](const Span& span) { return span.role == Role::result; });
  buffers_.checker().compare(pattern_, spans, call_number_);
}

void CheckedCall::rewrite_inputs() {
  locate_operands();
  buffers_.checker().fill(pattern_, inputs_);
}

void CheckedCall::check_results() {
  declared_ ? declared_->record_outputs(call_number_) : buffers_.checker().compare(pattern_, results_, call_number_);
}

std::vector<Span> CheckedCall::spans_of(const std::vector<Segment>& segments, Role role) const {
  void* const buffer = role == Role::send ? call().send->local : call().receive->local;
  const std::uint64_t values = spec_.element_bytes() / value_bytes_;
  std::vector<Span> spans;
  for (const Segment& segment : segments) {
    if (segment.count == 0) continue;
    spans.push_back({.data = static_cast<std::byte*>(buffer) + segment.first * spec_.element_bytes(),
                     .count = segment.count * values,
                     .index = segment.index * values,
                     .first = segment.first * values,
                     .source = static_cast<std::uint32_t>(segment.source),
                     .content = segment.source == all_ranks ? Content::result : Content::input,
                     .role = role});
  }
  return spans;
}

Span CheckedCall::noise(std::byte* data, std::uint64_t bytes, std::uint64_t first, Role role) const {
  // Unlike every other rank's and role's, so that a reduction or a copy of noise shows too.
  const auto source =
      static_cast<std::uint32_t>(buffers_.rank().team.rank * role_count + static_cast<std::size_t>(role));
  return {.data = data,
          .count = bytes / value_bytes_,
          .index = first,
          .first = first,
          .source = source,
          .content = Content::noise,
          .role = role};
}

void CheckedCall::add_guards(const Extent& extent, Role before, Role after) {
  const std::vector<Span> guards{noise(extent.data - guard_bytes, guard_bytes, 0, before),
                                 noise(extent.data + extent.length * spec_.element_bytes(), guard_bytes, 0, after)};
  append(before_, guards);
  append(after_, guards);
}

std::vector<Span> CheckedCall::gaps_of(Extent extent, Role role) const {
  extent.spans.push_back({.data = extent.data + extent.length * spec_.element_bytes()});
  std::sort(extent.spans.begin(), extent.spans.end(),
            [](const Span& left, const Span& right) { return left.data < right.data; });
  std::vector<Span> gaps;
  std::byte* covered = extent.data;
  for (const Span& span : extent.spans) {
    if (span.data > covered) {
      gaps.push_back(noise(covered, static_cast<std::uint64_t>(span.data - covered),
                           static_cast<std::uint64_t>(covered - extent.data) / value_bytes_, role));
    }
    covered = span.data + span.count * value_bytes_;
  }
  return gaps;
}

void CheckedCall::lay_out_apart(const std::vector<Span>& inputs, const std::vector<Span>& results) {
  const Extent send{static_cast<std::byte*>(call().send->local), bound_.layout().send_count, inputs};
  const Extent receive{static_cast<std::byte*>(call().receive->local), bound_.layout().receive_count, results};
  add_guards(send, Role::before_send, Role::after_send);
  add_guards(receive, Role::before_receive, Role::after_receive);
  for (const std::vector<Span>& gaps : {gaps_of(send, Role::send), gaps_of(receive, Role::untouched)}) {
    append(before_, gaps);
    append(after_, gaps);
  }
  append(before_, poison_for(results));
  append(after_, inputs);
}

void CheckedCall::lay_out_in_place(const std::vector<Span>& inputs, const std::vector<Span>& results) {
  const Layout& layout = bound_.layout();
  auto* send = static_cast<std::byte*>(call().send->local);
  auto* receive = static_cast<std::byte*>(call().receive->local);
  add_guards({std::min(send, receive), std::max(layout.send_count, layout.receive_count), {}}, Role::before_receive,
             Role::after_receive);
  append(before_, outside(poison_for(results), send, send + layout.send_count * spec_.element_bytes(), value_bytes_));
  // A rank without a result, as in a reduce, keeps its input. The rest of a reduce-scatter's input is the plugin's.
  if (layout.results.empty()) {
    for (const Span& input : inputs) after_.emplace_back(input).role = Role::untouched;
  }
}

}  // namespace collrun::runner

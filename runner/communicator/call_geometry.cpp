#include "communicator/call_geometry.hpp"

#include "base/failure.hpp"
#include "base/mix.hpp"
#include "base/text.hpp"
#include "spec/abi_table.hpp"
#include "spec/parameters.hpp"

namespace collrun::runner {
namespace {

std::vector<Stretch> stretches_of(const std::vector<Segment>& segments, std::uint64_t element_bytes) {
  std::vector<Stretch> stretches;
  for (const Segment& segment : segments) {
    const Stretch next{segment.first * element_bytes, segment.count * element_bytes};
    if (!stretches.empty() && stretches.back().offset + stretches.back().bytes == next.offset) {
      stretches.back().bytes += next.bytes;
    } else if (next.bytes > 0) {
      stretches.push_back(next);
    }
  }
  return stretches;
}

Parameters checked_parameters(const std::string& text, const Collective& collective) {
  if (text.empty()) return {};
  const std::vector<std::string> parsed = parse_parameters(text, "parameters");
  if (parsed.size() != 1) fail(Exit::usage, "the parameters '{}' give several values for one.", printable(text));
  for (const auto& typed : typed_parameters(parsed.front())) {
    const auto is_it = [&](const Option& parameter) { return lower_case(parameter.name) == typed.first; };
    if (collective.declaration == nullptr || std::ranges::none_of(collective.declaration->parameters, is_it)) {
      fail(Exit::usage, "{} has no parameter '{}'.", collective.name, printable(typed.first));
    }
  }
  return collective.declaration != nullptr ? parameters_for(*collective.declaration, parsed.front()) : Parameters();
}

void check_arithmetic(const collrun_request& request, const Collective& collective) {
  const TypeInfo* const type = find_type(request.type);
  const OpInfo* const op = find_op(request.op);
  if (type == nullptr || op == nullptr)
    fail(Exit::usage, "the type {} or the op {} is unknown.", request.type, request.op);
  if (const std::string reason = why_no_such_arithmetic(collective, *type, *op); !reason.empty())
    throw Failure(Exit::usage, reason);
}

CallSpec spec_of(const collrun_request& request, const Collective& collective, int ranks) {
  constexpr std::uint64_t max_count = std::uint64_t{1} << 40U;
  check_arithmetic(request, collective);
  if (std::max({request.count, request.max_pair_count, request.max_total_count}) > max_count)
    fail(Exit::usage, "the count is beyond any memory.");
  if (collective.rooted && (request.root < 0 || request.root >= ranks))
    fail(Exit::usage, "the root is {}. Use 0 to {}.", request.root, ranks - 1);
  if (request.row_length != 0 ? request.count % request.row_length != 0 : needs_rows(collective)) {
    fail(Exit::usage, "{} elements are no whole rows of {}.", request.count, request.row_length);
  }
  return {.collective = &collective,
          .ranks = ranks,
          .type = request.type,
          .op = request.op,
          .count = collective.has_traffic ? 0 : request.count,
          .root = collective.rooted ? request.root : -1,
          .hidden = request.row_length,
          .parameters = checked_parameters(whole_text(request.parameters), collective)};
}

}  // namespace

std::string why_no_such_arithmetic(const Collective& collective, const TypeInfo& type, const OpInfo& op) {
  if (collective.reduces == (op.code == COLLRUN_OP_NONE) || op.code == COLLRUN_OP_MULSUM)
    return fmt::format("{} does not take the op {}.", collective.name, op.name);
  const bool is_defined = op.code == COLLRUN_OP_MAXLOC
                              ? type.code == COLLRUN_TYPE_DOUBLE && collective.declaration == nullptr
                              : !op.is_bitwise || !type.is_float();
  return is_defined ? "" : fmt::format("there is no {} of {}.", op.name, type.name);
}

CallGeometry::CallGeometry(const collrun_request& request, const Collective& collective, const collrun_team& team)
    : spec(spec_of(request, collective, team.size)) {
  if (has_traffic()) {
    max_pair_count = request.max_pair_count;
    max_total_count = request.max_total_count;
    largest_bytes = max_total_count * spec.element_bytes();
    buffers = {{"send", largest_bytes}, {"receive", largest_bytes, true}};
  } else {
    collective.declaration != nullptr ? describe_operands(team.rank) : describe_plain_buffers(team.rank);
    largest_bytes = buffer_bytes(spec);
  }
  digest = mix(std::hash<std::string>()(text()), mix(max_pair_count, spec.hidden));
}

void CallGeometry::describe_plain_buffers(int rank) {
  CallSpec in_place = spec;
  in_place.in_place = spec.collective->has_in_place;
  const Layout layout = spec.collective->layout(in_place, rank);
  const std::uint64_t size = spec.element_bytes();
  buffers = {{.name = "send", .bytes = layout.send_count * size, .used = stretches_of(layout.inputs, size)},
             {.name = "receive",
              .bytes = layout.receive_count * size,
              .is_output = true,
              .used = stretches_of(layout.results, size)}};
  if (!in_place.in_place) return;
  buffers[0].partner = 1;
  buffers[0].shift = layout.send_shift * size;
  buffers[1].partner = 0;
  buffers[1].shift = layout.receive_shift * size;
}

void CallGeometry::describe_operands(int rank) {
  CallSpec in_place = spec;
  in_place.in_place = true;
  const CallOperands operands(in_place);
  if (!operands.refusal().empty()) fail(Exit::usage, "{}: {}.", text(), operands.refusal());
  for (std::size_t operand = 0; operand < operands.size(); ++operand) {
    const collrun_extent& extent = operands.extent(rank, operand);
    BufferGeometry& buffer =
        buffers.emplace_back(BufferGeometry{operands[operand].name, bytes_of(extent), operands[operand].is_output});
    buffer.is_same_input_everywhere = !buffer.is_output && (extent.flags & COLLRUN_EXTENT_EQUAL_ON_ALL_RANKS) != 0;
    if (buffer.bytes > 0) buffer.used = {{0, buffer.bytes}};
    for (int other = 0; other < spec.ranks; ++other) {
      buffer.is_empty_on_some_ranks |= operands.extent(other, operand).count == 0 && operands.slot(operand).room > 0;
    }
  }
  for (std::size_t operand = 0; operand < operands.size(); ++operand) {
    const std::optional<std::size_t> input = operands[operand].may_alias;
    if (!input || !operands.slot(operand).is_shared) continue;
    buffers[operand].partner = input;
    buffers[*input].partner = operand;
  }
}

std::string CallGeometry::text() const {
  std::string words = fmt::format("{} of {} {}", spec.collective->name, has_traffic() ? max_total_count : spec.count,
                                  type_name(spec.type));
  if (spec.op != COLLRUN_OP_NONE) words += fmt::format(", {}", op_name(spec.op));
  if (spec.root >= 0) words += fmt::format(", root {}", spec.root);
  return spec.parameters.empty() ? words : words + ", " + printable(parameters_text(spec.parameters));
}

}  // namespace collrun::runner

#include "spec/declaration.hpp"

#include "base/lists.hpp"
#include "base/numbers.hpp"
#include "base/text.hpp"
#include "spec/abi_table.hpp"
#include "spec/operands.hpp"

namespace collrun::runner {
namespace {

// The sizes in ABI 1.1.
constexpr std::size_t first_collective_size = 120;
constexpr std::size_t first_operand_size = 32;

void link_alias(std::vector<Operand>& operands, std::size_t place, const std::string& input, const std::string& owner) {
  const auto found = std::ranges::find(operands, input, &Operand::name);
  if (!operands[place].is_output || found == operands.end() || found->is_output) {
    fail(Exit::error, "in {}, {} may alias '{}'. Only an output may overlap another operand, and only an input.", owner,
         operands[place].name, printable(input));
  }
  const auto target = static_cast<std::size_t>(found - operands.begin());
  if (const auto other = std::ranges::find(operands, std::optional(target), &Operand::may_alias);
      other != operands.end()) {
    fail(Exit::error, "in {}, the outputs {} and {} both may alias {}, and would overlap each other.", owner,
         other->name, operands[place].name, input);
  }
  operands[place].may_alias = target;
}

std::vector<Operand> read_operands(const collrun_collective& table, const std::string& owner) {
  check_array(table.operands, table.operand_count, "the operands of " + owner);
  if (table.operand_count > COLLRUN_MAX_OPERANDS) {
    fail(Exit::error, "{} has {} operands; the limit is {}.", owner, table.operand_count, COLLRUN_MAX_OPERANDS);
  }
  std::vector<Operand> operands;
  std::vector<std::string> aliases;
  for (std::uint64_t place = 0; place < table.operand_count; ++place) {
    const collrun_operand given = copy_struct(table.operands[place], first_operand_size, "an operand of " + owner);
    const std::string name = required_name(given.name, "the name of an operand of " + owner);
    if (std::ranges::count(operands, name, &Operand::name) > 0) {
      fail(Exit::error, "{} has two operands named {}.", owner, name);
    }
    if (given.role != COLLRUN_OPERAND_INPUT && given.role != COLLRUN_OPERAND_OUTPUT) {
      fail(Exit::error, "the operand {} of {} has the role {}, and is neither input nor output.", name, owner,
           given.role);
    }
    operands.push_back({name, given.role == COLLRUN_OPERAND_OUTPUT});
    aliases.push_back(optional_text(given.may_alias));
  }
  if (std::ranges::none_of(operands, &Operand::is_output) || operands.front().is_output) {
    fail(Exit::error, "{} must have an input as its first operand, and an output.", owner);
  }
  for (std::size_t place = 0; place < operands.size(); ++place) {
    if (!aliases[place].empty()) link_alias(operands, place, aliases[place], owner);
  }
  return operands;
}

std::vector<std::uint64_t> read_row_lengths(const char* given, const std::string& owner) {
  std::vector<std::uint64_t> lengths;
  for (const std::string& text : split(optional_text(given), ',')) {
    const std::uint64_t length = whole_number<std::uint64_t>(text).value_or(0);
    if (length == 0 || length > max_hidden) {
      fail(Exit::error, "{} has the row length '{}'. Give numbers from 1 to {}.", owner, printable(text), max_hidden);
    }
    add_once(lengths, length);
  }
  return lengths;
}

/// A declared call's data does not come from segments. This only tells how long its first operand is.
Layout declared_layout(const CallSpec& call, int rank) {
  const collrun_extent first = CallOperands(call).extent(rank, 0);
  return {.send_count = first.type == call.type ? first.count : 0};
}

}  // namespace

Declaration::Declaration(const collrun_collective* given, std::string declaring_plugin)
    : original(given),
      table(copy_struct(given, first_collective_size, "a collective")),
      name(required_name(table.name, "the name of a collective")),
      plugin(std::move(declaring_plugin)) {
  const std::string owner = "the collective " + name;
  operands = read_operands(table, owner);
  parameters = read_options(table.parameters, table.parameter_count, "parameter", owner);
  row_lengths = read_row_lengths(table.row_lengths, owner);
  if (table.describe == nullptr) fail(Exit::error, "{} has a null 'describe' function.", owner);
  if ((table.reference == nullptr) == (table.verify == nullptr)) {
    fail(Exit::error, "{} must have one of 'reference' and 'verify', and has {}.", owner,
         table.verify == nullptr ? "neither" : "both");
  }
  collective = {
      .name = name,
      .reduces = (table.traits & COLLRUN_COLLECTIVE_REDUCES) != 0,
      .has_in_place = std::ranges::any_of(operands, [](const Operand& one) { return one.may_alias.has_value(); }),
      .bus_factor = table.bus_factor != nullptr ? table.bus_factor : whole_message,
      .layout = declared_layout,
      .declaration = this};
}

std::string Declaration::signature() const {
  std::string text;
  for (const Operand& operand : operands) {
    text += fmt::format("{} {} {};", operand.name, operand.is_output, operand.may_alias.value_or(operands.size()));
  }
  for (const Option& parameter : parameters) {
    const bool is_choice = parameter.kind == COLLRUN_OPTION_CHOICE;
    text += fmt::format("{} {} {};", parameter.name, parameter.kind, is_choice ? join(parameter.candidates, ",") : "");
  }
  return text;
}

std::vector<Parameters> Declaration::parameters_to_check() const {
  constexpr std::size_t max_combinations = 16;
  std::vector<Parameters> combined(1);
  std::vector<Parameters> alone;
  for (const Option& parameter : parameters) {
    const std::vector<Parameters> so_far = combined;
    const bool combines =
        parameter.kind == COLLRUN_OPTION_CHOICE && so_far.size() * parameter.candidates.size() <= max_combinations;
    for (const std::string& value : parameter.candidates) {
      if (value == parameter.default_value.text) continue;
      for (const Parameters& others : combines ? so_far : std::vector<Parameters>(1)) {
        (combines ? combined : alone).emplace_back(others)[parameter.name] = value;
      }
    }
  }
  append(combined, alone);
  return combined;
}

}  // namespace collrun::runner

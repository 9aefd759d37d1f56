#include "spec/axes.hpp"

#include <algorithm>
#include <iterator>
#include <span>
#include <stdexcept>

#include "base/failure.hpp"
#include "base/lists.hpp"
#include "base/numbers.hpp"
#include "base/text.hpp"
#include "spec/collective.hpp"
#include "spec/flag_values.hpp"
#include "spec/parameters.hpp"

namespace collrun::runner {
namespace {

using Texts = std::vector<std::string>;

/// For a member whose values have names. `group`, such as "all", stands for the first `group_size` of them.
template <class Field>
AxisValues named_values(Field CallSpec::*field, const Texts& names, Field first, const std::string& group = "",
                        std::size_t group_size = 2) {
  Texts choices = names;
  if (!group.empty()) choices.push_back(group);
  return {[=](const std::string& text, std::string_view flag) {
            Texts chosen;
            for (const std::string& word : parse_list(text)) {
              const std::size_t place = parse_choice(word, flag, choices);
              if (place < names.size()) chosen.push_back(names[place]);
              if (place == names.size()) std::copy_n(names.begin(), group_size, std::back_inserter(chosen));
            }
            return chosen;
          },
          [=](const CallSpec& call) {
            return names[static_cast<std::size_t>(call.*field) - static_cast<std::size_t>(first)];
          },
          [=](CallSpec& call, const std::string& value) {
            call.*field = static_cast<Field>(std::ranges::find(names, value) - names.begin() + static_cast<int>(first));
          },
          choices};
}

template <class Field>
AxisValues integer_values(Field CallSpec::*field, std::int64_t minimum, std::int64_t maximum) {
  return {[=](const std::string& text, std::string_view flag) {
            Texts chosen = parse_list(text);
            for (std::string& word : chosen) word = std::to_string(parse_integer(word, flag, minimum, maximum));
            return chosen;
          },
          [=](const CallSpec& call) { return std::to_string(call.*field); },
          [=](CallSpec& call, const std::string& value) { call.*field = static_cast<Field>(std::stoll(value)); }};
}

Texts reducing_ops() { return names_in(std::span(op_table).subspan(COLLRUN_OP_SUM)); }

// "all" stands for the types and the ops that nccl-tests has, which come first.
constexpr std::size_t types_in_all = COLLRUN_TYPE_F8E5M2 - COLLRUN_TYPE_INT8 + 1;
constexpr std::size_t ops_in_all = COLLRUN_OP_MULSUM - COLLRUN_OP_SUM + 1;

AxisValues op_values() {
  AxisValues values = named_values<collrun_op>(&CallSpec::op, reducing_ops(), COLLRUN_OP_SUM, "all", ops_in_all);
  values.get = [](const CallSpec& call) { return std::string(op_name(call.op)); };
  return values;
}

AxisValues root_values() {
  AxisValues values = integer_values(&CallSpec::root, -1, max_ranks - 1);
  values.parse = [parse = values.parse](const std::string& text, std::string_view /*flag*/) {
    Texts roots = parse_list(text);
    for (std::string& root : roots) root = lower_case(root) == "all" ? "-1" : parse(root, "the root (-r)").front();
    return roots;
  };
  return values;
}

AxisValues offset_values() {
  const auto text_of = [](std::uint64_t send, std::uint64_t receive) {
    return send == receive ? std::to_string(send) : fmt::format("{},{}", send, receive);
  };
  return {[=](const std::string& text, std::string_view flag) {
            const Texts parts = parse_list(text);
            if (parts.size() > 2) fail(Exit::usage, "{} takes one number or two, not '{}'.", flag, printable(text));
            const auto send = static_cast<std::uint64_t>(parse_integer(parts.front(), flag, 0, INT32_MAX));
            return Texts{text_of(send, static_cast<std::uint64_t>(parse_integer(parts.back(), flag, 0, INT32_MAX)))};
          },
          [=](const CallSpec& call) {
            return text_of(call.send_offset, call.in_place ? call.send_offset : call.receive_offset);
          },
          [](CallSpec& call, const std::string& value) {
            call.send_offset = std::stoull(value);
            call.receive_offset = std::stoull(value.substr(value.find(',') + 1));
          }};
}

AxisValues layout_values() {
  AxisValues values = named_values<std::uint64_t>(&CallSpec::gap, {"packed", "scattered"}, 0, "both");
  values.get = [](const CallSpec& call) { return call.gap == 0 ? "packed" : "scattered"; };
  values.set = [](CallSpec& call, const std::string& value) { call.gap = value == "packed" ? 0 : 3; };
  return values;
}

AxisValues spread_values() {
  // Adding 0 turns -0 into 0, so that one spread has one name.
  const auto text_of = [](double spread) {
    return spread == hot_pair_spread ? "hot-pair" : fmt::format("{}", spread + 0.0);
  };
  return {[=](const std::string& text, std::string_view flag) {
            Texts chosen = parse_list(text);
            for (std::string& word : chosen) {
              word = text_of(find_spelling(word, {"hot-pair"}) ? hot_pair_spread : parse_real(word, flag, 0, 1));
            }
            return chosen;
          },
          [=](const CallSpec& call) { return text_of(call.spread); },
          [](CallSpec& call, const std::string& value) {
            call.spread = whole_number<double>(value).value_or(hot_pair_spread);
          }};
}

AxisValues hidden_values() {
  return {[](const std::string& text, std::string_view flag) {
            Texts chosen = parse_list(text);
            for (std::string& word : chosen) word = std::to_string(parse_count(word, flag, max_hidden));
            return chosen;
          },
          [](const CallSpec& call) { return call.hidden != 0 ? std::to_string(call.hidden) : ""; },
          [](CallSpec& call, const std::string& value) { call.hidden = value.empty() ? 0 : std::stoull(value); }};
}

Texts hidden_sizes_to_sweep(const CallSpec& call, const Texts& chosen) {
  if (!chosen.empty()) return chosen;
  return {needs_rows(*call.collective) ? std::to_string(call.collective->declaration->row_lengths.front()) : ""};
}

AxisValues parameter_values() {
  return {parse_parameters, [](const CallSpec& call) { return parameters_text(call.parameters); },
          [](CallSpec& call, const std::string& value) {
            call.parameters = parameters_for(*call.collective->declaration, value);
          }};
}

Texts parameters_to_sweep(const CallSpec& call, const Texts& chosen) {
  Texts texts = chosen.empty() ? Texts{default_parameters} : chosen;
  for (std::string& text : texts) text = parameters_text(parameters_for(*call.collective->declaration, text));
  drop_repeats(texts);
  return texts;
}

bool has_parameters(const CallSpec& call) {
  return call.collective->declaration != nullptr && !call.collective->declaration->parameters.empty();
}

Texts types_to_sweep(const CallSpec& call, const Texts& chosen) {
  if (!chosen.empty()) return chosen;
  return {call.op == COLLRUN_OP_MAXLOC ? "double" : find_op(call.op)->is_bitwise ? "int32" : "float"};
}

Texts roots_to_sweep(const CallSpec& call, const Texts& chosen) {
  if (std::ranges::count(chosen, "-1") == 0) return chosen.empty() ? Texts{"0"} : chosen;
  Texts roots;
  while (std::ssize(roots) < call.ranks) roots.push_back(std::to_string(roots.size()));
  return roots;
}

Texts layouts_to_sweep(const CallSpec& /*call*/, const Texts& chosen) {
  if (chosen.size() == 2) return {"packed", "scattered"};
  return chosen.empty() ? Texts{"packed"} : chosen;
}

bool has_matrix(const CallSpec& call) { return call.traffic && call.traffic->is_from_matrix(); }

}  // namespace

const std::vector<Axis>& all_axes() {
  static const std::vector<Axis> table{
      {.key = "collective",
       .values = {.get = [](const CallSpec& call) { return std::string(call.collective->name); }},
       .in_name = InName::own_place},
      {.key = "type",
       .flag = {"-d,--datatype", "TYPE,...", join(names_in(type_table), " ") + "; all is the first 12. Default: float"},
       .usual = "float",
       .values = named_values(&CallSpec::type, names_in(type_table), type_table.front().code, "all", types_in_all),
       .in_name = InName::own_place,
       .in_trials = InTrials::filtered,
       .shrinks = false,
       .sweep_depth = 3,
       .resolve = types_to_sweep},
      {.key = "op",
       .flag = {"-o,--op", "OP,...", join(reducing_ops(), " ") + "; all is the first 6. Default: sum"},
       .usual = "sum",
       .values = op_values(),
       .applies = [](const CallSpec& call) { return call.collective->reduces; },
       .in_name = InName::own_place,
       .in_trials = InTrials::filtered,
       .shrinks = false,
       .sweep_depth = 2},
      {.key = "placement",
       .flag = {"--placement", "out|in|both", "Out of place or in place. Default: out"},
       .usual = "out",
       .values = named_values(&CallSpec::in_place, {"out", "in"}, false, "both"),
       .in_name = InName::own_place,
       .in_trials = InTrials::filtered,
       .sweep_depth = 5},
      {.key = "launch",
       .usual = "stream",
       .values = named_values(&CallSpec::graph, {"stream", "graph"}, false),
       .sweep_depth = 1},
      {.key = "root",
       .flag = {"-r,--root", "RANK|all,...", "The root of reduce and broadcast; -1 is also all. Default: 0"},
       .values = root_values(),
       .applies = [](const CallSpec& call) { return call.collective->rooted; },
       .in_trials = InTrials::replaced,
       .shrinks = false,
       .sweep_depth = 4,
       .resolve = roots_to_sweep},
      {.key = "memory",
       .flag = {"--memory", "MEMORY,...", join(names_in(memory_table), " ") + ". Default: symmetric"},
       .usual = "symmetric",
       .values = named_values(&CallSpec::memory, names_in(memory_table), memory_table.front().code, "all",
                              memory_table.size()),
       .in_trials = InTrials::filtered},
      {.key = "offset",
       .flag = {"--offset", "N|SEND,RECEIVE", "Shift the buffers off their alignment, by elements", true},
       .usual = "0",
       .values = offset_values(),
       .in_trials = InTrials::replaced},
      {.key = "scalar",
       .flag = {"--scalar", "host|device|both", "Where mulsum's scalar lives. Default: host"},
       .usual = "host",
       .values = named_values(&CallSpec::scalar_on_device, {"host", "device"}, false, "both"),
       .applies = [](const CallSpec& call) { return call.op == COLLRUN_OP_MULSUM; },
       .in_trials = InTrials::replaced},
      {.key = "scalar-values",
       .flag = {"--scalar-values", "1-2|rank|rank+1", "Each rank's scalar. Default: 1 and 2 in turn", true},
       .usual = "1-2",
       .values = named_values(&CallSpec::scalar_rule, {"1-2", "rank", "rank+1"}, ScalarRule::one_or_two),
       .in_name = InName::never,
       .shrinks = false},
      {.key = "layout",
       .flag = {"--layout", "packed|scattered|both", "Scattered leaves gaps, and puts segments out of order", false,
                "Alltoallv"},
       .usual = "packed",
       .values = layout_values(),
       .applies = [](const CallSpec& call) { return call.collective->has_traffic; },
       .in_trials = InTrials::replaced,
       .sweep_depth = 0,
       .resolve = layouts_to_sweep},
      {.key = "spread",
       .flag = {"--spread", "X,...", "From 0, even traffic, to 1, growing with distance; or hot-pair. Default: 1",
                false, "Alltoallv"},
       .usual = "1",
       .values = spread_values(),
       .applies = [](const CallSpec& call) { return call.collective->has_traffic && !has_matrix(call); },
       .shrinks = false},
      {.key = "matrix",
       .values = {.get = [](const CallSpec& call) { return call.traffic->hash(); }},
       .applies = has_matrix},
      {.key = "hidden",
       .flag = {"--hidden", "N,...", "The elements in a token's row. Default: the collective's own, if it has rows"},
       .values = hidden_values(),
       .in_trials = InTrials::filtered,
       .shrinks = false,
       .resolve = hidden_sizes_to_sweep,
       .has_late_column = true},
      {.key = "with",
       .flag = {.names = "--with",
                .placeholder = "KEY=VALUE,...",
                .help = "A collective's parameters from `collrun list`, as residual=sharded. Each value runs",
                .joins_uses = true},
       .usual = default_parameters,
       .values = parameter_values(),
       .applies = has_parameters,
       .in_trials = InTrials::filtered,
       .resolve = parameters_to_sweep,
       .is_spelled_by_resolve = true,
       .has_late_column = true},
  };
  return table;
}

const Axis& axis_of(std::string_view key) {
  const auto found = std::ranges::find(all_axes(), key, &Axis::key);
  if (found == all_axes().end()) throw std::logic_error(fmt::format("there is no axis {}", key));
  return *found;
}

CallKeys keys_of(const CallSpec& call) {
  CallKeys keys;
  for (const Axis& axis : all_axes()) {
    if (axis.in_name == InName::never || (axis.in_name != InName::own_place && !axis.applies(call))) continue;
    std::string value = axis.values.get(call);
    if (axis.in_name != InName::if_unusual || value != axis.usual) keys[axis.key] = std::move(value);
  }
  return keys;
}

std::string value_in(const CallKeys& keys, const Axis& axis) {
  const auto found = keys.find(axis.key);
  return found != keys.end() ? found->second : axis.usual;
}

}  // namespace collrun::runner

#include "memory_order/ptx/control_flow.hpp"

#include <algorithm>
#include <span>
#include <unordered_map>

#include "base/lists.hpp"
#include "base/text.hpp"
#include "memory_order/ptx/opcode.hpp"

namespace collrun::runner::memory_order {
namespace {

using Statements = std::span<const Statement>;

/// The label that a branch leads to. Empty for any other statement.
std::string_view target_of(const Statement& statement) {
  return statement.opcode.starts_with("bra") && statement.operands.size() == 1 ? statement.operands.front() : "";
}

/// Empty for a statement that is no label.
std::string_view label_of(const Statement& statement) {
  return statement.text.ends_with(':') ? trim(statement.text, ": \t\n") : "";
}

std::vector<std::string_view> results_of(const Statement& statement) {
  const bool has_result = !statement.operands.empty() && !statement.operands.front().starts_with('[');
  return identifiers_in(has_result && target_of(statement).empty() ? statement.operands.front() : "");
}

/// From a label before that statement to the first branch after it that leads back there. Empty if there is none.
Statements loop_around(Statements all, std::size_t place) {
  std::unordered_map<std::string_view, std::size_t> earlier_labels;
  for (std::size_t at = 0; at < place; ++at) {
    if (const std::string_view label = label_of(all[at]); !label.empty()) earlier_labels[label] = at;
  }
  for (std::size_t at = place + 1; at < all.size(); ++at) {
    const auto start = earlier_labels.find(target_of(all[at]));
    if (start != earlier_labels.end()) return all.subspan(start->second, at + 1 - start->second);
  }
  return {};
}

}  // namespace

std::set<std::string_view> registers_that_steer(const Declaration& function, const Body& body) {
  const bool is_kernel = function.kind == Declaration::Kind::kernel;
  std::unordered_map<std::string_view, std::vector<std::string_view>> sources_of;
  std::vector<std::string_view> pending;
  if (!is_kernel) pending = identifiers_in(function.head);  // It may return its result in a register.
  for (const Statement& statement : body.statements) {
    append(pending, identifiers_in(statement.guard));
    if (statement.operands.empty()) continue;
    const Opcode opcode(statement.opcode);
    std::vector<std::string_view> sources;
    for (std::size_t place = 1; place < statement.operands.size(); ++place) {
      append(sources, identifiers_in(statement.operands[place]));
    }
    const bool may_be_read_back = opcode.has(private_spaces) || opcode.has(shared_spaces) ||
                                  (!opcode.has("global") && (body.has_local_memory || !is_kernel));
    if (is_among(opcode.name, "brx call")) append(pending, identifiers_in(statement.text));
    if (is_among(opcode.name, "st atom red") && may_be_read_back) append(pending, sources);
    if (statement.operands.front().starts_with('[')) continue;
    for (const std::string_view result : identifiers_in(statement.operands.front()))
      append(sources_of[result], sources);
  }
  std::set<std::string_view> steering;
  while (!pending.empty()) {
    const std::string_view name = pending.back();
    pending.pop_back();
    if (steering.insert(name).second) append(pending, sources_of[name]);
  }
  return steering;
}

bool is_in_wait_loop(const Body& body, const Statement& load) {
  const Statements loop = loop_around(body.statements, static_cast<std::size_t>(&load - body.statements.data()));
  if (loop.empty() || load.operands.size() < 2) return false;
  const std::vector<std::string_view> address = identifiers_in(load.operands[1]);
  std::vector<std::string_view> derived = results_of(load);
  const auto has_any = [](const std::vector<std::string_view>& names, std::string_view text) {
    const std::vector<std::string_view> used = identifiers_in(text);
    return std::ranges::find_first_of(used, names) != used.end();
  };
  bool can_end = false;
  for (const Statement& statement : loop) {
    const std::vector<std::string_view> results = results_of(statement);
    if (std::ranges::find_first_of(results, address) != results.end()) return false;
    if (&statement <= &load) continue;
    if (const std::string_view target = target_of(statement); !target.empty()) {
      const bool stays = std::ranges::count(loop.subspan(1), target, label_of) > 0;
      can_end = can_end || (!stays && has_any(derived, statement.guard));
    } else if (has_any(derived, statement.text)) {
      append(derived, results);
    }
  }
  return can_end;
}

}  // namespace collrun::runner::memory_order

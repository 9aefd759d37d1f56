#include "memory_order/ptx/control_flow.hpp"

#include <unordered_map>

#include "base/lists.hpp"
#include "memory_order/ptx/opcode.hpp"

namespace collrun::runner::memory_order {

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

}  // namespace collrun::runner::memory_order

#include "memory_order/ptx/twin.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "base/lists.hpp"
#include "base/text.hpp"
#include "memory_order/ptx/control_flow.hpp"
#include "memory_order/ptx/multimem.hpp"
#include "memory_order/ptx/probes.hpp"
#include "memory_order/ptx/twin_support.hpp"
#include "memory_order/trace.hpp"

namespace collrun::runner::memory_order {
namespace {

/// After each poll a thread sleeps, so that waiting does not fill the log. Until it stores again, each fourth poll
/// doubles that time, to at most 0.4 ms.
constexpr std::string_view back_off =
    "shr.u32 %collrun_word, %collrun_polls, 2;\nmin.u32 %collrun_word, %collrun_word, 7;\n"
    "shl.b32 %collrun_word, 3000, %collrun_word;\nnanosleep.u32 %collrun_word;\n"
    "add.u32 %collrun_polls, %collrun_polls, 1;\n";

std::string negated(std::string_view predicate) {
  return predicate.starts_with('!') ? std::string(predicate.substr(1)) : fmt::format("!{}", predicate);
}

/// Appends one function of the twin. Each instruction that has probes becomes a scope with registers of its own.
class FunctionRewriter {
 public:
  FunctionRewriter(const Module& module, const Declaration& function, const TwinOptions& options, Twin& twin)
      : module_(module),
        options_(options),
        twin_(twin),
        body_(module.read_body(function)),
        steering_(registers_that_steer(function, body_)) {}

  void write() {
    for (const Statement& statement : body_.statements) {
      if (statement.opcode.empty()) {
        add("{}\n", statement.text);
      } else {
        rewrite(statement);
      }
      if (&statement == &body_.statements.front()) add_own_registers();
    }
  }

 private:
  template <class... Arguments>
  void add(fmt::format_string<Arguments...> text, Arguments&&... arguments) {
    twin_.ptx += fmt::format(text, std::forward<Arguments>(arguments)...);
  }

  void add_own_registers() {
    add(".reg .b32 %collrun_polls;\nmov.b32 %collrun_polls, 0;\n");
    for (const auto& [name, address] : options_.variables) {
      add(".reg .b64 %collrun_at_{0};\nmov.b64 %collrun_at_{0}, {1};\n", name, address);
    }
  }

  /// With the original's variables in place of the twin's.
  [[nodiscard]] std::string redirected(std::string_view text) const {
    std::string result;
    const char* copied = text.data();
    for (const std::string_view name : identifiers_in(options_.variables.empty() ? "" : text)) {
      if (!options_.variables.contains(name) || !body_.type_of(name).empty()) continue;
      result.append(copied, name.data()).append("%collrun_at_");
      copied = name.data();
    }
    return result.append(copied, text.data() + text.size());
  }

  void rewrite(const Statement& instruction) {
    std::vector<Probe> probes = probes_of(module_, body_, instruction);
    const std::size_t first_site = twin_.sites.size();
    for (Probe& probe : probes) {
      probe.site.may_poll = probe.site.operation == Operation::load && probe.site.is_strong() && steers(instruction);
      probe.site.is_wait = (probe.site.may_poll || probe.site.operation == Operation::atomic_load) &&
                           is_in_wait_loop(body_, instruction);
      twin_.sites.push_back(probe.site);
    }
    const bool is_multimem = !probes.empty() && probes.front().site.proxy == Proxy::multicast;
    const bool stalls = options_.stall && options_.stall->site - first_site < probes.size();
    if (!is_multimem && !stalls && (probes.empty() || !options_.logs)) {
      if (!instruction.guard.empty()) add("@{} ", instruction.guard);
      return add("{};\n", redirected(instruction.text));
    }
    add("{{\n.reg .pred %collrun_is;\n.reg .b32 %collrun_word, %collrun_extra<2>;\n.reg .b64 %collrun_address<2>;\n");
    if (!instruction.guard.empty()) add("@{} bra $collrun_end{};\n", negated(instruction.guard), first_site);
    if (stalls) add("call collrun_stall, ({}, {});\n", options_.stall->block, options_.stall->warp);
    // First, since the instruction may overwrite its own operands.
    for (std::size_t place = 0; place < probes.size(); ++place) save_operands(probes[place], place);
    is_multimem ? add_multimem(instruction, probes, first_site) : add_logged(instruction, probes, first_site);
    add("$collrun_end{}:\n}}\n", first_site);
  }

  /// An instruction that has no result, such as a wait, counts as steering.
  [[nodiscard]] bool steers(const Statement& load) const {
    return load.operands.empty() ||
           std::ranges::any_of(identifiers_in(load.operands.front()),
                               [&](std::string_view name) { return steering_.contains(name); });
  }

  void save_operands(const Probe& probe, std::size_t place) {
    add("mov.b32 %collrun_extra{}, {};\n", place, probe.extra);
    if (probe.space == Space::none) {
      return add("mov.b32 %collrun_word, {};\ncvt.u64.u32 %collrun_address{}, %collrun_word;\n", probe.address, place);
    }
    const std::size_t close = probe.address.find(']');
    if (close == std::string_view::npos) module_.refuse(probe.address, "this address has no ']'");
    const std::string_view inside = trim(probe.address.substr(1, close - 1));
    const std::size_t sign = std::min(inside.find_first_of("+-"), inside.size());
    const std::string_view base = trim(inside.substr(0, sign));
    add("{} %collrun_address{}, {};\n", body_.type_of(base).ends_with("32") ? "cvt.u64.u32" : "mov.u64", place,
        redirected(base));
    if (sign < inside.size())
      add("add.s64 %collrun_address{0}, %collrun_address{0}, 0{1};\n", place, inside.substr(sign));
  }

  void add_logged(const Statement& instruction, const std::vector<Probe>& probes, std::size_t first_site) {
    // A read into shared memory has its signal after it.
    const auto after =
        static_cast<std::size_t>(std::ranges::find_if(probes, &Probe::follows_instruction) - probes.begin());
    for (std::size_t place = 0; place <= probes.size(); ++place) {
      if (place == after) add("{};\n", redirected(instruction.text));
      if (place < probes.size()) log(probes[place], first_site + place, place);
    }
  }

  void add_multimem(const Statement& instruction, const std::vector<Probe>& probes, std::size_t site) {
    const MultimemLoop loop = emulate_multimem(module_, instruction);
    const Probe& access = probes.front();
    add(".reg .b32 %collrun_peer;\n.reg .b64 %collrun_unicast;\n{}mov.b32 %collrun_peer, 0;\n", loop.before);
    add("$collrun_next{}:\ncall (%collrun_unicast), collrun_unicast, (%collrun_address1, {}, %collrun_peer);\n", site,
        access.site.bytes);
    add("setp.eq.u64 %collrun_is, %collrun_unicast, 0;\n@%collrun_is bra $collrun_last{};\n", site);
    add("mov.b64 %collrun_address0, %collrun_unicast;\n");
    if (!access.follows_instruction()) log(access, site, 0);
    add("{}", loop.each_rank);
    if (access.follows_instruction()) log(access, site, 0);
    add("add.u32 %collrun_peer, %collrun_peer, 1;\nbra $collrun_next{0};\n$collrun_last{0}:\n{1}", site, loop.after);
    add("setp.ne.u32 %collrun_is, %collrun_peer, 0;\n@%collrun_is bra $collrun_end{};\n", site);
    log(probes.back(), site + 1, 1);
    if (options_.has_multicast) {
      add("{};\n", redirected(instruction.text));
    } else if (!options_.logs) {
      add("trap;\n");
    }
  }

  /// The fences keep a store behind its event, and a strong load ahead of its own.
  void log(const Probe& probe, std::size_t site, std::size_t place) {
    if (!options_.logs) return;
    const std::string address = fmt::format("%collrun_address{}", place);
    const std::string fence = options_.spans_gpus ? "fence.acq_rel.sys;\n" : "fence.acq_rel.gpu;\n";
    const std::string as_shared =
        fmt::format("and.b64 {0}, {0}, 0xFFFFFF;\nor.b64 {0}, {0}, {1:#x};\n", address, shared_memory_bit);
    if (!probe.condition.empty()) add("@{} bra $collrun_logged{};\n", negated(probe.condition), site);
    if (probe.space == Space::shared) add("{}", as_shared);
    if (probe.space == Space::generic) {
      add("isspacep.global %collrun_is, {};\n@%collrun_is bra $collrun_log{};\n", address, site);
      // Of shared memory, only flags are logged.
      add("isspacep.local %collrun_is, {};\n{}bra $collrun_logged{};\n", address,
          probe.site.is_strong() ? "@%collrun_is " : "", site);
      add("{}$collrun_log{}:\n", as_shared, site);
    }
    if (probe.follows_instruction() && probe.site.is_strong()) add("{}", fence);
    add("call collrun_log, ({}, {}, %collrun_extra{});\n", address, site, place);
    if (probe.space != Space::none && !probe.follows_instruction()) add("{}", fence);
    if (probe.site.may_poll || probe.site.is_wait) add("{}", back_off);
    if (probe.site.operation == Operation::store) add("mov.b32 %collrun_polls, 0;\n");
    add("$collrun_logged{}:\n", site);
  }

  const Module& module_;
  const TwinOptions& options_;
  Twin& twin_;
  Body body_;
  std::set<std::string_view> steering_;
};

/// The directives after the parameters bound the registers, and would overrule any limit given to the assembler.
std::string with_register_limit(std::string_view head, std::uint32_t registers) {
  std::string text(head);
  for (const std::string_view bound : {".maxntid", ".minnctapersm", ".maxnreg"}) {
    const std::size_t start = text.find(bound, text.rfind(')') + 1);
    if (start != std::string::npos) text.erase(start, std::min(text.find('.', start + 1), text.size()) - start);
  }
  return fmt::format("{}\n.maxnreg {}", text, registers);
}

}  // namespace

std::uint32_t registers_to_fit(std::uint32_t blocks, std::uint32_t threads) {
  // An SM has four files of 16,384 registers. A warp lies in one, and takes them in steps of 8 for each thread.
  const std::uint32_t warps_per_file = std::max((blocks * ((threads + 31) / 32) + 3) / 4, 1U);
  return std::min(16'384 / (32 * warps_per_file) / 8 * 8, 255U);
}

std::vector<const Declaration*> needed_by(const Module& module, const std::vector<std::string_view>& kernels) {
  for (const std::string_view name : kernels) {
    const Declaration* kernel = module.find(name);
    if (kernel == nullptr || kernel->kind != Declaration::Kind::kernel || kernel->body.empty()) {
      throw PtxError("the PTX lacks the kernel " + printable(name));
    }
  }
  std::set<std::string_view> names;
  for (std::vector<std::string_view> pending = kernels; !pending.empty();) {
    const Declaration* declaration = module.find(pending.back());
    pending.pop_back();
    if (declaration == nullptr || !names.insert(declaration->name).second) continue;
    append(pending, identifiers_in(declaration->head));
    append(pending, identifiers_in(declaration->body));
  }
  std::vector<const Declaration*> needed;
  for (const Declaration& declaration : module.declarations) {
    if (declaration.name.empty() || names.contains(declaration.name)) needed.push_back(&declaration);
  }
  return needed;
}

Twin make_twin(const Module& module, const std::vector<std::string_view>& kernels, const TwinOptions& options) {
  Twin twin{twin_preamble(module)};
  for (const Declaration* declaration : needed_by(module, kernels)) {
    const bool is_limited =
        options.max_registers != 0 && declaration->kind == Declaration::Kind::kernel && !declaration->body.empty();
    twin.ptx += is_limited ? with_register_limit(declaration->head, options.max_registers) : declaration->head;
    twin.ptx += declaration->body.empty() ? ";\n" : "\n";
    if (!declaration->body.empty()) FunctionRewriter(module, *declaration, options, twin).write();
  }
  return twin;
}

}  // namespace collrun::runner::memory_order

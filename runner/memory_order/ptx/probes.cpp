#include "memory_order/ptx/probes.hpp"

#include <optional>

#include "memory_order/ptx/opcode.hpp"

namespace collrun::runner::memory_order {
namespace {

/// They touch registers or a block's own shared memory, and order nothing.
constexpr std::string_view harmless_instructions =
    "mov add setp bra cvt selp shl mul mad and or shr sub cvta fma xor not min max abs activemask addc alloca "
    "applypriority bfe bfi bfind bmsk brev brkpt brx clz cnot copysign cos createpolicy div dp2a dp4a ex2 exit fns "
    "getctarank isspacep istypep ldmatrix lg2 lop3 mad24 madc mapa mma movmatrix mul24 nanosleep neg pmevent popc "
    "prefetch prefetchu prmt rcp rem ret rsqrt sad set setmaxnreg shf sin slct sqrt stackrestore stacksave stmatrix "
    "subc suq szext tanh testp trap txq vabsdiff vabsdiff2 vabsdiff4 vadd vadd2 vadd4 vavrg2 vavrg4 vmad vmax vmax2 "
    "vmax4 vmin vmin2 vmin4 vset vset2 vset4 vshl vshr vsub vsub2 vsub4 wgmma";

constexpr std::string_view atomic_qualifiers =
    "relaxed acquire release acq_rel and or xor cas exch add inc dec min max noftz";

/// Nothing for an instruction that is not modelled.
using Probes = std::optional<std::vector<Probe>>;

class Instruction {
 public:
  Instruction(const Module& module, const Body& body, const Statement& statement)
      : module_(module), body_(body), operands_(statement.operands), opcode_(statement.opcode) {
    for (const std::string_view operand : operands_) {
      if (operand.starts_with('[')) addresses_.push_back(operand);
    }
  }

  [[nodiscard]] Probes probes() const {
    const std::string_view name = opcode_.name;
    if (is_among(name, harmless_instructions)) return nothing();
    if (is_among(name, "st red") && opcode_.has("async")) return remote_shared_store();
    if (is_among(name, "ld ldu st")) return load_or_store();
    if (is_among(name, "atom red")) return atomic();
    if (is_among(name, "fence membar")) return fence();
    if (is_among(name, "bar barrier")) return barrier();
    if (is_among(name, "shfl vote match redux elect")) return warp_barrier();
    if (name == "mbarrier") return mbarrier();
    if (name == "multimem") return multimem();
    if (name == "cp" && opcode_.has("async")) return opcode_.has("bulk") ? bulk_copy() : asynchronous_copy();
    if (name == "griddepcontrol" && opcode_.has("wait")) return one({{Operation::wait_for_previous_kernel}});
    if (name == "griddepcontrol" && opcode_.has("launch_dependents")) return one({{Operation::launch_dependents}});
    if (name == "wmma" && (opcode_.has("mma") || opcode_.has(shared_spaces))) return nothing();
    if (name == "call" && calls_known_code()) return nothing();
    return std::nullopt;
  }

 private:
  static Probes nothing() { return std::vector<Probe>(); }
  static Probes one(Probe probe) { return std::vector{std::move(probe)}; }

  /// A flag or a barrier in shared memory.
  static Probe shared_signal(Operation operation, std::string_view address) {
    return {{.operation = operation, .scope = Scope::block}, Space::shared, address};
  }

  [[nodiscard]] Probe access(Operation operation, Scope scope) const {
    return {{.operation = operation,
             .scope = scope,
             .acquires = loads(operation) && opcode_.has("acquire acq_rel"),
             .releases = stores(operation) && opcode_.has("release acq_rel"),
             .is_integer_add = stores(operation) && opcode_.has("add") && opcode_.has("u32 s32 u64"),
             .bytes = opcode_.type_bytes() * opcode_.vector_length()},
            opcode_.has("global")        ? Space::global
            : opcode_.has(shared_spaces) ? Space::shared
                                         : Space::generic,
            addresses_.front()};
  }

  [[nodiscard]] bool is_access_with(std::string_view qualifiers) const {
    return addresses_.size() == 1 && opcode_.type_bytes() != 0 && opcode_.has_only(qualifiers);
  }

  [[nodiscard]] Probes load_or_store() const {
    if (opcode_.has(private_spaces) || (opcode_.has("bulk") && opcode_.name == "st")) return nothing();
    if (!is_access_with("weak volatile relaxed acquire release mmio nc ca cg cs lu cv wb wt")) return std::nullopt;
    // `.cv` fetches anew each time, and `.wt` writes through, so kernels use them as they would `.volatile`.
    const Scope scope = opcode_.scope_or(opcode_.has("volatile cv wt") ? Scope::system : Scope::weak);
    Probe probe = access(opcode_.name == "st" ? Operation::store : Operation::load, scope);
    probe.site.is_noncoherent = opcode_.has("nc") || opcode_.name == "ldu";
    return probe.space == Space::shared && scope == Scope::weak ? nothing() : one(probe);
  }

  [[nodiscard]] Probes atomic() const {
    if (!is_access_with(atomic_qualifiers)) return std::nullopt;
    std::vector probes{access(Operation::atomic_store, opcode_.scope_or(Scope::gpu))};
    if (opcode_.name == "atom") probes.push_back(access(Operation::atomic_load, opcode_.scope_or(Scope::gpu)));
    return probes;
  }

  [[nodiscard]] Probes multimem() const {
    if (!is_access_with("ld_reduce st red weak relaxed acquire release and or xor add min max acc::f32") ||
        !opcode_.has("ld_reduce st red") || opcode_.has("st") == opcode_.has("and or xor add min max") ||
        operands_.size() != 2) {
      return std::nullopt;
    }
    Probe probe = opcode_.has("red")
                      ? access(Operation::atomic_store, opcode_.scope_or(Scope::system))
                      : access(opcode_.has("st") ? Operation::store : Operation::load, opcode_.scope_or(Scope::weak));
    probe.site.proxy = Proxy::multicast;
    probe.space = Space::global;
    return std::vector{probe, Probe{{Operation::bad_multimem}, Space::global, probe.address}};
  }

  [[nodiscard]] Probes fence() const {
    if (opcode_.has("mbarrier_init async::generic tensormap::generic sync_restrict::shared::cta "
                    "sync_restrict::shared::cluster")) {
      return nothing();
    }
    if (opcode_.has("proxy")) {
      if (!opcode_.has_only("proxy alias async")) return std::nullopt;
      return opcode_.has(shared_spaces) ? nothing() : one({{Operation::proxy_fence}});
    }
    if (!opcode_.has_only("gl sc acq_rel acquire release")) return std::nullopt;
    return one({{.operation = Operation::fence,
                 .scope = opcode_.scope_or(Scope::weak),
                 .acquires = !opcode_.has("release"),
                 .releases = !opcode_.has("acquire")}});
  }

  [[nodiscard]] Probes barrier() const {
    if (opcode_.has("warp")) return warp_barrier();
    if (opcode_.has("cluster") && opcode_.has("arrive wait")) {
      // An offset that no shared memory has.
      return one(shared_signal(opcode_.has("arrive") ? Operation::store : Operation::load, "[0xFFFFF8]"));
    }
    // A reduction has a result before the barrier's number, and a predicate after the count.
    const std::size_t first = opcode_.has("red") ? 1 : 0;
    if (!opcode_.has("sync arrive red") || operands_.size() <= 2 * first) return std::nullopt;
    return one({.site = {opcode_.has("arrive") ? Operation::barrier_arrive : Operation::barrier},
                .address = operands_.size() > 2 * first + 1 ? operands_[first + 1] : "0",
                .extra = operands_[first]});
  }

  [[nodiscard]] Probes warp_barrier() const {
    if (!opcode_.has("sync") || operands_.empty()) return std::nullopt;
    return one({.site = {Operation::warp_barrier}, .extra = operands_.back()});
  }

  [[nodiscard]] Probes mbarrier() const {
    const bool signals = opcode_.has("arrive arrive_drop complete_tx");
    if (!signals && opcode_.has("init inval pending_count expect_tx")) return nothing();
    if (addresses_.size() != 1) return std::nullopt;
    if (signals) return one(shared_signal(Operation::store, addresses_[0]));
    if (!opcode_.has("test_wait try_wait")) return std::nullopt;
    Probe probe = shared_signal(Operation::load, addresses_[0]);
    probe.condition = operands_[0];
    return one(probe);
  }

  /// `st.async` and `red.async` into another block's shared memory, which then signal an mbarrier there.
  [[nodiscard]] Probes remote_shared_store() const {
    return addresses_.size() == 2 ? one(shared_signal(Operation::store, addresses_[1])) : std::nullopt;
  }

  /// `cp.async`. The read counts from when it is issued.
  [[nodiscard]] Probes asynchronous_copy() const {
    if (opcode_.has("commit_group wait_group wait_all")) return nothing();
    if (opcode_.has("mbarrier") && addresses_.size() == 1) return one(shared_signal(Operation::store, addresses_[0]));
    if (addresses_.size() != 2 || operands_.size() < 3) return std::nullopt;
    Probe probe{{Operation::load}, Space::global, addresses_[1], operands_[2]};
    if (operands_.size() > (opcode_.has("L2::cache_hint") ? 4U : 3U)) {
      const std::string_view option = operands_[3];
      if (option.starts_with('!')) {
        probe.condition = option.substr(1);
      } else if (body_.type_of(option) == ".pred") {
        probe.condition = "!" + std::string(option);
      } else {
        probe.extra = option;
      }
    }
    return one(probe);
  }

  /// A read counts from when it is issued. A write lasts until a `wait_group` covers it.
  [[nodiscard]] Probes bulk_copy() const {
    if (opcode_.has("prefetch")) return nothing();
    if (opcode_.has("commit_group")) return one({{Operation::bulk_commit}});
    if (opcode_.has("wait_group") && operands_.size() == 1) {
      return opcode_.has("read") ? nothing() : one({.site = {Operation::bulk_wait}, .extra = operands_[0]});
    }
    if (opcode_.has("tensor cp_mask") || addresses_.size() < 2 || operands_.size() < 3) return std::nullopt;
    if (opcode_.has("bulk_group")) {
      const bool reduces = opcode_.has("reduce");
      return one({{.operation = reduces ? Operation::atomic_store : Operation::store,
                   .scope = reduces ? Scope::gpu : Scope::weak,
                   .proxy = Proxy::bulk_copy},
                  Space::global,
                  addresses_[0],
                  operands_[2]});
    }
    if (addresses_.size() != 3) return std::nullopt;
    std::vector<Probe> probes;
    if (opcode_.has("global")) {
      probes.push_back(
          {{.operation = Operation::load, .proxy = Proxy::bulk_copy}, Space::global, addresses_[1], operands_[2]});
    }
    probes.push_back(shared_signal(Operation::store, addresses_[2]));
    return probes;
  }

  /// A call through a pointer may lead out of the twin.
  [[nodiscard]] bool calls_known_code() const {
    const auto callee = std::ranges::find_if(operands_, [](std::string_view text) { return !text.starts_with('('); });
    if (callee == operands_.end()) return false;
    const Declaration* function = module_.find(*callee);
    return (function != nullptr && !function->body.empty()) || is_among(*callee, "vprintf __assertfail malloc free");
  }

  const Module& module_;
  const Body& body_;
  const std::vector<std::string_view>& operands_;
  Opcode opcode_;
  std::vector<std::string_view> addresses_;
};

}  // namespace

std::vector<Probe> probes_of(const Module& module, const Body& body, const Statement& instruction) {
  Probes probes = Instruction(module, body, instruction).probes();
  if (!probes) probes.emplace(1);
  for (Probe& probe : *probes) {
    probe.site.opcode = instruction.opcode;
    probe.site.source = instruction.source;
  }
  return std::move(*probes);
}

}  // namespace collrun::runner::memory_order

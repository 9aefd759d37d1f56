#include "memory_order/ptx/multimem.hpp"

#include <fmt/format.h>

#include "base/text.hpp"
#include "memory_order/ptx/opcode.hpp"

namespace collrun::runner::memory_order {
namespace {

/// The instruction's elements are held in the registers %collrun_element0 and up.
class Emulation {
 public:
  Emulation(const Module& module, const Statement& instruction) : opcode_(instruction.opcode) {
    std::string_view list = instruction.operands[opcode_.has("ld_reduce") ? 0 : 1];
    if (list.starts_with('{')) list = list.substr(1, list.size() - 2);
    values_ = split(list, ',');
    if (values_.size() != opcode_.vector_length()) module.refuse(instruction.text, "its vector has another length");
  }

  [[nodiscard]] MultimemLoop loop() const {
    MultimemLoop loop{fmt::format(".reg .b{} %collrun_element<{}>;\n", bits_, values_.size())};
    if (opcode_.has("ld_reduce")) {
      is_among(type_, "f16 f16x2 bf16 bf16x2") ? load_reduce_halves(loop) : load_reduce(loop);
      if (opcode_.has("acquire")) loop.after += "fence.acq_rel.sys;\n";
      return loop;
    }
    for (std::size_t at = 0; at < values_.size(); ++at) {
      loop.before += fmt::format("mov.b{} %collrun_element{}, {};\n", bits_, at, values_[at]);
    }
    if (opcode_.has("release")) loop.before += "fence.acq_rel.sys;\n";
    opcode_.has("st") ? store(loop) : reduce(loop);
    return loop;
  }

 private:
  /// One access, since a protocol may count on a flag arriving with its data.
  void store(MultimemLoop& loop) const {
    std::vector<std::string> words;
    const bool packs = bits_ == 16 && values_.size() > 1;
    if (packs) loop.before += ".reg .b32 %collrun_pair<4>;\n";
    for (std::size_t at = 0; at < values_.size(); at += packs ? 2 : 1) {
      words.push_back(packs ? fmt::format("%collrun_pair{}", at / 2) : fmt::format("%collrun_element{}", at));
      if (!packs) continue;
      loop.before += fmt::format("mov.b32 {}, {{%collrun_element{}, %collrun_element{}}};\n", words.back(), at, at + 1);
    }
    const std::uint32_t bits = packs ? 32 : bits_;
    loop.each_rank = words.size() == 1
                         ? fmt::format("st.relaxed.sys.global.b{} [%collrun_unicast], {};\n", bits, words.front())
                         : fmt::format("st.relaxed.sys.global.v{}.b{} [%collrun_unicast], {{{}}};\n", words.size(),
                                       bits, join(words, ", "));
  }

  void reduce(MultimemLoop& loop) const {
    for (std::size_t at = 0; at < values_.size(); ++at) {
      loop.each_rank +=
          fmt::format("red.relaxed.sys.global.{}{}.{} [%collrun_unicast+{}], %collrun_element{};\n", op_,
                      type_.find("f16") != std::string_view::npos ? ".noftz" : "", type_, at * bits_ / 8, at);
    }
  }

  /// Loads the elements, and sets %collrun_is_first for the first rank.
  void load(MultimemLoop& loop) const {
    loop.before += ".reg .pred %collrun_is_first;\n";
    loop.each_rank += "setp.eq.u32 %collrun_is_first, %collrun_peer, 0;\n";
    for (std::size_t at = 0; at < values_.size(); ++at) {
      loop.each_rank += fmt::format("ld.relaxed.sys.global.b{} %collrun_element{}, [%collrun_unicast+{}];\n", bits_, at,
                                    at * bits_ / 8);
    }
  }

  void fold(MultimemLoop& loop, std::string_view type, std::size_t total, const std::string& value) const {
    loop.each_rank += fmt::format(
        "@%collrun_is_first mov.{0} %collrun_total{1}, {2};\n"
        "@!%collrun_is_first {3}.{0} %collrun_total{1}, %collrun_total{1}, {2};\n",
        type, total, value, op_);
  }

  void load_reduce(MultimemLoop& loop) const {
    loop.before += fmt::format(".reg .b{} %collrun_total<{}>;\n", bits_, values_.size());
    load(loop);
    for (std::size_t at = 0; at < values_.size(); ++at) {
      fold(loop, type_, at, fmt::format("%collrun_element{}", at));
      loop.after += fmt::format("mov.b{} {}, %collrun_total{};\n", bits_, values_[at], at);
    }
  }

  /// The totals are floats. Without `.acc::f32` they are rounded to the type after each rank.
  void load_reduce_halves(MultimemLoop& loop) const {
    const std::string_view half = type_.starts_with('b') ? "bf16" : "f16";
    const std::size_t halves = bits_ / 16;
    loop.before += ".reg .b16 %collrun_half<2>;\n.reg .f32 %collrun_wide, %collrun_total<16>;\n";
    const std::string_view unpacked = halves == 2 ? "{%collrun_half0, %collrun_half1}" : "%collrun_half0";
    load(loop);
    for (std::size_t at = 0; at < values_.size(); ++at) {
      loop.each_rank += fmt::format("mov.b{} {}, %collrun_element{};\n", bits_, unpacked, at);
      for (std::size_t part = 0; part < halves; ++part) {
        const std::size_t total = at * halves + part;
        const std::string round = fmt::format("cvt.rn.{}.f32 %collrun_half{}, %collrun_total{};\n", half, part, total);
        loop.each_rank += fmt::format("cvt.f32.{} %collrun_wide, %collrun_half{};\n", half, part);
        fold(loop, "f32", total, "%collrun_wide");
        if (!opcode_.has("acc::f32")) {
          loop.each_rank += round + fmt::format("cvt.f32.{} %collrun_total{}, %collrun_half{};\n", half, total, part);
        }
        loop.after += round;
      }
      loop.after += fmt::format("mov.b{} {}, {};\n", bits_, values_[at], unpacked);
    }
  }

  Opcode opcode_;
  std::string_view type_ = opcode_.type();
  std::string_view op_ = opcode_.find("and or xor add min max");
  std::uint32_t bits_ = 8 * opcode_.type_bytes();
  std::vector<std::string> values_;
};

}  // namespace

MultimemLoop emulate_multimem(const Module& module, const Statement& instruction) {
  return Emulation(module, instruction).loop();
}

}  // namespace collrun::runner::memory_order

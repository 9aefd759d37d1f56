// Writes out a trace, one PTX instruction of one thread at a time. A site's source is the line of the test.
#pragma once

#include <algorithm>
#include <map>

#include "memory_order/analysis.hpp"
#include "memory_order/ptx/probes.hpp"

namespace collrun::runner::memory_order {

struct Who {
  std::uint16_t rank = 0;
  std::uint32_t block = 0;
  std::uint16_t thread = 0;
};

class Script {
 public:
  /// Each rank begins inside a kernel.
  explicit Script(std::uint16_t ranks = 2) {
    trace.steps.resize(ranks);
    for (std::uint16_t rank = 0; rank < ranks; ++rank) launch(rank);
  }

  void begin(std::uint16_t rank, Step step) {
    trace.steps[rank].push_back(std::move(step));
    trace.events.push_back({.site = step_marker, .rank = rank});
  }
  void launch(std::uint16_t rank, bool is_dependent = false) {
    begin(rank, {.name = "the kernel", .site_count = UINT32_MAX, .is_dependent_launch = is_dependent});
  }
  void overwrite(std::uint16_t rank, Range range) {
    begin(rank, {.name = "the caller's use of its buffers", .writes = {range}, .is_callers = true});
  }

  /// An instruction with one address, or with none.
  void run(Who who, const std::string& opcode, std::uint64_t address = 0, int line = __builtin_LINE()) {
    log(who, opcode, {"%r1", "[%rd1]"}, {.address = address}, false, line);
  }
  /// A load whose result decides a branch.
  void poll(Who who, const std::string& opcode, std::uint64_t address, int line = __builtin_LINE()) {
    log(who, opcode, {"%r1", "[%rd1]"}, {.address = address}, true, line);
  }
  /// __syncthreads() in a block of that many threads.
  void sync_block(std::uint16_t rank, std::uint32_t block, std::uint16_t threads) {
    for (std::uint16_t thread = 0; thread < threads; ++thread) log({rank, block, thread}, "bar.sync", {"0"}, {});
  }

  /// The instruction's events all get the address and the `extra` of `values`. Those of a multimem instruction are
  /// for one rank, unless `line` is negative: then its address is bad.
  void log(Who who, const std::string& opcode, std::vector<std::string_view> operands, Event values,
           bool may_poll = false, int line = __builtin_LINE()) {
    const auto [entry, is_new] = sites_.try_emplace({opcode, line}, trace.sites.size(), 0);
    auto& [first, count] = entry->second;
    if (is_new) {
      const Statement statement{opcode, opcode, {}, std::move(operands), "test.cu:" + std::to_string(line)};
      for (Probe& probe : probes_of(module_, {}, statement)) {
        if (opcode.starts_with("multimem") && (probe.site.operation == Operation::bad_multimem) != (line < 0)) continue;
        probe.site.may_poll = may_poll;
        trace.sites.push_back(probe.site);
        is_shared_.push_back(probe.space == Space::shared);
        ++count;
      }
    }
    for (std::size_t site = first; site < first + count; ++site) {
      trace.events.push_back({values.address | (is_shared_[site] ? shared_memory_bit : 0),
                              static_cast<std::uint32_t>(site), values.extra, who.block, who.thread, who.rank});
    }
  }

  /// Their names, each once and the gravest first, or why the analysis is incomplete.
  [[nodiscard]] std::string problems() const {
    const Analysis analysis = analyse(trace);
    std::string names = analysis.why_incomplete;
    for (const Finding& finding : analysis.findings) {
      const std::string_view name = info_of(finding.problem).name;
      if (!names.ends_with(name)) names.append(names.empty() ? "" : "; ").append(name);
    }
    return names;
  }

  [[nodiscard]] std::string first_finding() const { return describe(analyse(trace).findings.at(0), trace); }

  Trace trace;

 private:
  Module module_{".version 8.2\n.target sm_90\n.address_size 64\n"};
  std::map<std::pair<std::string, int>, std::pair<std::size_t, std::size_t>> sites_;
  std::vector<bool> is_shared_;
};

}  // namespace collrun::runner::memory_order

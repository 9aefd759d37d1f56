#include "memory_order/finding.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.hpp"

namespace collrun::runner::memory_order {
namespace {

/// By Problem.
constexpr std::array<ProblemInfo, 12> problem_table{{
    {"bad multimem address", Severity::wrong,
     "A multimem instruction needs a multicast address that is aligned to its size.",
     "Use the buffer's multicast pointer, and send a misaligned head or tail through the peers' pointers."},
    {"ordinary access to a multicast address", Severity::wrong, "Only multimem instructions may use such an address.",
     "Use multimem.st or multimem.ld_reduce, or the pointer to one rank's copy."},
    {"stray access", Severity::wrong,
     "No buffer of the call reaches into that page, so a caller need not have it mapped.",
     "Bound the last load by the count, even where its excess is not used."},
    {"scope too narrow", Severity::wrong, "The two share a flag or an atomic, and its scope does not include both.",
     "Between ranks, use system scope: .sys, atomicAdd_system or cuda::thread_scope_system."},
    {"stale load", Severity::wrong, "A non-coherent load may return an old value of what is written during its kernel.",
     "Use a plain load: no __ldg, and no const __restrict__ on this pointer."},
    {"unordered", Severity::wrong, "No chain of signals and barriers puts one before the other.",
     "Put a barrier between them. A signal speaks for a whole block only after __syncthreads()."},
    {"no release", Severity::wrong, "A chain of signals leads from the write, but no fence or release publishes it.",
     "Signal with st.release.sys, or put __threadfence_system() before the signal."},
    {"no acquire", Severity::warning, "The write was released, but the reader did not acquire it.",
     "Poll with ld.acquire.sys, or put __threadfence_system() after the wait."},
    {"no proxy fence", Severity::warning, "The two reach the memory through different proxies, with no fence for that.",
     "Put fence.proxy.alias between them for a multicast address, and fence.proxy.async for a bulk copy."},
    {"within a block", Severity::warning, "Both are of one block, and no barrier lies between them.",
     "Put __syncthreads() between them, or leave the access to one thread."},
    {"upper part of a counter", Severity::warning,
     "A load races with an atomic add, which is harmless only if no carry reaches the bytes that it reads.",
     "Make sure that only an add which follows every such load can carry, or keep that part in a word of its own."},
    {"data as its own flag", Severity::note, "A strong load polls what a weak store writes, which PTX calls a race.",
     "Make the store strong too, with st.relaxed.sys or st.volatile."},
}};
static_assert(problem_table.size() == static_cast<std::size_t>(Problem::data_as_flag) + 1);

std::string place_text(std::uint64_t address, const Trace& trace) {
  const auto region =
      std::ranges::find_if(trace.regions, [&](const Region& one) { return one.range.contains(address); });
  return region == trace.regions.end()
             ? fmt::format("at {:#x}, which the plugin did not get from collrun", address)
             : fmt::format("at byte {} of {}", address - region->range.address, printable(region->name));
}

std::string access_text(const Access& access, const Trace& trace) {
  const std::string_view verb = access.writes ? "writes" : "reads";
  const std::string step = printable(trace.steps[access.rank][access.step].name);
  if (!access.site) return fmt::format("  rank {} {} in {}\n", access.rank, verb, step);
  const Site& site = trace.sites[*access.site];
  return fmt::format("  rank {}, block {}, thread {} {} in {}: {} at {}\n", access.rank, access.block, access.thread,
                     verb, step, printable(site.opcode),
                     site.source.empty() ? "an unknown line (use -lineinfo)" : site.source);
}

}  // namespace

const ProblemInfo& info_of(Problem problem) { return problem_table[static_cast<std::size_t>(problem)]; }

std::string describe(const Finding& finding, const Trace& trace) {
  ProblemInfo info = info_of(finding.problem);
  if (finding.is_released_on_gpu) {
    info.missing = "A fence publishes the write, but only to its own GPU.";
    info.cure = "Give that fence or release system scope: __threadfence_system() in place of __threadfence().";
  }
  if (finding.precedes_wait) {
    info.missing = "Under dependent launch, what precedes griddepcontrol.wait runs beside the kernel before.";
    info.cure = "Move it behind griddepcontrol.wait, which is cudaGridDependencySynchronize().";
  }
  return fmt::format("{}, {}:\n{}{}{}\n{}", info.name, place_text(finding.address, trace),
                     finding.first ? access_text(*finding.first, trace) : "", access_text(finding.second, trace),
                     info.missing, info.cure);
}

}  // namespace collrun::runner::memory_order

// What the analysis finds in a trace, and its words for that.
#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "memory_order/trace.hpp"

namespace collrun::runner::memory_order {

/// Causes come before their effects: a flag of too narrow a scope also leaves the data that it guards unreleased.
enum class Problem : std::uint8_t {
  bad_multimem_address,
  ordinary_multicast_access,
  stray_access,
  scope_too_narrow,
  stale_load,
  unordered,
  no_release,
  no_acquire,
  no_proxy_fence,
  within_a_block,
  upper_part_of_counter,
  data_as_flag,
};

enum class Severity : std::uint8_t { note, warning, wrong };

struct ProblemInfo {
  std::string_view name;
  Severity severity;
  std::string_view missing;
  std::string_view cure;
};

const ProblemInfo& info_of(Problem problem);

struct Access {
  std::uint32_t rank = 0;
  std::uint32_t step = 0;
  std::uint32_t block = 0;
  std::uint32_t thread = 0;
  std::optional<std::uint32_t> site;  ///< None in a step that is no kernel.
  bool writes = false;
};

struct Finding {
  Problem problem = Problem::unordered;
  std::uint64_t address = 0;
  std::optional<Access> first;  ///< In the log. None where one access is wrong by itself.
  Access second;
  bool is_released_on_gpu = false;  ///< With `no_release`: a fence is there, but its scope is the GPU.
  bool precedes_wait = false;       ///< With `unordered`: `griddepcontrol.wait` would have ordered the two.
};

/// Several lines: the problem and the place in memory, each access, what is missing, and the usual cure.
std::string describe(const Finding& finding, const Trace& trace);

}  // namespace collrun::runner::memory_order

// The reductions that NCCL lacks, and those that some of its versions get wrong.
#pragma once

#include <collrun/plugin.hpp>

#include <nccl.h>

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>

#include "nccl_baseline/reduction.hpp"
#include "support/nccl_calls.hpp"

namespace collrun::nccl_baseline {

/// Before 2.29.7, a lone rank scales its input with one block per 16 KiB, at most 32. Each takes count / blocks
/// elements, rounded up to 16 bytes, and what the division loses is never written (NVIDIA/nccl issue 1950).
constexpr bool lone_rank_drops_tail(std::uint64_t count, std::uint64_t element_bytes) {
  if (count == 0) return false;
  const std::uint64_t blocks = std::min<std::uint64_t>(32, (count * element_bytes + 16383) / 16384);
  const std::uint64_t pack = 16 / element_bytes;
  return (count / blocks + pack - 1) / pack * pack * blocks < count;
}

/// `version` is that of the library, as NCCL_VERSION encodes it.
inline Support supports_reduction(std::string_view collective, const collrun_team& team, const collrun_shape& shape,
                                  bool in_windows, int version) {
  const std::string type(type_name(shape.type));
  if (!nccl_type(shape.type)) return Support::no("NCCL cannot reduce " + type);
  if (!built_in_op(shape.op) && shape.op != COLLRUN_OP_MULSUM) {
    return Support::no("NCCL has no op for " + std::string(op_name(shape.op)));
  }

  const bool is_float = find_type(shape.type)->is_float();
  if (is_float && shape.element_bytes == 1 && team.compute_capability < 90) {
    return Support::no("NCCL reduces " + type + " only from sm_90, and this team has sm_" +
                       std::to_string(team.compute_capability));
  }

  const std::string library = "NCCL " + support::nccl_version_text(version);
  if (is_float && shape.element_bytes == 1 && version < NCCL_VERSION(2, 24, 0)) {
    return Support::no(library + " cannot reduce 8-bit floats. Use NCCL 2.24 or later");
  }
  const bool float_average = is_float && shape.op == COLLRUN_OP_AVG;
  const bool lone_rank_scales = team.size == 1 && (float_average || shape.op == COLLRUN_OP_MULSUM);
  if (lone_rank_scales && is_float && shape.element_bytes == 1) {
    return Support::no("NCCL fails with an invalid argument when one rank scales 8-bit floats. Use two ranks or more");
  }
  if (lone_rank_scales && version < NCCL_VERSION(2, 29, 7) && lone_rank_drops_tail(shape.count, shape.element_bytes)) {
    return Support::no(library + " leaves the last elements of some counts unwritten when one rank scales its input. " +
                       "Use NCCL 2.29.7 or later");
  }
  if (team.size > 1 && in_windows && collective == COLLRUN_ALLREDUCE && float_average &&
      shape.type != COLLRUN_TYPE_DOUBLE && version >= NCCL_VERSION(2, 30, 0) && version < NCCL_VERSION(2, 32, 0)) {
    return Support::no(library + " sends a float avg allreduce in windows to a symmetric kernel that it does not " +
                       "contain. Use nccl_baseline.default");
  }
  return Support::yes();
}

}  // namespace collrun::nccl_baseline

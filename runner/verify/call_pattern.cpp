#include "verify/call_pattern.hpp"

#include <algorithm>
#include <bit>
#include <cmath>

#include "spec/operands.hpp"

namespace collrun::runner {
namespace {

std::uint64_t largest_scalar(const CallSpec& call) {
  if (call.op != COLLRUN_OP_MULSUM) return 1;
  return call.scalar_rule == ScalarRule::one_or_two ? 2 : static_cast<std::uint64_t>(call.ranks);
}

/// Every integer up to this, times any scalar, is exact in the call's float type.
std::uint64_t exact_range(const CallSpec& call) {
  return (std::uint64_t{1} << find_type(call.type)->significand_bits) / largest_scalar(call);
}

std::uint32_t active_ranks(const CallSpec& call) {
  const auto at_most = [&](std::uint64_t count) {
    return static_cast<std::uint32_t>(std::clamp<std::uint64_t>(count, 1, static_cast<std::uint64_t>(call.ranks)));
  };
  const bool is_float = find_type(call.type)->is_float();
  switch (call.op) {
    case COLLRUN_OP_MAX:
    case COLLRUN_OP_MIN:
    case COLLRUN_OP_MAXLOC: return 1;
    case COLLRUN_OP_AND:
    case COLLRUN_OP_OR: return at_most(2);
    case COLLRUN_OP_PROD: return is_float ? 1 : at_most(UINT64_MAX);
    case COLLRUN_OP_AVG: return at_most(is_float ? 2 : UINT64_MAX);
    case COLLRUN_OP_SUM:
    case COLLRUN_OP_MULSUM: return at_most(is_float ? exact_range(call) / 2 : UINT64_MAX);
    default: return at_most(UINT64_MAX);
  }
}

/// The elements whose active ranks follow one another: those of the first tile.
std::uint64_t leading_elements(const CallSpec& call) {
  return std::clamp<std::uint64_t>(call.count, 1, tile_length / 2);
}

/// The sum over the ranks of each one's largest input, which a lossy algorithm's bound is relative to.
double sum_of_largest_inputs(const CallSpec& call, const Pattern& pattern) {
  const std::uint64_t count = moved_bytes(call) / call.element_bytes();
  const bool all_positions = count > tile_length || call.collective->has_traffic;
  double sum = 0;
  for (std::uint32_t rank = 0; rank < pattern.ranks; ++rank) {
    double largest = 0;
    for (std::uint32_t at = 0; at < (all_positions ? pattern.starts + tile_length : count); ++at) {
      largest = std::max(largest, std::fabs(pattern.format.decode(pattern.input(rank, at))));
    }
    sum += largest * static_cast<double>(pattern.scalar(rank));
  }
  return sum;
}

/// The share of the leading results that lie further from zero than the pattern's tolerance.
double share_beyond_tolerance(const CallSpec& call, const Pattern& pattern) {
  const std::uint64_t count = leading_elements(call);
  std::uint64_t beyond = 0;
  for (std::uint32_t at = 0; at < count; ++at) {
    const std::uint64_t result = call.collective->reduces ? pattern.result(at) : pattern.input(pattern.turn, at);
    beyond += std::fabs(pattern.format.decode(result)) > pattern.tolerance ? 1 : 0;
  }
  return static_cast<double>(beyond) / static_cast<double>(count);
}

/// The usual data, unless the tolerance would hide most of its results and fewer of a lone rank's.
Pattern for_lossy_algorithm(const CallSpec& call, Pattern usual, std::uint64_t call_number, double error_bound) {
  usual.tolerance = error_bound * sum_of_largest_inputs(call, usual);
  const double usual_share = share_beyond_tolerance(call, usual);
  if (usual_share >= 0.5 || call.op == COLLRUN_OP_MAXLOC) return usual;
  Pattern lone = usual;
  lone.has_lone_rank = true;
  lone.turn = static_cast<std::uint32_t>(call_number % lone.ranks);
  lone.tolerance = error_bound * sum_of_largest_inputs(call, lone);
  return share_beyond_tolerance(call, lone) > usual_share ? lone : usual;
}

}  // namespace

Pattern make_pattern(const CallSpec& call, std::uint64_t seed, std::uint64_t call_number, double error_bound) {
  Pattern pattern;
  pattern.format = NumberFormat::of(call.type);
  pattern.op = call.op;
  pattern.ranks = static_cast<std::uint32_t>(call.ranks);
  pattern.active = active_ranks(call);
  const std::uint64_t stride = calls_to_cover_ranks(call) > 1 ? leading_elements(call) : 1;
  pattern.turn = static_cast<std::uint32_t>(call_number % pattern.ranks * stride % pattern.ranks);
  if (call.is_one_of_many) pattern.starts = tile_length / 2;
  pattern.key = mix(mix(0, seed), call_number);
  pattern.largest_term = std::max<std::uint64_t>(exact_range(call) / pattern.active, 1);
  if (call.op == COLLRUN_OP_MULSUM) {
    const bool alternates = call.scalar_rule == ScalarRule::one_or_two;
    // A graph keeps the host's scalar as it was at capture.
    const bool may_change = call.scalar_on_device || !call.graph;
    pattern.scalar_base = call.scalar_rule == ScalarRule::rank ? 0 : 1;
    pattern.scalar_turn = alternates && may_change ? static_cast<std::uint32_t>(call_number % 2) : 0;
    pattern.scalar_mask = alternates ? 1 : UINT32_MAX;
  }
  return error_bound > 0 ? for_lossy_algorithm(call, pattern, call_number, error_bound) : pattern;
}

std::uint64_t calls_to_cover_ranks(const CallSpec& call) {
  if (call.count == 0 || call.collective->declaration != nullptr) return 1;
  const std::uint64_t per_call = leading_elements(call) * active_ranks(call);
  return (static_cast<std::uint64_t>(call.ranks) + per_call - 1) / per_call;
}

bool is_weakly_checked(const CallSpec& call, double error_bound) {
  if (call.collective->declaration != nullptr) return false;
  if (error_bound > 0 && call.op != COLLRUN_OP_MAXLOC && moved_bytes(call) > 0) {
    const Pattern pattern = make_pattern(call, 1, 1, error_bound);
    if (pattern.tolerance > 0 && share_beyond_tolerance(call, pattern) == 0) return true;
  }
  if (call.op != COLLRUN_OP_AVG || call.element_bytes() != 1) return false;
  return find_type(call.type)->is_float() ? call.type == COLLRUN_TYPE_F8E4M3 && call.ranks >= 1024 : call.ranks >= 128;
}

std::string why_undefined(const CallSpec& call) {
  if (call.collective->declaration != nullptr) return CallOperands(call).refusal();
  const bool is_float = find_type(call.type)->is_float();
  if (call.collective->needs_power_of_two && !std::has_single_bit(static_cast<unsigned>(call.ranks))) {
    return std::string(call.collective->name) + " is for a number of ranks that is a power of two";
  }
  if (find_op(call.op)->is_bitwise && is_float) return "and, or and xor are for integers only";
  if (call.op == COLLRUN_OP_MAXLOC && call.type != COLLRUN_TYPE_DOUBLE) return "maxloc is for double only";
  if (is_float && exact_range(call) < 2)
    return "the type is too narrow to check with these scalars. Leave out --scalar-values";
  return {};
}

}  // namespace collrun::runner

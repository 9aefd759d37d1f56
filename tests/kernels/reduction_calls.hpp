// Runs allreduces and reduces back to back on one scratch, with no barrier between them, and checks every one.
#pragma once

#include <array>
#include <vector>

#include "collrun/kernels/allreduce/arguments.hpp"
#include "kernels/lanes.hpp"
#include "kernels/reference.hpp"

namespace collrun::kernels::testing {

enum Method {
  flagged_one_shot,
  flagged_two_shot,
  sentinel_one_shot,
  sentinel_two_shot,
  pull_one_shot,
  pull_then_push,
  one_shot,
  two_shot_scalar,
  two_shot_vector,
  multimem_scalar,
  multimem_vector,
  flagged_reduce,
  one_shot_reduce,
  sliced_reduce,
  multimem_reduce,
  method_count
};

constexpr bool is_rooted(Method method) { return method >= flagged_reduce; }

/// A type and an op, with its kernels. A method has one of the three, or none if the op is not for it.
struct Arithmetic {
  NumberType type;
  Fold fold;
  std::array<bool (*)(const Lane&, int blocks, const PushArgs&), method_count> push{};
  std::array<bool (*)(const Lane&, int blocks, const SlicedArgs&), method_count> sliced{};
  std::array<bool (*)(const Lane&, int blocks, const PullArgs&), method_count> pull{};

  std::vector<Method> methods() const;
};

Arithmetic float_sum();
Arithmetic float_sum_of_four_ranks();
Arithmetic float_sum_in_tiles();
Arithmetic half_sum();
Arithmetic int8_scaled(Fold fold);
Arithmetic int64_min();

/// How the lanes of a two-shot find their work. Only an allreduce takes turns.
enum class Scheduling : std::uint8_t { fixed_shares, tickets, turns };

struct Call {
  const Arithmetic* arithmetic;
  Method method;
  std::uint64_t count;
  std::uint64_t send_offset = 0;  ///< In elements, from a cache line.
  std::uint64_t receive_offset = 0;
  bool in_place = false;
  int root = 0;
  int blocks = 0;  ///< At most; 0 for all.
  int late_rank = -1;
  Scheduling scheduling = Scheduling::fixed_shares;
  /// If so, the sentinel key is taken from the data, and all elements are like the first, so that every word escapes.
  bool escapes = false;
};

/// Returns every rank's flagged and barrier epochs of block 0 afterwards.
std::vector<std::uint32_t> run_calls(const Shape& shape, const std::vector<Call>& calls, std::uint32_t first_epoch = 0);

}  // namespace collrun::kernels::testing

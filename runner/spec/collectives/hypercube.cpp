// Hypercube: nccl-tests' name for an allgather by recursive doubling.
#include "spec/collective.hpp"

namespace collrun::runner {

extern const Collective hypercube_collective{
    .name = COLLRUN_HYPERCUBE,
    .nccl_tests_program = "hypercube_perf",
    .position = 10,
    .has_in_place = true,
    .count_is_share = true,
    .needs_power_of_two = true,
    .bus_factor = all_but_own_share,
    .layout = [](const CallSpec& call, int rank) { return find_collective(COLLRUN_ALLGATHER)->layout(call, rank); },
};

}  // namespace collrun::runner

// What a build without MPI answers.
#include "ranks/processes.hpp"

namespace collrun::runner {

std::unique_ptr<Processes> start_mpi(Worker& /*worker*/) { return nullptr; }

}  // namespace collrun::runner

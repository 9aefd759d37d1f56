// Types and ops in MPI's terms, and the reductions that MPI lacks or gets wrong.
#pragma once

#include <collrun/plugin.hpp>

#include <mpi.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <string>

#include "support/mpi_calls.hpp"

namespace collrun::mpi_baseline {

/// MPI_DATATYPE_NULL for a type that standard MPI does not have.
inline MPI_Datatype mpi_type(collrun_type type) {
  switch (type) {
    case COLLRUN_TYPE_INT8: return MPI_INT8_T;
    case COLLRUN_TYPE_UINT8: return MPI_UINT8_T;
    case COLLRUN_TYPE_INT16: return MPI_INT16_T;
    case COLLRUN_TYPE_UINT16: return MPI_UINT16_T;
    case COLLRUN_TYPE_INT32: return MPI_INT32_T;
    case COLLRUN_TYPE_UINT32: return MPI_UINT32_T;
    case COLLRUN_TYPE_INT64: return MPI_INT64_T;
    case COLLRUN_TYPE_UINT64: return MPI_UINT64_T;
    case COLLRUN_TYPE_FLOAT: return MPI_FLOAT;
    case COLLRUN_TYPE_DOUBLE: return MPI_DOUBLE;
    default: return MPI_DATATYPE_NULL;
  }
}

/// Data that is only moved travels as unsigned integers of its width.
inline MPI_Datatype mpi_type_of_width(std::uint64_t bytes) {
  switch (bytes) {
    case 1: return MPI_UINT8_T;
    case 2: return MPI_UINT16_T;
    case 4: return MPI_UINT32_T;
    case 8: return MPI_UINT64_T;
    default: return MPI_DATATYPE_NULL;
  }
}

/// MPI_OP_NULL for an op that MPI does not have. Its MPI_MAXLOC holds the index in an int, too narrow for ours.
inline MPI_Op mpi_op(collrun_op op) {
  switch (op) {
    case COLLRUN_OP_SUM: return MPI_SUM;
    case COLLRUN_OP_PROD: return MPI_PROD;
    case COLLRUN_OP_MAX: return MPI_MAX;
    case COLLRUN_OP_MIN: return MPI_MIN;
    case COLLRUN_OP_AND: return MPI_BAND;
    case COLLRUN_OP_OR: return MPI_BOR;
    case COLLRUN_OP_XOR: return MPI_BXOR;
    default: return MPI_OP_NULL;
  }
}

/// Open MPI 4.1's AVX code saturates 8- and 16-bit sums. Whether that code runs is up to the build and the settings,
/// so ask the library, with enough elements to fill its vectors.
template <class Unsigned>
bool sum_wraps(MPI_Datatype type) {
  // The top bit twice overflows both the signed and the unsigned type, and wraps to zero.
  std::array<Unsigned, 256> addends{};
  addends.fill(std::numeric_limits<Unsigned>::max() / 2 + 1);
  auto sums = addends;
  support::check_mpi(MPI_Reduce_local(addends.data(), sums.data(), static_cast<int>(sums.size()), type, MPI_SUM),
                     "MPI_Reduce_local");
  return std::all_of(sums.begin(), sums.end(), [](Unsigned sum) { return sum == 0; });
}

inline Support supports_reduction(const collrun_shape& shape) {
  MPI_Datatype type = mpi_type(shape.type);
  if (type == MPI_DATATYPE_NULL) return Support::no("MPI cannot reduce " + std::string(type_name(shape.type)));
  if (mpi_op(shape.op) == MPI_OP_NULL) return Support::no("MPI has no op for " + std::string(op_name(shape.op)));
  if (find_op(shape.op)->is_bitwise && find_type(shape.type)->is_float())
    return Support::no("MPI's bitwise ops take only integers");
  if (shape.op != COLLRUN_OP_SUM || shape.element_bytes > 2) return Support::yes();

  int started = 0;
  support::check_mpi(MPI_Initialized(&started), "MPI_Initialized");
  if (started == 0) return Support::no("MPI has not started, so it cannot be asked whether its narrow sums wrap");
  if (shape.element_bytes == 1 ? sum_wraps<std::uint8_t>(type) : sum_wraps<std::uint16_t>(type)) return Support::yes();
  return Support::no("this MPI saturates 8- and 16-bit sums, which must wrap. With Open MPI, set OMPI_MCA_op=^avx");
}

}  // namespace collrun::mpi_baseline

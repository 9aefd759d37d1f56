#include <nvshmem.h>
#include <nvshmemx.h>
#include <collrun/error.hpp>

#include <bit>
#include <string>

#include "library.hpp"

namespace collrun::nvshmem_baseline {
namespace {

void check(int status, const char* function) {
  if (status == 0) return;
  throw Error(COLLRUN_ERROR_COMMUNICATION, std::string(function) + " returned " + std::to_string(status));
}

template <class Form>
__global__ void __launch_bounds__(512) reduce_in_blocks(const __grid_constant__ Allreduce call) {
  const std::uint64_t first = blockIdx.x * call.block_count;
  Form::in_block(call.teams[blockIdx.x], static_cast<typename Form::T*>(call.receive) + first,
                 static_cast<const typename Form::T*>(call.send) + first, min(call.block_count, call.count - first));
}

template <class Form>
Reductions reductions_of() {
  using T = typename Form::T;
  return {[](const Allreduce& call, void* stream) {
            check(Form::on_stream(NVSHMEM_TEAM_WORLD, static_cast<T*>(call.receive), static_cast<const T*>(call.send),
                                  call.count, static_cast<cudaStream_t>(stream)),
                  "NVSHMEM's reduction");
          },
          [](const Allreduce& call, int blocks, int threads, void* stream) {
            reduce_in_blocks<Form><<<blocks, threads, 0, static_cast<cudaStream_t>(stream)>>>(call);
            const cudaError_t status = cudaGetLastError();
            if (status != cudaSuccess) throw Error(COLLRUN_ERROR_DEVICE, cudaGetErrorString(status));
          }};
}

// NVSHMEM has the type and the op in each function's name.
#define COLLRUN_FOR_OPS(X, ...) \
  X(__VA_ARGS__, sum, SUM) X(__VA_ARGS__, prod, PROD) X(__VA_ARGS__, min, MIN) X(__VA_ARGS__, max, MAX)
#define COLLRUN_FOR_FORMS(X)                            \
  COLLRUN_FOR_OPS(X, half, half, HALF)                  \
  COLLRUN_FOR_OPS(X, bfloat16, __nv_bfloat16, BFLOAT16) \
  COLLRUN_FOR_OPS(X, float, float, FLOAT)               \
  COLLRUN_FOR_OPS(X, double, double, DOUBLE)            \
  COLLRUN_FOR_OPS(X, int32, std::int32_t, INT32)        \
  COLLRUN_FOR_OPS(X, int64, std::int64_t, INT64)

#define COLLRUN_DEFINE_FORM(name, Element, TYPE, op_name, OP)                                                 \
  struct name##_##op_name##_form {                                                                            \
    using T = Element;                                                                                        \
    static int on_stream(nvshmem_team_t team, T* to, const T* from, std::size_t count, cudaStream_t stream) { \
      return nvshmemx_##name##_##op_name##_reduce_on_stream(team, to, from, count, stream);                   \
    }                                                                                                         \
    static __device__ void in_block(nvshmem_team_t team, T* to, const T* from, std::size_t count) {           \
      nvshmemx_##name##_##op_name##_reduce_block(team, to, from, count);                                      \
    }                                                                                                         \
  };
COLLRUN_FOR_FORMS(COLLRUN_DEFINE_FORM)

}  // namespace

Reductions reductions_for(collrun_type type, collrun_op op) {
#define COLLRUN_RETURN_FORM(name, Element, TYPE, op_name, OP) \
  if (type == COLLRUN_TYPE_##TYPE && op == COLLRUN_OP_##OP) return reductions_of<name##_##op_name##_form>();
  COLLRUN_FOR_FORMS(COLLRUN_RETURN_FORM)
  return {};
}

bool is_under_mps() {
  int is_enabled = 1;
#if CUDART_VERSION >= 12030
  int device = 0;
  if (cudaGetDevice(&device) == cudaSuccess) cudaDeviceGetAttribute(&is_enabled, cudaDevAttrMpsEnabled, device);
#endif
  return is_enabled != 0;
}

UniqueId new_unique_id() {
  nvshmemx_uniqueid_t id = NVSHMEMX_UNIQUEID_INITIALIZER;
  check(nvshmemx_get_uniqueid(&id), "nvshmemx_get_uniqueid");
  return std::bit_cast<UniqueId>(id);
}

void initialise(const UniqueId& id, int rank, int ranks) {
  const auto unique = std::bit_cast<nvshmemx_uniqueid_t>(id);
  nvshmemx_init_attr_t attributes = NVSHMEMX_INIT_ATTR_INITIALIZER;
  check(nvshmemx_set_attr_uniqueid_args(rank, ranks, &unique, &attributes), "nvshmemx_set_attr_uniqueid_args");
  check(nvshmemx_init_attr(NVSHMEMX_INIT_WITH_UNIQUEID, &attributes), "nvshmemx_init_attr");
}

void* allocate_on_heap(std::uint64_t alignment, std::uint64_t bytes) { return nvshmem_align(alignment, bytes); }

void free_on_heap(void* address) { nvshmem_free(address); }

TeamId duplicate_world() {
  nvshmem_team_t team = NVSHMEM_TEAM_INVALID;
  check(nvshmem_team_split_strided(NVSHMEM_TEAM_WORLD, 0, 1, nvshmem_n_pes(), nullptr, 0, &team),
        "nvshmem_team_split_strided");
  return team;
}

}  // namespace collrun::nvshmem_baseline

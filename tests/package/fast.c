/* Stands in, on the CPU, for the library that the SDK's manual wraps. It has each limit that is stated there. */
#include <sched.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { max_ranks = 8, max_buffers = 16, max_bytes = 8 << 20 };

typedef struct fast_comm {
  int rank;
  int ranks;
  int buffer_count;
  void* signals[max_ranks];
  void* buffers[max_buffers][max_ranks];
  size_t sizes[max_buffers];
} fast_comm;

fast_comm* fast_create(int rank, int ranks, void* const* signals) {
  fast_comm* comm = ranks <= max_ranks ? calloc(1, sizeof *comm) : NULL;
  if (comm == NULL) return NULL;
  comm->rank = rank;
  comm->ranks = ranks;
  memcpy(comm->signals, signals, ranks * sizeof(void*));
  return comm;
}

void fast_register(fast_comm* comm, void* const* peers, size_t bytes) {
  if (comm->buffer_count == max_buffers) abort();
  memcpy(comm->buffers[comm->buffer_count], peers, comm->ranks * sizeof(void*));
  comm->sizes[comm->buffer_count++] = bytes;
}

static void meet(const fast_comm* comm) {
  const uint64_t mine = __atomic_add_fetch((uint64_t*)comm->signals[comm->rank], 1, __ATOMIC_RELEASE);
  for (int peer = 0; peer < comm->ranks; ++peer) {
    while (__atomic_load_n((uint64_t*)comm->signals[peer], __ATOMIC_ACQUIRE) < mine) sched_yield();
  }
}

int fast_allreduce(fast_comm* comm, const float* in, float* out, size_t count, void* stream) {
  (void)stream;
  if (in == out || count % 4 != 0 || count * 4 > max_bytes || ((uintptr_t)in | (uintptr_t)out) % 16 != 0) return 1;
  for (int buffer = 0; buffer < comm->buffer_count; ++buffer) {
    void* const* peers = comm->buffers[buffer];
    const uintptr_t offset = (uintptr_t)in - (uintptr_t)peers[comm->rank];
    if (offset >= comm->sizes[buffer]) continue;
    meet(comm);
    for (size_t at = 0; at < count; ++at) {
      out[at] = 0;
      for (int peer = 0; peer < comm->ranks; ++peer) out[at] += ((const float*)peers[peer])[offset / 4 + at];
    }
    meet(comm);
    return 0;
  }
  return 2;
}

void fast_destroy(fast_comm* comm) { free(comm); }

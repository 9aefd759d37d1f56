/* libcollrun.so: an application calls the algorithms of plugins on its own buffers. C99 on 64-bit Linux.
 *
 * The ranks are on one host, and each has a communicator. "Collective" means that every rank makes that call, in the
 * same order. The library starts no process, sets no variable, installs no signal handler and never exits. Each
 * communicator has one thread, which watches the other ranks. Structs grow as in collrun/plugin.h.
 *
 * COLLRUN_DECLINED            The arguments are wrong, or no algorithm takes them. Nothing was launched, and the
 *                             communicator works on.
 * COLLRUN_ERROR_COMMUNICATION A rank has died, failed, left, made another call or not come in time. The message names
 * it. Any other error             A plugin or CUDA failed on this rank. After either of the last two, every call on
 * every rank fails, and what is left to do is `destroy`. The outputs of calls that had not completed, in a replayed
 * graph too, get all their bits set, which in a float is NaN.
 */
#ifndef COLLRUN_COMMUNICATOR_H
#define COLLRUN_COMMUNICATOR_H

#include <collrun/plugin.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct collrun_communicator collrun_communicator;

/* On CUDA, leaves out the kernel after each call that spoils its outputs after a failure. Then trust no result before
 * collrun_communicator_synchronize has succeeded. */
#define COLLRUN_COMMUNICATOR_UNGUARDED 0x1U

/* A pointer from `log` on may be null, and a number 0, for the default. All but the rank, the GPU and the callbacks
 * must be equal on all ranks. */
typedef struct collrun_communicator_settings {
  uint64_t struct_size;
  int32_t rank;
  int32_t size;
  void* context; /* The caller's own, for the two functions. */
  /* Fills `all` with each rank's `bytes` bytes, in rank order, and returns 0. Only `create` calls it. */
  int32_t (*all_gather)(void* context, const void* mine, void* all, uint64_t bytes);
  /* COLLRUN_LOG_WARNING or COLLRUN_LOG_DEBUG, from any thread, until `destroy` returns. */
  void (*log)(void* context, uint32_t level, const char* text);

  const char* device;   /* COLLRUN_DEVICE_CUDA, the default, or COLLRUN_DEVICE_CPU. */
  int32_t device_index; /* The rank's GPU. */
  uint32_t flags;

  /* A call takes the first of these that supports it: the tuning's choices for its size; the algorithms of `plugins`,
   * in order; the bundled `auto`. Of a plugin, that means its `auto`, or without one all its exact algorithms. */
  const char* tuning; /* The path of a file from `collrun tune`. */
  uint64_t plugin_count;
  const char* const* plugins; /* Paths or names, as for --plugin. */
  const char* algorithms;     /* Comma-separated globs, as for --algo, which choose among those of `plugins` instead. */
  const char* collectives;    /* Comma-separated. Each costs scratch memory and loading time. The default is all. */

  double timeout_seconds; /* How long a rank may keep the others waiting. The default is 600. */
  /* An algorithm that cannot work on the caller's buffers gets copies, of up to this size. The default is 32 MiB. */
  uint64_t staging_bytes;
} collrun_communicator_settings;

/* One rank's call. All ranks give the same first part; are all in place or none; and give symmetric buffers at the same
 * offsets or all give ordinary ones. The call is on symmetric memory only if all its buffers are, apart from inputs
 * that are equal on all ranks. Ranks that differ get an error. */
typedef struct collrun_request {
  uint64_t struct_size;
  const char* collective; /* As in collrun/plugin.h, which also has its buffers' sizes and its rule for in place. */
  const char* parameters; /* Of a declared collective, as "eps=1e-5,bias=1", or null. */
  collrun_type type;      /* These six are as in collrun_shape. There is no mulsum. */
  collrun_op op;
  uint64_t count;
  uint64_t row_length;
  uint64_t max_pair_count;
  uint64_t max_total_count;
  int32_t root; /* Unused by a collective without one. */
  uint32_t reserved;

  /* Buffers start on a multiple of 16 bytes, unless they lie in place within another. Every rank gives both, even
   * where only the root's is used. */
  void* stream; /* A cudaStream_t, which may be capturing. It must last until a call on another, or until `destroy`. */
  const void* send;
  void* receive;
  void* const* operands;       /* Of a declared collective, in its order, in place of those two. */
  const uint64_t* send_counts; /* These four are for alltoallv, as in collrun_call. */
  const uint64_t* send_displacements;
  const uint64_t* receive_counts;
  const uint64_t* receive_displacements;
} collrun_request;

/* Collective. Loads the plugins and their kernels, makes sure that all ranks have the same, and allocates all scratch.
 */
collrun_status collrun_communicator_create(const collrun_communicator_settings* settings,
                                           collrun_communicator** communicator, collrun_message* message);

/* Collective. On CUDA it queues the work and returns; on the CPU it returns when the result is complete. It allocates
 * no device memory. Calls on different streams are ordered one after another, but a graph's replay is the caller's to
 * order. */
collrun_status collrun_communicator_launch(collrun_communicator* communicator, const collrun_request* request,
                                           collrun_message* message);

/* Launches nothing. The message names the algorithm that `launch` would take, and its path. */
collrun_status collrun_communicator_describe(collrun_communicator* communicator, const collrun_request* request,
                                             collrun_message* message);

/* Waits for the device, and fails if any call so far may be wrong. Use it after replaying a graph: the host cannot see
 * a peer that lives and does not replay, so only this wait has the timeout. */
collrun_status collrun_communicator_synchronize(collrun_communicator* communicator, collrun_message* message);

/* These three are collective, and wait for the other ranks. */

/* Symmetric memory, of one size on all ranks, on a multiple of 4,096 bytes. It waits for the device, so it is declined
 * while `stream`, the caller's current one, is capturing. */
collrun_status collrun_communicator_allocate(collrun_communicator* communicator, uint64_t bytes, void* stream,
                                             void** memory, collrun_message* message);
/* Likewise. */
collrun_status collrun_communicator_free(collrun_communicator* communicator, void* memory, void* stream,
                                         collrun_message* message);
/* Exchanges host memory, such as alltoallv's counts. */
collrun_status collrun_communicator_all_gather(collrun_communicator* communicator, const void* mine, void* all,
                                               uint64_t bytes, collrun_message* message);

/* Collective. Waits for all ranks' work, and ends the algorithms in order. Allocated memory stays until `destroy`. */
collrun_status collrun_communicator_close(collrun_communicator* communicator, collrun_message* message);

/* Frees everything, and waits for no rank that has no work of this one's to finish. It may come without `close`, and
 * takes null. A peer's later call fails. */
void collrun_communicator_destroy(collrun_communicator* communicator);

#ifdef __cplusplus
}
#endif

#endif /* COLLRUN_COMMUNICATOR_H */

/* For a plugin that makes multicast memory of its own, or has a library make it.
 *
 * On GPUs without multicast, `collrun check` runs an algorithm that needs it with each multimem instruction replaced by
 * a loop over the peers. Only then does `get_extension` know this id, so do not list it in `needed_extensions`. The
 * host's own buffers and scratch have a multicast pointer without it. */
#ifndef COLLRUN_EXTENSIONS_EMULATED_MULTICAST_H
#define COLLRUN_EXTENSIONS_EMULATED_MULTICAST_H

#include <collrun/plugin.h>

#define COLLRUN_EXTENSION_EMULATED_MULTICAST "emulated_multicast/1"

typedef struct collrun_emulated_multicast {
  uint64_t struct_size;
  void* context;
  /* An address that stands for `bytes` bytes at each of the `peer_count` pointers, until `destroy` returns. Null if
   * `bytes` is over 2^40. It is not collective, and not allowed inside `launch`. */
  void* (*map)(void* context, void* const* peers, uint64_t bytes);
} collrun_emulated_multicast;

#endif /* COLLRUN_EXTENSIONS_EMULATED_MULTICAST_H */

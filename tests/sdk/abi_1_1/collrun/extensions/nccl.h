/* The host's NCCL communicator and windows. List an id in `needed_extensions`, then pass it to `get_extension`.
 * Both structs stay valid until `destroy` returns. The host owns the handles. */
#ifndef COLLRUN_EXTENSIONS_NCCL_H
#define COLLRUN_EXTENSIONS_NCCL_H

#include <collrun/plugin.h>

#define COLLRUN_EXTENSION_NCCL "nccl/1"

typedef struct collrun_nccl {
  uint64_t struct_size;
  void* communicator; /* This rank's ncclComm_t. Its ranks are the team's. Other instances share it, in turns. */
  int32_t version;    /* From ncclGetVersion. */
  int32_t reserved;
} collrun_nccl;

/* Needing this makes the host register symmetric buffers and scratch as windows of that communicator. */
#define COLLRUN_EXTENSION_NCCL_WINDOWS "nccl_windows/1"

typedef struct collrun_nccl_windows {
  uint64_t struct_size;
  /* The ncclWindow_t that covers exactly this allocation; null unless it is symmetric. Allowed inside `launch`. */
  void* (*window_of)(const collrun_allocation* allocation);
} collrun_nccl_windows;

#endif /* COLLRUN_EXTENSIONS_NCCL_H */

/* For an algorithm whose kernels are not in the plugin's own file: those that it compiles while it runs, as with NVRTC
 * or Triton, and those of another library. `collrun check` needs their PTX for the trial memory-order, and asks the
 * algorithm's `get_extension` for this id. */
#ifndef COLLRUN_EXTENSIONS_PTX_H
#define COLLRUN_EXTENSIONS_PTX_H

#include <collrun/plugin.h>

#define COLLRUN_EXTENSION_PTX "ptx/1"

typedef struct collrun_ptx {
  uint64_t struct_size;
  /* The PTX that a launched kernel was compiled from, or null. `function` is its CUfunction, which tells kernels of one
   * name apart. The text stays valid and unchanged for ever. Called on a rank's thread. May be null. */
  const char* (*ptx_of)(const collrun_algorithm* algorithm, void* function, const char* name);
  /* Shared libraries in which to look for the other kernels, before the plugin's own file. */
  uint64_t library_count;
  const char* const* libraries;
} collrun_ptx;

#endif /* COLLRUN_EXTENSIONS_PTX_H */

/* The host's MPI communicator. List the id in `needed_extensions`, then pass it to `get_extension`.
 * It exists where each rank is a process. The plugin must be built with the MPI that the host was built with. */
#ifndef COLLRUN_EXTENSIONS_MPI_H
#define COLLRUN_EXTENSIONS_MPI_H

#include <collrun/plugin.h>

#define COLLRUN_EXTENSION_MPI "mpi/1"

typedef struct collrun_mpi {
  uint64_t struct_size;
  /* Points to an MPI_Comm whose ranks are the team's and whose calls return their errors. The host owns it, sends
   * nothing on it, and keeps it until `destroy` returns. Other instances share it, in turns. */
  const void* communicator;
} collrun_mpi;

#endif /* COLLRUN_EXTENSIONS_MPI_H */

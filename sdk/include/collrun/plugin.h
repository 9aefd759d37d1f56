/* The contract between collrun (the host) and a plugin. C99 on 64-bit Linux, with no CUDA, NCCL or MPI header.
 *
 * A plugin is a shared library that exports one function, collrun_get_plugin.
 *
 * Growth.    A struct that starts with `struct_size` only ever grows at its end. Whoever fills it sets `struct_size` to
 *            its sizeof. Zero in a later field always means "as before", so start from a zeroed struct. Before reading
 *            a field that a later minor version added, test COLLRUN_HAS_FIELD. Structs without `struct_size` are final.
 *            Leave `reserved` fields zero, and do not read them. A host makes no call whose meaning depends on a field
 *            that is newer than the plugin's `abi_minor`.
 * Extensions. Either side may offer further structs through its `get_extension`. An id is NAME/VERSION. A NAME without
 *            a dot is collrun's, and has a header in collrun/extensions/. Anyone else's starts with a domain of theirs,
 *            reversed: "org.example.clock/1". The struct starts with `struct_size`, and grows as the others do. Any
 *            other change takes a new VERSION, and one side may offer several.
 * Ownership. The side that allocates frees. A plugin's tables and strings are static. What the host passes is borrowed
 *            for that call unless its comment gives it longer. Strings are NUL-terminated UTF-8. A pointer is null only
 *            where its comment allows that, or where it stands for an array of no entries.
 * Threads.   Each rank has a host thread and an instance of its own. Ranks may share a process, so no rank's state may
 *            be global. "Collective" means that every rank makes that call, in the same order.
 * Errors.    A function returns a status and, unless that is COLLRUN_OK, writes the cause into `message`. No exception
 *            and no exit crosses this interface. After any failure the host may end without calling `destroy`.
 * CUDA.      The host makes the rank's device current before each call. A plugin never changes or resets the device,
 *            and reports its own launch errors, because cudaGetLastError is private to each copy of the runtime.
 *            The host's memory may come from cuMemCreate, on which cudaIpcGetMemHandle fails: use `peers` instead.
 */
#ifndef COLLRUN_PLUGIN_H
#define COLLRUN_PLUGIN_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A host loads every plugin of its major version, whatever the minor. */
#define COLLRUN_ABI_MAJOR 1
#define COLLRUN_ABI_MINOR 1

/* Whether whoever filled `*pointer`, which is a `type`, knew of `field`. */
#define COLLRUN_HAS_FIELD(pointer, type, field) \
  ((pointer)->struct_size >= offsetof(type, field) + sizeof((pointer)->field))

/* ---- Codes. Given one that it does not know, a plugin declines. ------------------------------------------------- */

typedef int32_t collrun_status;
#define COLLRUN_OK 0
#define COLLRUN_DECLINED 1            /* From `supports` or `create`: not an error, and the message says why not. */
#define COLLRUN_ERROR 2               /* Any failure that has no code of its own. */
#define COLLRUN_ERROR_DEVICE 3        /* A CUDA call failed. */
#define COLLRUN_ERROR_COMMUNICATION 4 /* An NCCL or MPI call failed. */
#define COLLRUN_ABORTED 5             /* The plugin left a wait because the abort word was set. */
#define COLLRUN_WRONG 6               /* From a collective's `verify`: the message says what is wrong. */

typedef uint32_t collrun_type;
#define COLLRUN_TYPE_INT8 1
#define COLLRUN_TYPE_UINT8 2
#define COLLRUN_TYPE_INT32 3
#define COLLRUN_TYPE_UINT32 4
#define COLLRUN_TYPE_INT64 5
#define COLLRUN_TYPE_UINT64 6
#define COLLRUN_TYPE_HALF 7
#define COLLRUN_TYPE_FLOAT 8
#define COLLRUN_TYPE_DOUBLE 9
#define COLLRUN_TYPE_BFLOAT16 10
#define COLLRUN_TYPE_F8E4M3 11 /* No infinity; the largest value is 448. */
#define COLLRUN_TYPE_F8E5M2 12
#define COLLRUN_TYPE_INT16 13
#define COLLRUN_TYPE_UINT16 14

typedef uint32_t collrun_op;
#define COLLRUN_OP_NONE 0 /* The collective only moves data. */
#define COLLRUN_OP_SUM 1  /* Integers wrap, here and in every op. */
#define COLLRUN_OP_PROD 2
#define COLLRUN_OP_MAX 3
#define COLLRUN_OP_MIN 4
#define COLLRUN_OP_AVG 5    /* Sum / ranks, integers toward zero. Floats may scale each input by 1 / ranks instead. */
#define COLLRUN_OP_MULSUM 6 /* The sum of each rank's input times that rank's own scalar. */
#define COLLRUN_OP_AND 7
#define COLLRUN_OP_OR 8
#define COLLRUN_OP_XOR 9
#define COLLRUN_OP_MAXLOC 10 /* The type is double; an element is a collrun_located. Ties go to the lowest index. */

typedef struct collrun_located {
  double value;
  int64_t index;
} collrun_located;

typedef uint32_t collrun_memory;
#define COLLRUN_MEMORY_SYMMETRIC 1 /* Every rank of the peer group can address it. */
#define COLLRUN_MEMORY_PLAIN 2     /* Ordinary memory of the device, registered nowhere. */
#define COLLRUN_MEMORY_MANAGED 3   /* cudaMallocManaged; on the CPU, the same as plain. */

typedef uint32_t collrun_scalar_place;
#define COLLRUN_SCALAR_NONE 0
#define COLLRUN_SCALAR_HOST 1   /* Host memory, to be read during `launch`. */
#define COLLRUN_SCALAR_DEVICE 2 /* Device memory, to be read when the work runs: a replayed graph sees a new value. */

#define COLLRUN_DEVICE_CPU "cpu"
#define COLLRUN_DEVICE_CUDA "cuda"

/* With n ranks, and `count` from the shape:
 *
 *   collective      send elements        receive elements        in place
 *   allreduce       count                count                   send == receive
 *   reduce          count                count, at the root      send == receive
 *   alltoallv       by the arrays        by the arrays           never
 *   allgather       count                n * count               send == receive + rank * count
 *   reducescatter   n * count            count                   receive == send + rank * count
 *   broadcast       count, at the root   count                   send == receive
 *   alltoall        n * count            n * count               never
 *   sendrecv        count, to rank + 1   count, from rank - 1    never
 *   gather          count                n * count, at the root  send == receive + rank * count
 *   scatter         n * count, at root   count                   receive == send + rank * count
 *   hypercube       an allgather by recursive doubling, for n a power of two
 *
 * Every other collective is declared, as a collrun_collective: by a plugin, or by the host (allreduce_rmsnorm.h).
 */
#define COLLRUN_ALLREDUCE "allreduce"
#define COLLRUN_REDUCE "reduce"
#define COLLRUN_ALLTOALLV "alltoallv"
#define COLLRUN_ALLGATHER "allgather"
#define COLLRUN_REDUCESCATTER "reducescatter"
#define COLLRUN_BROADCAST "broadcast"
#define COLLRUN_ALLTOALL "alltoall"
#define COLLRUN_SENDRECV "sendrecv"
#define COLLRUN_GATHER "gather"
#define COLLRUN_SCATTER "scatter"
#define COLLRUN_HYPERCUBE "hypercube"

/* A buffer of the host's, empty on entry. */
typedef struct collrun_message {
  char text[512];
} collrun_message;

/* ---- The team ---------------------------------------------------------------------------------------------------- */

/* What a rank was waiting for when it saw the abort word. The host prints it in its timeout report. */
typedef struct collrun_wait_record {
  uint32_t recorded; /* Set to 1, last. */
  uint32_t block;
  int32_t peer;
  uint32_t wanted;
  uint32_t seen;
  uint32_t reserved[3];
} collrun_wait_record;

/* One rank's view of all the ranks. Valid, with its arrays, until `destroy` returns. */
typedef struct collrun_team {
  uint64_t struct_size;
  int32_t rank;
  int32_t size;

  int32_t host_count;
  int32_t host_rank;           /* My place among the ranks of my host. */
  int32_t host_size;           /* The number of ranks on my host. */
  int32_t process_size;        /* The number of ranks in my process. */
  const int32_t* host_of_rank; /* `size` entries in 0..host_count-1. Hosts are numbered by their lowest rank. */

  /* The peer group: the ranks whose symmetric memory I can address, myself included. It may span hosts. */
  int32_t peer_index; /* My place in it. */
  int32_t peer_count;
  const int32_t* peer_ranks;         /* `peer_count` ranks, ascending. */
  const int32_t* peer_group_of_rank; /* `size` entries. Groups are numbered by their lowest rank. */

  int32_t device_index; /* The CUDA device, or 0 on the CPU. */
  /* These three are equal on all ranks, each the least favourable of the team, so that all can choose one grid. */
  int32_t compute_capability; /* 90 for sm_90; 0 on the CPU. */
  int32_t processor_count;    /* SMs of the GPU, or the CPU cores that the ranks of a host may use. */
  int32_t ranks_per_device;   /* Ranks that share those processors. All their blocks must be resident at once. */

  /* Both pointers work on the host and on the device. On CUDA they are mapped host memory, so poll rarely.
   * Every wait should end once the abort word is not zero. After that the only call left is `destroy`. Another thread
   * sets the word, so read it with an atomic or a volatile load. */
  const uint32_t* abort_word;
  collrun_wait_record* wait_record;
} collrun_team;

/* ---- Memory ------------------------------------------------------------------------------------------------------ */

/* One block of the host's memory. It has the same size on every rank and starts on a multiple of 4,096 bytes. */
typedef struct collrun_allocation {
  uint64_t struct_size;
  uint64_t bytes;
  void* local;
  void* const* peers; /* Its address on each member of the peer group, by peer index; null unless symmetric. */
  void* multicast;    /* Spans the peer group; null where there is none. */
  collrun_memory memory;
  uint32_t reserved;
} collrun_allocation;

/* A place in an allocation. Each pointer is the allocation's plus `offset`, or null where that one is null. The offset
 * is equal on all ranks, except where a collective's in-place rule depends on the rank. */
typedef struct collrun_buffer {
  uint64_t struct_size;
  const collrun_allocation* allocation;
  uint64_t offset; /* In bytes. */
  void* local;
  void* const* peers;
  void* multicast;
} collrun_buffer;

/* ---- Calls ------------------------------------------------------------------------------------------------------- */

/* The value of an algorithm's option or a collective's parameter, which the host has checked. */
typedef struct collrun_value {
  int64_t integer;  /* An integer; for a choice, its place among the candidates. */
  double real;      /* A real or an integer. */
  const char* text; /* Any kind, as a user would type it. */
} collrun_value;

/* The part of a call that is equal on all ranks. Choose the kernel and the grid from this alone. */
typedef struct collrun_shape {
  uint64_t struct_size;
  collrun_type type;
  collrun_op op;
  uint64_t element_bytes;
  uint64_t count;           /* Any number from 0 up. For alltoallv, 0. */
  uint64_t max_pair_count;  /* Alltoallv: no rank sends more elements to one rank. */
  uint64_t max_total_count; /* Alltoallv: no rank sends, or receives, more elements in all. */
  uint64_t send_offset;     /* Bytes from a 4,096-byte boundary to rank 0's buffers: whole elements, and independent. */
  uint64_t receive_offset;
  int32_t root; /* -1 for a collective without one. */
  uint32_t in_place;
  collrun_memory memory;
  collrun_scalar_place scalar_place;
  uint32_t captured; /* 1 if the call is to be captured in a CUDA graph. */
  uint32_t reserved;

  /* Since 1.1. */
  uint64_t row_length;             /* Elements in a row, such as a token's. It divides `count`. 0 without rows. */
  const collrun_value* parameters; /* One for each parameter of a declared collective, in their order. */
} collrun_shape;

/* One rank's call. The structs and arrays are host memory, borrowed; the buffers stay valid until the work is done. */
typedef struct collrun_call {
  uint64_t struct_size;
  const collrun_shape* shape;
  const collrun_buffer* send;
  const collrun_buffer* receive;
  void* stream;       /* A cudaStream_t; null on the CPU. */
  const void* scalar; /* For mulsum: one element of the call's type. Null for other ops. */
  /* For alltoallv only: one entry per rank, in elements. Displacements may leave gaps and need not ascend. */
  const uint64_t* send_counts;
  const uint64_t* send_displacements;
  const uint64_t* receive_counts;
  const uint64_t* receive_displacements;

  /* Since 1.1. The buffers of a declared collective, in its order. `send` is the first, and `receive` its first output.
   * All are of the shape's memory. Inputs lie at its send_offset and outputs at its receive_offset, each rounded up to
   * whole elements of its own type. */
  uint64_t operand_count;
  const collrun_buffer* const* operands;
} collrun_call;

/* ---- Options ----------------------------------------------------------------------------------------------------- */

typedef uint32_t collrun_option_kind;
#define COLLRUN_OPTION_INTEGER 1 /* From `minimum` to `maximum`. Users may write a K, M or G suffix. */
#define COLLRUN_OPTION_REAL 2    /* Any finite number. */
#define COLLRUN_OPTION_CHOICE 3  /* One of `candidates`. */

/* A setting that users change with --set NAME=VALUE. */
typedef struct collrun_option {
  uint64_t struct_size;
  const char* name;          /* Letters, digits and _. */
  const char* help;          /* One line, or null. */
  const char* default_value; /* As a user would type it. */
  const char* candidates;    /* Comma-separated: every value of a choice; for a number, those worth trying, or null. */
  int64_t minimum;
  int64_t maximum;
  collrun_option_kind kind;
  uint32_t reserved;
} collrun_option;

/* ---- Declared collectives, since 1.1 ----------------------------------------------------------------------------- */

#define COLLRUN_MAX_OPERANDS 16

#define COLLRUN_OPERAND_INPUT 1 /* A call leaves it as it is, unless an output shares its memory. */
#define COLLRUN_OPERAND_OUTPUT 2

typedef struct collrun_operand {
  uint64_t struct_size;
  const char* name; /* Letters, digits and _. */
  /* For an output, the name of an input, or null. In place the two share their memory, if their extents are equal. */
  const char* may_alias;
  uint32_t role;
  uint32_t reserved;
} collrun_operand;

/* An input that all ranks get alike, or an output that COLLRUN_PROMISES_SAME_BITS_ON_ALL_RANKS is about. */
#define COLLRUN_EXTENT_EQUAL_ON_ALL_RANKS 0x1U
/* An output with a row for each of the call's, which COLLRUN_PROMISES_SAME_BITS_AT_EVERY_SIZE is about. */
#define COLLRUN_EXTENT_BY_ROW 0x2U
/* Room of which a call may use any part, or none. It does not count as traffic. */
#define COLLRUN_EXTENT_PARTLY_USED 0x4U

/* One operand on one rank, in one shape. */
typedef struct collrun_extent {
  uint64_t count; /* Elements. 0 where the shape does not use the operand. */
  collrun_type type;
  uint32_t flags;
} collrun_extent;

#define COLLRUN_DATA_ORDINARY 1
#define COLLRUN_DATA_SPECIAL 2   /* With whatever is rare and must still work, such as NaN. */
#define COLLRUN_DATA_REPEATING 3 /* Row i depends on i % COLLRUN_ROW_PERIOD, and nothing depends on the count. */
#define COLLRUN_ROW_PERIOD 7

/* One input of one rank, to be made on the host. */
typedef struct collrun_input {
  uint64_t struct_size;
  const collrun_shape* shape;
  int32_t ranks;
  int32_t rank; /* 0 for an input that is equal on all ranks. */
  uint32_t operand;
  uint32_t data_kind; /* Treat one that you do not know as ordinary. */
  uint64_t key;       /* The only source of chance. It is equal for all inputs and ranks of one call. */
  collrun_extent extent;
  void* data;
} collrun_input;

/* One call's inputs on all ranks, and its outputs on one. All is host memory, and entry i of a rank is its operand i.
 */
typedef struct collrun_evidence {
  uint64_t struct_size;
  const collrun_shape* shape;
  int32_t ranks;
  int32_t rank;
  uint64_t operand_count;
  const collrun_extent* extents; /* operand_count entries for each rank. */
  const void* const* inputs;     /* Likewise. Null for an output. */
  void* const* outputs;          /* Of `rank` alone. Null for an input. All bits are set where nothing was written. */
  uint64_t promises;             /* The algorithm's. */
  uint32_t may_truncate;         /* 1 if a switch may have reduced, which need not round to nearest. */
  uint32_t reserved;
  double* worst_error; /* `verify` may raise it to the largest error that it saw, as a share of its bound. */
} collrun_evidence;

#define COLLRUN_COLLECTIVE_REDUCES UINT64_C(0x01) /* Its shapes have an op, other than mulsum and maxloc. */

/* A collective, from which the host's guards, timing and trials follow. Its functions run on any thread, several at
 * once. They keep no state, and of a shape they read only the type, the op, the count, the rows and the parameters. */
typedef struct collrun_collective collrun_collective;
struct collrun_collective {
  uint64_t struct_size;
  const char* name;    /* Letters, digits and _. Algorithms of any plugin may name it as their collective. */
  const char* summary; /* One line for `collrun list`, or null. */
  const void* data;    /* The plugin's own, or null. */
  uint64_t traits;

  uint64_t operand_count; /* The first is an input, and at least one is an output. */
  const collrun_operand* const* operands;
  uint64_t parameter_count; /* Scalars and choices of a call, which users set with --with NAME=VALUE. */
  const collrun_option* const* parameters;
  /* Comma-separated: those worth checking, of which the first is the default. Null if it has no rows. */
  const char* row_lengths;
  double (*bus_factor)(int32_t ranks); /* Bus bandwidth over algorithm bandwidth. Null for 1. */

  /* Fills one extent for each operand of that rank, or returns COLLRUN_DECLINED for a shape that has no meaning. */
  collrun_status (*describe)(const collrun_collective* collective, const collrun_shape* shape, int32_t ranks,
                             int32_t rank, collrun_extent* extents, collrun_message* message);
  /* Null gives every input small whole numbers, whose sums are exact. */
  collrun_status (*generate)(const collrun_collective* collective, const collrun_input* input,
                             collrun_message* message);

  /* Give one of these two. The host refuses one that accepts an output which was never written. */

  /* Writes the outputs that a call must leave, bit for bit but for the sign of zero. */
  collrun_status (*reference)(const collrun_collective* collective, const collrun_evidence* evidence,
                              collrun_message* message);
  /* Judges the outputs that a call has left: COLLRUN_OK or COLLRUN_WRONG. */
  collrun_status (*verify)(const collrun_collective* collective, const collrun_evidence* evidence,
                           collrun_message* message);
};

/* ---- The host's services ----------------------------------------------------------------------------------------- */

#define COLLRUN_LOG_DEBUG 1 /* Shown with --verbose. */
#define COLLRUN_LOG_WARNING 2
/* Since 1.1. Lines that the host adds to the message of this rank's next failure, such as a traceback. */
#define COLLRUN_LOG_DETAIL 3

/* One instance's link to the host, valid until its `destroy` returns. Call these on the rank's own thread, passing this
 * struct as `host`. The first three are collective and forbidden inside `launch`. `log` and `heartbeat` work on any
 * thread. */
typedef struct collrun_host collrun_host;
struct collrun_host {
  uint32_t abi_major;
  uint32_t abi_minor;
  uint64_t struct_size;
  void* context; /* The host's own. */

  /* Symmetric memory, zeroed on every rank by the time that it returns. All ranks ask for the same size. It has a
   * multicast pointer where the instance's symmetric buffers would. The host frees it after `destroy`. */
  collrun_status (*allocate_scratch)(const collrun_host* host, uint64_t bytes, const collrun_allocation** scratch,
                                     collrun_message* message);
  /* Fills `all` with each rank's `bytes` bytes of host memory, in rank order. All give one size. It is slow. */
  collrun_status (*all_gather)(const collrun_host* host, const void* mine, void* all, uint64_t bytes,
                               collrun_message* message);
  /* Joins the ranks' host threads. It waits for no stream. */
  collrun_status (*barrier)(const collrun_host* host, collrun_message* message);
  void (*log)(const collrun_host* host, uint32_t level, const char* text);
  /* The struct that an id stands for, or null. Only those in `needed_extensions` are sure to be there. */
  const void* (*get_extension)(const collrun_host* host, const char* id);

  /* Since 1.1. Says that this rank is busy with something slow, such as a compilation: for `seconds` from now, no rank
   * is taken for hung. Each call replaces the last, so end with 0. A host may limit the time that it grants in all. */
  void (*heartbeat)(const collrun_host* host, double seconds);
};

/* ---- A plugin's own allocator, since 1.1 ------------------------------------------------------------------------- */

/* One rank's part of what an allocator makes. The host zeroes it, and the array, before `allocate`. */
typedef struct collrun_block {
  uint64_t struct_size;
  void* local;     /* On a multiple of 4,096 bytes. */
  void** peers;    /* An array of the host's, by peer index. Fill all of it or none. */
  void* multicast; /* Or null. */
  void* handle;    /* The plugin's own. */
} collrun_block;

/* Makes the symmetric buffers of the algorithms that point to it, for a library that works only on its own memory.
 * Both functions are collective, and come while no work is in flight: `allocate` before the `create` that is told of
 * the block, and `release` after that instance's `destroy`. `host` is valid during the call, and gives no scratch
 * and no extension. */
typedef struct collrun_allocator collrun_allocator;
struct collrun_allocator {
  uint64_t struct_size;
  const void* data; /* The plugin's own, or null. */
  collrun_status (*allocate)(const collrun_allocator* allocator, const collrun_host* host, const collrun_team* team,
                             uint64_t bytes, collrun_block* block, collrun_message* message);
  collrun_status (*release)(const collrun_allocator* allocator, const collrun_host* host, const collrun_team* team,
                            const collrun_block* block, collrun_message* message);
};

/* ---- Algorithms -------------------------------------------------------------------------------------------------- */

/* Needs. The host skips an algorithm whose needs it cannot meet, or does not know, and says what would meet them. */
#define COLLRUN_NEEDS_PEER_POINTERS UINT64_C(0x01) /* One peer group holds all ranks; buffers are symmetric. */
#define COLLRUN_NEEDS_PEER_SCRATCH UINT64_C(0x02)  /* One peer group holds all ranks; buffers may be any memory. */
#define COLLRUN_NEEDS_MULTICAST UINT64_C(0x04)     /* Symmetric memory has a multicast pointer. */
#define COLLRUN_NEEDS_UNREGISTERED UINT64_C(0x08)  /* The host passes plain buffers in place of symmetric ones. */
#define COLLRUN_NEEDS_OWN_DEVICE UINT64_C(0x10)    /* No two ranks share a GPU. */
#define COLLRUN_NEEDS_OWN_PROCESS UINT64_C(0x20)   /* No two ranks share a process. */
#define COLLRUN_NEEDS_ONLY_INSTANCE UINT64_C(0x40) /* A rank never has two live instances from this plugin. */
#define COLLRUN_NEEDS_OWN_ALLOCATOR UINT64_C(0x80) /* Since 1.1. Symmetric buffers come from its `allocator`. */

/* Promises. The host asks for, and holds an algorithm to, only what it promises, and ignores unknown promises. */
#define COLLRUN_PROMISES_IN_PLACE UINT64_C(0x01)
#define COLLRUN_PROMISES_GRAPH_CAPTURE UINT64_C(0x02)
#define COLLRUN_PROMISES_SAME_BITS_ON_ALL_RANKS UINT64_C(0x04) /* Of an allreduce's result, or as extents say. */
#define COLLRUN_PROMISES_SAME_BITS_IN_EVERY_RUN UINT64_C(0x08)
#define COLLRUN_PROMISES_SAME_BITS_AT_EVERY_SIZE UINT64_C(0x10) /* No result depends on the count or the index. */
#define COLLRUN_PROMISES_FP32_ACCUMULATION UINT64_C(0x20)       /* 8- and 16-bit floats are rounded once, last. */
/* Min and max ignore NaN unless every input is NaN, and put -0 below +0. Sums and products pass NaN on. */
#define COLLRUN_PROMISES_NAN_AND_ZERO_RULES UINT64_C(0x40)
/* Since 1.1. It works on an application's buffers, which come and go after `create`. Where a setup has `later_memory`:
 * - Symmetric allocations come through `add_allocation`. Plain buffers are never announced, and each has an allocation
 *   that spans just its own pages. An input that is equal on all ranks may be plain in a call on symmetric memory.
 * - A shape's offsets may both be 16. Each buffer then starts on some multiple of 16 bytes, as its in-place rule
 * allows, and a plain one's `offset` differs by rank.
 * - A call may come on any stream. The host orders each after the one before.
 * - The setup's `max_bytes` may be far beyond the device's memory. */
#define COLLRUN_PROMISES_APPLICATION_BUFFERS UINT64_C(0x80)

/* Traits. A host ignores those that it does not know. */
#define COLLRUN_TRAIT_BASELINE UINT64_C(0x01)         /* Speed-ups are measured against it. */
#define COLLRUN_TRAIT_BLOCKS_IN_LAUNCH UINT64_C(0x02) /* On CUDA, `launch` waits. It is never gated or captured. */
#define COLLRUN_TRAIT_USES_MULTICAST UINT64_C(0x04)   /* It uses multicast where there is any, and works without. */

/* What `create` gets. The structs that it points to stay valid until `destroy` returns; it and its arrays do not. */
typedef struct collrun_setup {
  uint64_t struct_size;
  const collrun_host* host;
  const collrun_team* team;
  const collrun_value* values; /* One for each of the algorithm's options, in their order. */
  void* stream;                /* The stream that calls will use; null on the CPU. */
  uint64_t max_bytes;          /* No call's buffer or operand is larger. */
  uint64_t type_count;
  const collrun_type* types; /* Every type that calls will use. */
  uint64_t allocation_count;
  const collrun_allocation* const* allocations; /* Every allocation that calls will use, in one order on all ranks. */

  /* Since 1.1. Calls may also use buffers beyond `allocations`, of each memory whose bit, 1 << COLLRUN_MEMORY_..., is
   * set here. It is 0 unless the algorithm has COLLRUN_PROMISES_APPLICATION_BUFFERS. */
  uint64_t later_memory;
} collrun_setup;

/* One rank's state. The plugin defines it, or casts its own pointer. */
typedef struct collrun_instance collrun_instance;

typedef struct collrun_algorithm collrun_algorithm;
struct collrun_algorithm {
  uint64_t struct_size;
  const char* name;       /* Letters, digits and _. Algorithms may share one if their collective or device differs. */
  const char* collective; /* COLLRUN_ALLREDUCE, ... */
  const char* device;     /* COLLRUN_DEVICE_CPU or COLLRUN_DEVICE_CUDA. */
  const char* summary;    /* One line for `collrun list`, or null. */
  const void* data;       /* The plugin's own, or null. */

  uint64_t needs;
  const char* needed_extensions; /* Comma-separated ids, or null. */
  uint64_t promises;
  uint64_t traits;
  const char* emulates; /* The name of the algorithm whose hardware this one stands in for, or null. */

  /* Limits, 0 for none. The host makes no call outside them. */
  uint64_t count_multiple;  /* In elements. For alltoallv, of every count and displacement. */
  uint64_t alignment_bytes; /* Of all buffers: a power of two, up to 4,096. */
  uint64_t max_bytes;       /* Of the largest buffer. */

  /* 0 for an exact algorithm. A lossy one is held to |result - exact| <= error_bound * the sum over the ranks of the
   * largest magnitude in that rank's send buffer. The host refuses a bound that is 1 or more, or not finite. */
  double error_bound;

  uint64_t option_count;
  const collrun_option* const* options;

  /* Says whether calls of this shape work with this team and these option values: COLLRUN_OK, or COLLRUN_DECLINED with
   * the reason. With COLLRUN_OK the message may name the path that they take, for the row's label.
   * Called at any time, with or without an instance, and perhaps for one rank on behalf of all. So it answers alike on
   * all ranks, keeps no state and does not communicate. */
  collrun_status (*supports)(const collrun_algorithm* algorithm, const collrun_team* team, const collrun_value* values,
                             const collrun_shape* shape, collrun_message* message);

  /* Collective. Makes the instance that then serves every supported type, op and size. It may allocate, register and
   * synchronise; its own work on the device is finished when it returns. The first `launch` follows with no barrier.
   * So on CUDA it loads every kernel that the instance can launch, as cudaFuncGetAttributes does, and then calls the
   * host's `barrier`: loading at a first launch may wait for a peer's kernel, which waits for that launch.
   * All ranks decline, or none. If it fails or declines, it frees what it took, and `destroy` is not called. */
  collrun_status (*create)(const collrun_algorithm* algorithm, const collrun_setup* setup, collrun_instance** instance,
                           collrun_message* message);

  /* Collective. On CUDA it queues the work on call->stream and returns, and keeps no per-call state on the host, since
   * a graph replays the work alone. On the CPU it returns when the result is complete; a signal may interrupt it.
   * The host puts no barrier around it. So: touch no rank's buffers before that rank has entered the call; complete
   * only when no peer still uses mine; write nothing outside the result; leave an out-of-place send buffer as it was.
   * A call may launch any number of kernels, and must do all its work even if it looks like the last one: the host
   * changes inputs and spoils outputs between timed samples, and checks what the timed calls left. */
  collrun_status (*launch)(collrun_instance* instance, const collrun_call* call, collrun_message* message);

  /* Collective, once every rank's work has drained. If the abort word is set, peers may never come: do not wait. */
  collrun_status (*destroy)(collrun_instance* instance, collrun_message* message);

  /* The rest may be null. */

  /* Collective and untimed, while no work is in flight, before a new shape or buffer is first launched. Several calls
   * may be prepared and then launched in any order. */
  collrun_status (*prepare)(collrun_instance* instance, const collrun_call* call, collrun_message* message);
  /* Collective, after a graph of this instance's calls is captured and before its first replay. */
  collrun_status (*after_capture)(collrun_instance* instance, collrun_message* message);
  /* Around calls that the plugin may fuse. Their work need not be queued, or on the CPU done, until `group_end`. */
  collrun_status (*group_begin)(collrun_instance* instance, collrun_message* message);
  collrun_status (*group_end)(collrun_instance* instance, collrun_message* message);
  /* The struct that an id stands for, or null. Called on any thread, at any time. */
  const void* (*get_extension)(const collrun_algorithm* algorithm, const char* id);

  /* Since 1.1. */
  const collrun_allocator* allocator; /* Just with COLLRUN_NEEDS_OWN_ALLOCATOR. */
  /* Collective, while no work is in flight, and only where the setup had `later_memory`. Calls may use the symmetric
   * allocation from the first until the second, and it is valid until that returns. `destroy` may come in its place. */
  collrun_status (*add_allocation)(collrun_instance* instance, const collrun_allocation* allocation,
                                   collrun_message* message);
  collrun_status (*remove_allocation)(collrun_instance* instance, const collrun_allocation* allocation,
                                      collrun_message* message);
};

/* ---- The plugin -------------------------------------------------------------------------------------------------- */

typedef struct collrun_plugin {
  /* These three stay in place in every version, and the host reads no further until they pass. */
  uint32_t abi_major;
  uint32_t abi_minor;
  uint64_t struct_size;

  const char* name;    /* Letters, digits and _. Used where the file's name, without lib and .so, is not such a name. */
  const char* version; /* Any text, which the results record, or null. */
  uint64_t algorithm_count;
  const collrun_algorithm* const* algorithms;

  /* Since 1.1. */
  uint64_t collective_count;
  const collrun_collective* const* collectives; /* Its own. */
} collrun_plugin;

/* The entry point. Called on one thread, in a process that may have no GPU: it must not start CUDA, MPI or a thread,
 * and nor may the library's constructors. Every call returns the same table. The library is never unloaded. */
__attribute__((visibility("default"))) const collrun_plugin* collrun_get_plugin(void);

#ifdef __cplusplus
}
#endif

#endif /* COLLRUN_PLUGIN_H */

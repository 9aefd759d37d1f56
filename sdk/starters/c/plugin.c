/* An allreduce of float sums for CPU threads. Each rank has a thread and an instance of its own.
 *
 * Protocol: meet; sum my slice of every rank's send buffer, and store it to every rank's receive buffer; meet.
 * Safe: after the first meeting every rank has entered, so its input is ready and its output is free. After the second,
 *   no peer still uses my buffers. Only one rank touches a slice, so the two buffers may be the same.
 */
#include <collrun/plugin.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { max_tile = 4096 };

struct collrun_instance {
  const collrun_team* team;
  const collrun_allocation* arrivals; /* One word on each rank. */
  uint64_t tile;
};

static collrun_status report(collrun_status status, const char* cause, collrun_message* message) {
  snprintf(message->text, sizeof message->text, "%s", cause);
  return status;
}

/* collrun makes only the calls that this accepts, and reports the reason for the others. */
static collrun_status supports(const collrun_algorithm* algorithm, const collrun_team* team,
                               const collrun_value* values, const collrun_shape* shape, collrun_message* message) {
  (void)algorithm, (void)team, (void)values;
  if (shape->type == COLLRUN_TYPE_FLOAT && shape->op == COLLRUN_OP_SUM) return COLLRUN_OK;
  return report(COLLRUN_DECLINED, "sums floats only", message);
}

static collrun_status create(const collrun_algorithm* algorithm, const collrun_setup* setup,
                             collrun_instance** instance, collrun_message* message) {
  (void)algorithm;
  /* Scratch starts out zeroed, every rank can address it, and collrun frees it. */
  const collrun_allocation* arrivals = NULL;
  const collrun_status status = setup->host->allocate_scratch(setup->host, sizeof(uint32_t), &arrivals, message);
  if (status != COLLRUN_OK) return status;
  *instance = malloc(sizeof **instance);
  if (*instance == NULL) return report(COLLRUN_ERROR, "out of memory", message);
  **instance = (collrun_instance){setup->team, arrivals, (uint64_t)setup->values[0].integer};
  return COLLRUN_OK;
}

static collrun_status wait_for(const collrun_instance* self, int peer, uint32_t wanted, collrun_message* message) {
  for (uint32_t polls = 1;; ++polls) {
    const uint32_t seen = __atomic_load_n((const uint32_t*)self->arrivals->peers[peer], __ATOMIC_ACQUIRE);
    if ((int32_t)(seen - wanted) >= 0) return COLLRUN_OK; /* The counts may wrap. */
    if (polls % 1024 != 0) continue;
    /* collrun sets the abort word at a timeout, and prints the record. */
    if (__atomic_load_n(self->team->abort_word, __ATOMIC_RELAXED) != 0) {
      self->team->wait_record->peer = peer;
      self->team->wait_record->wanted = wanted;
      self->team->wait_record->seen = seen;
      __atomic_store_n(&self->team->wait_record->recorded, 1, __ATOMIC_RELEASE);
      return report(COLLRUN_ABORTED, "aborted while waiting for a peer", message);
    }
    sched_yield(); /* Ranks may outnumber cores. */
  }
}

/* Each rank counts its arrivals in its own scratch, and waits until all have counted as many. */
static collrun_status meet(const collrun_instance* self, collrun_message* message) {
  const uint32_t wanted = __atomic_add_fetch((uint32_t*)self->arrivals->local, 1, __ATOMIC_RELEASE);
  collrun_status status = COLLRUN_OK;
  for (int peer = 0; peer < self->team->size && status == COLLRUN_OK; ++peer) {
    status = wait_for(self, peer, wanted, message);
  }
  return status;
}

/* Always in rank order, so the bits depend on neither the rank nor the size. */
static void sum_tile(const collrun_call* call, int ranks, uint64_t first, uint64_t count) {
  float sums[max_tile];
  memcpy(sums, (const float*)call->send->peers[0] + first, count * sizeof(float));
  for (int peer = 1; peer < ranks; ++peer) {
    const float* const input = (const float*)call->send->peers[peer] + first;
    for (uint64_t at = 0; at < count; ++at) sums[at] += input[at];
  }
  for (int peer = 0; peer < ranks; ++peer) {
    memcpy((float*)call->receive->peers[peer] + first, sums, count * sizeof(float));
  }
}

static collrun_status launch(collrun_instance* self, const collrun_call* call, collrun_message* message) {
  const collrun_team* const team = self->team;
  const uint64_t begin = call->shape->count * team->rank / team->size;
  const uint64_t end = call->shape->count * (team->rank + 1) / team->size;
  const collrun_status status = meet(self, message);
  if (status != COLLRUN_OK) return status;
  for (uint64_t first = begin; first < end; first += self->tile) {
    sum_tile(call, team->size, first, end - first < self->tile ? end - first : self->tile);
  }
  return meet(self, message);
}

static collrun_status destroy(collrun_instance* self, collrun_message* message) {
  (void)message;
  free(self);
  return COLLRUN_OK;
}

static const collrun_option tile = {
    .struct_size = sizeof tile,
    .name = "tile",
    .help = "elements summed at a time",
    .default_value = "1024",
    .candidates = "256,1024,4096",
    .minimum = 1,
    .maximum = max_tile,
    .kind = COLLRUN_OPTION_INTEGER,
};
static const collrun_option* const options[] = {&tile};

/* `collrun check` holds an algorithm to what it promises, and to nothing else. */
static const collrun_algorithm sliced = {
    .struct_size = sizeof sliced,
    .name = "sliced",
    .collective = COLLRUN_ALLREDUCE,
    .device = COLLRUN_DEVICE_CPU,
    .summary = "each rank sums one slice for all",
    .needs = COLLRUN_NEEDS_PEER_POINTERS,
    .promises = COLLRUN_PROMISES_IN_PLACE | COLLRUN_PROMISES_SAME_BITS_ON_ALL_RANKS |
                COLLRUN_PROMISES_SAME_BITS_IN_EVERY_RUN | COLLRUN_PROMISES_SAME_BITS_AT_EVERY_SIZE,
    .option_count = 1,
    .options = options,
    .supports = supports,
    .create = create,
    .launch = launch,
    .destroy = destroy,
};
static const collrun_algorithm* const algorithms[] = {&sliced};

const collrun_plugin* collrun_get_plugin(void) {
  static const collrun_plugin plugin = {
      .abi_major = COLLRUN_ABI_MAJOR,
      .abi_minor = COLLRUN_ABI_MINOR,
      .struct_size = sizeof plugin,
      .name = "@NAME@",
      .version = "0.1",
      .algorithm_count = 1,
      .algorithms = algorithms,
  };
  return &plugin;
}

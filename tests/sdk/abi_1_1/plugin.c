/* A plugin of ABI 1.1 for the CPU, which must go on working unchanged. It uses what that version added, and fails if
 * the host breaks a rule of it.
 *
 * `sum` is an allreduce of int32 that registers its buffers. `negated` serves a collective that the plugin declares, on
 * memory from its own allocator. */
#define _POSIX_C_SOURCE 200809L /* NOLINT(bugprone-reserved-identifier,readability-identifier-naming) */

#include <collrun/plugin.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define REQUIRE(condition)                                                  \
  do {                                                                      \
    if (!(condition)) {                                                     \
      snprintf(message->text, sizeof message->text, "not so: " #condition); \
      return COLLRUN_ERROR;                                                 \
    }                                                                       \
  } while (0)

enum { max_known = 64 };
/* The values of the option `manner`. */
enum { sound, compiles, stalls, ignores_later_buffers };

struct collrun_instance {
  const collrun_host* host;
  const collrun_team* team;
  const collrun_allocation* flags;
  const collrun_allocation* known[max_known];
  uint32_t epoch;
  int32_t manner;
};

static const collrun_allocation** place_of(collrun_instance* self, const collrun_allocation* allocation) {
  for (int place = 0; place < max_known; ++place) {
    if (self->known[place] == allocation) return &self->known[place];
  }
  return NULL;
}

static collrun_status supports(const collrun_algorithm* algorithm, const collrun_team* team,
                               const collrun_value* values, const collrun_shape* shape, collrun_message* message) {
  (void)algorithm, (void)team, (void)values;
  if (shape->type == COLLRUN_TYPE_INT32 && shape->op <= COLLRUN_OP_SUM) return COLLRUN_OK;
  snprintf(message->text, sizeof message->text, "it takes sums of int32");
  return COLLRUN_DECLINED;
}

static collrun_status create(const collrun_algorithm* algorithm, const collrun_setup* setup,
                             collrun_instance** instance, collrun_message* message) {
  const collrun_host* host = setup->host;
  const collrun_allocation* flags = NULL;
  REQUIRE(COLLRUN_HAS_FIELD(host, collrun_host, heartbeat) && COLLRUN_HAS_FIELD(setup, collrun_setup, later_memory));
  REQUIRE(setup->later_memory == 0 || (algorithm->promises & COLLRUN_PROMISES_APPLICATION_BUFFERS) != 0);
  REQUIRE(setup->allocation_count <= max_known);
  const int32_t manner = (int32_t)setup->values[0].integer;
  if ((manner == compiles || manner == stalls) && setup->team->rank == setup->team->size - 1) {
    if (manner == compiles) host->heartbeat(host, 60);
    sleep(3);
    host->heartbeat(host, 0);
  }
  const collrun_status status = host->allocate_scratch(host, 4 * (uint64_t)setup->team->size, &flags, message);
  if (status != COLLRUN_OK) return status;
  collrun_instance* self = *instance = calloc(1, sizeof *self);
  REQUIRE(self != NULL);
  *self = (collrun_instance){.host = host, .team = setup->team, .flags = flags, .manner = manner};
  for (uint64_t place = 0; place < setup->allocation_count; ++place) self->known[place] = setup->allocations[place];
  return COLLRUN_OK;
}

static collrun_status add_allocation(collrun_instance* self, const collrun_allocation* allocation,
                                     collrun_message* message) {
  const collrun_allocation** unused = place_of(self, NULL);
  REQUIRE(allocation->peers != NULL && place_of(self, allocation) == NULL && unused != NULL);
  if (self->manner != ignores_later_buffers) *unused = allocation;
  return COLLRUN_OK;
}

static collrun_status remove_allocation(collrun_instance* self, const collrun_allocation* allocation,
                                        collrun_message* message) {
  const collrun_allocation** place = place_of(self, allocation);
  REQUIRE(place != NULL);
  *place = NULL;
  return COLLRUN_OK;
}

static collrun_status meet(collrun_instance* self) {
  const collrun_team* team = self->team;
  const uint32_t* mine = self->flags->local;
  ++self->epoch;
  for (int peer = 0; peer < team->size; ++peer)
    __atomic_store_n((uint32_t*)self->flags->peers[peer] + team->rank, self->epoch, __ATOMIC_RELEASE);
  for (int peer = 0; peer < team->size; ++peer) {
    while ((int32_t)(__atomic_load_n(mine + peer, __ATOMIC_ACQUIRE) - self->epoch) < 0) {
      if (__atomic_load_n(team->abort_word, __ATOMIC_RELAXED) != 0) return COLLRUN_ABORTED;
      sched_yield();
    }
  }
  return COLLRUN_OK;
}

static collrun_status sum(collrun_instance* self, const collrun_call* call, collrun_message* message) {
  if (place_of(self, call->send->allocation) == NULL || place_of(self, call->receive->allocation) == NULL) {
    self->host->log(self->host, COLLRUN_LOG_DETAIL, "It was told of it neither\nin create nor later.");
    snprintf(message->text, sizeof message->text, "a buffer is not registered");
    return COLLRUN_ERROR;
  }
  if (meet(self) != COLLRUN_OK) return COLLRUN_ABORTED;
  for (uint64_t at = 0; at < call->shape->count; ++at) {
    uint32_t total = 0;
    for (int peer = 0; peer < self->team->size; ++peer) total += ((const uint32_t*)call->send->peers[peer])[at];
    ((uint32_t*)call->receive->local)[at] = total;
  }
  return meet(self);
}

static void negate(const uint32_t* input, uint32_t* output, uint64_t count, const collrun_value* added) {
  for (uint64_t at = 0; at < count; ++at) output[at] = (uint32_t)added->integer - input[at];
}

static collrun_status negated(collrun_instance* self, const collrun_call* call, collrun_message* message) {
  REQUIRE(call->operand_count == 2 && call->send->peers == NULL && place_of(self, call->send->allocation) != NULL);
  negate(call->operands[0]->local, call->operands[1]->local, call->shape->count, call->shape->parameters);
  return COLLRUN_OK;
}

static collrun_status destroy(collrun_instance* self, collrun_message* message) {
  (void)message;
  free(self);
  return COLLRUN_OK;
}

static collrun_status describe(const collrun_collective* collective, const collrun_shape* shape, int32_t ranks,
                               int32_t rank, collrun_extent* extents, collrun_message* message) {
  (void)collective, (void)ranks, (void)rank, (void)message;
  extents[0] = extents[1] = (collrun_extent){shape->count, shape->type, 0};
  return COLLRUN_OK;
}

static collrun_status reference(const collrun_collective* collective, const collrun_evidence* evidence,
                                collrun_message* message) {
  (void)collective, (void)message;
  negate(evidence->inputs[2 * (size_t)evidence->rank], evidence->outputs[1], evidence->shape->count,
         evidence->shape->parameters);
  return COLLRUN_OK;
}

static collrun_status allocate(const collrun_allocator* allocator, const collrun_host* host, const collrun_team* team,
                               uint64_t bytes, collrun_block* block, collrun_message* message) {
  (void)allocator, (void)host, (void)team;
  REQUIRE(posix_memalign(&block->local, 4096, bytes) == 0);
  return COLLRUN_OK;
}

static collrun_status release(const collrun_allocator* allocator, const collrun_host* host, const collrun_team* team,
                              const collrun_block* block, collrun_message* message) {
  (void)allocator, (void)host, (void)team, (void)message;
  free(block->local);
  return COLLRUN_OK;
}

static const collrun_option manner_option = {.struct_size = sizeof manner_option,
                                             .name = "manner",
                                             .default_value = "sound",
                                             .candidates = "sound,compiles,stalls,ignores_later_buffers",
                                             .kind = COLLRUN_OPTION_CHOICE};
static const collrun_option* const options[] = {&manner_option};
static const collrun_option added_option = {.struct_size = sizeof added_option,
                                            .name = "added",
                                            .default_value = "1000",
                                            .minimum = 1000,
                                            .maximum = 9999,
                                            .kind = COLLRUN_OPTION_INTEGER};
static const collrun_option* const parameters[] = {&added_option};
static const collrun_operand input_operand = {
    .struct_size = sizeof input_operand, .name = "input", .role = COLLRUN_OPERAND_INPUT};
static const collrun_operand output_operand = {
    .struct_size = sizeof output_operand, .name = "output", .role = COLLRUN_OPERAND_OUTPUT};
static const collrun_operand* const operands[] = {&input_operand, &output_operand};
static const collrun_collective negation = {.struct_size = sizeof negation,
                                            .name = "negation",
                                            .operand_count = 2,
                                            .operands = operands,
                                            .parameter_count = 1,
                                            .parameters = parameters,
                                            .describe = describe,
                                            .reference = reference};
static const collrun_allocator heap = {.struct_size = sizeof heap, .allocate = allocate, .release = release};

static const collrun_algorithm sum_algorithm = {.struct_size = sizeof sum_algorithm,
                                                .name = "sum",
                                                .collective = COLLRUN_ALLREDUCE,
                                                .device = COLLRUN_DEVICE_CPU,
                                                .needs = COLLRUN_NEEDS_PEER_POINTERS,
                                                .promises = COLLRUN_PROMISES_APPLICATION_BUFFERS,
                                                .option_count = 1,
                                                .options = options,
                                                .supports = supports,
                                                .create = create,
                                                .launch = sum,
                                                .destroy = destroy,
                                                .add_allocation = add_allocation,
                                                .remove_allocation = remove_allocation};
static const collrun_algorithm negated_algorithm = {.struct_size = sizeof negated_algorithm,
                                                    .name = "negated",
                                                    .collective = "negation",
                                                    .device = COLLRUN_DEVICE_CPU,
                                                    .needs = COLLRUN_NEEDS_OWN_ALLOCATOR,
                                                    .option_count = 1,
                                                    .options = options,
                                                    .supports = supports,
                                                    .create = create,
                                                    .launch = negated,
                                                    .destroy = destroy,
                                                    .allocator = &heap};

const collrun_plugin* collrun_get_plugin(void) {
  static const collrun_algorithm* const algorithms[] = {&sum_algorithm, &negated_algorithm};
  static const collrun_collective* const collectives[] = {&negation};
  static const collrun_plugin plugin = {
      COLLRUN_ABI_MAJOR, COLLRUN_ABI_MINOR, sizeof plugin, "frozen_1_1", "1.1", 2, algorithms, 1, collectives};
  return &plugin;
}

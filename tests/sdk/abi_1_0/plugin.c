/* A plugin as somebody would have written it for ABI 1.0: an allreduce of int32 sums on the CPU. It fails if the host
 * breaks a promise of the header beside it. Like that header, it never changes. */
#include <collrun/plugin.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define REQUIRE(promise) \
  if (!(promise)) return snprintf(message->text, sizeof message->text, "the host broke: %s", #promise), COLLRUN_ERROR

enum { max_ranks = 64 };

struct collrun_instance {
  const collrun_team* team;
  const collrun_allocation* tickets; /* Rank 0's first word counts the arrivals of all ranks. */
  uint64_t max_bytes;
  uint64_t prepared;
};

static collrun_status supports(const collrun_algorithm* algorithm, const collrun_team* team,
                               const collrun_value* values, const collrun_shape* shape, collrun_message* message) {
  REQUIRE(message->text[0] == '\0' && strcmp(algorithm->data, "mine") == 0);
  /* NOLINTNEXTLINE(bugprone-sizeof-expression): the field is a pointer */
  REQUIRE(COLLRUN_HAS_FIELD(team, collrun_team, wait_record) && COLLRUN_HAS_FIELD(shape, collrun_shape, reserved));
  REQUIRE(values[0].integer == 2048 && values[1].real == 0.5 && values[2].integer == 1);
  REQUIRE(strcmp(values[2].text, "two") == 0);
  REQUIRE(shape->count % 2 == 0 && shape->send_offset % 8 == 0 && shape->receive_offset % 8 == 0);
  if (shape->type == COLLRUN_TYPE_INT32 && shape->op == COLLRUN_OP_SUM && team->size <= max_ranks) return COLLRUN_OK;
  return snprintf(message->text, sizeof message->text, "sums int32 on few ranks"), COLLRUN_DECLINED;
}

static collrun_status create(const collrun_algorithm* algorithm, const collrun_setup* setup,
                             collrun_instance** instance, collrun_message* message) {
  const collrun_host* host = setup->host;
  const collrun_team* team = setup->team;
  REQUIRE(host->abi_major == 1 && COLLRUN_HAS_FIELD(host, collrun_host, get_extension) && setup->stream == NULL);
  REQUIRE(team->peer_count == team->size && team->peer_ranks[team->peer_index] == team->rank);
  REQUIRE(team->host_count == 1 && team->host_of_rank[team->rank] == 0 && team->peer_group_of_rank[team->rank] == 0);
  REQUIRE(team->compute_capability == 0 && team->processor_count > 0 && *team->abort_word == 0);
  REQUIRE(setup->type_count > 0 && setup->types[0] == COLLRUN_TYPE_INT32 && setup->allocation_count > 0);
  REQUIRE((uintptr_t)setup->allocations[0]->local % 4096 == 0 && host->get_extension(host, "unheard_of/1") == NULL);

  int32_t ranks[max_ranks];
  const collrun_allocation* tickets = NULL;
  REQUIRE(host->all_gather(host, &team->rank, ranks, sizeof team->rank, message) == COLLRUN_OK);
  for (int rank = 0; rank < team->size; ++rank) REQUIRE(ranks[rank] == rank);
  REQUIRE(host->allocate_scratch(host, sizeof(uint64_t), &tickets, message) == COLLRUN_OK);
  REQUIRE(*(const uint64_t*)tickets->peers[0] == 0 && host->barrier(host, message) == COLLRUN_OK);
  host->log(host, COLLRUN_LOG_DEBUG, algorithm->summary);

  *instance = malloc(sizeof **instance);
  REQUIRE(*instance != NULL);
  **instance = (collrun_instance){team, tickets, setup->max_bytes, 0};
  return COLLRUN_OK;
}

static collrun_status prepare(collrun_instance* self, const collrun_call* call, collrun_message* message) {
  REQUIRE(COLLRUN_HAS_FIELD(call, collrun_call, receive_displacements) && call->stream == NULL && call->scalar == NULL);
  REQUIRE(call->shape->element_bytes == 4 && call->shape->count * 4 <= self->max_bytes && call->shape->root == -1);
  REQUIRE(call->send->local == (char*)call->send->allocation->local + call->send->offset);
  REQUIRE(call->receive->local == call->receive->peers[self->team->peer_index]);
  REQUIRE((uintptr_t)call->send->local % 4096 == call->shape->send_offset % 4096);
  REQUIRE((call->send->local == call->receive->local) == (call->shape->in_place != 0));
  ++self->prepared;
  return COLLRUN_OK;
}

static int meet(const collrun_instance* self) {
  uint64_t* const arrivals = self->tickets->peers[0];
  const uint64_t ranks = (uint64_t)self->team->size;
  const uint64_t all_here = (__atomic_fetch_add(arrivals, 1, __ATOMIC_ACQ_REL) / ranks + 1) * ranks;
  while (__atomic_load_n(arrivals, __ATOMIC_ACQUIRE) < all_here) {
    if (__atomic_load_n(self->team->abort_word, __ATOMIC_RELAXED) != 0) return 0;
    sched_yield();
  }
  return 1;
}

/* Rank 0 does all the work. */
static collrun_status launch(collrun_instance* self, const collrun_call* call, collrun_message* message) {
  REQUIRE(self->prepared > 0);
  if (!meet(self)) return COLLRUN_ABORTED;
  for (uint64_t at = 0; self->team->rank == 0 && at < call->shape->count; ++at) {
    uint32_t sum = 0;
    for (int rank = 0; rank < self->team->size; ++rank) sum += ((const uint32_t*)call->send->peers[rank])[at];
    for (int rank = 0; rank < self->team->size; ++rank) ((uint32_t*)call->receive->peers[rank])[at] = sum;
  }
  return meet(self) ? COLLRUN_OK : COLLRUN_ABORTED;
}

static collrun_status destroy(collrun_instance* self, collrun_message* message) {
  const int team_is_valid = self->team->rank < self->team->size;
  free(self);
  REQUIRE(team_is_valid);
  return COLLRUN_OK;
}

static const collrun_option integer = {sizeof integer, "integer", NULL, "2K", NULL, 1, 4096, COLLRUN_OPTION_INTEGER, 0};
static const collrun_option real = {sizeof real, "real", NULL, "0.5", NULL, 0, 0, COLLRUN_OPTION_REAL, 0};
static const collrun_option choice = {sizeof choice, "choice", NULL, "two", "one,two", 0, 0, COLLRUN_OPTION_CHOICE, 0};
static const collrun_option* const options[] = {&integer, &real, &choice};

static const collrun_algorithm sum = {
    .struct_size = sizeof sum,
    .name = "sum",
    .collective = COLLRUN_ALLREDUCE,
    .device = COLLRUN_DEVICE_CPU,
    .summary = "built from the frozen header",
    .data = "mine",
    .needs = COLLRUN_NEEDS_PEER_POINTERS,
    .promises = COLLRUN_PROMISES_IN_PLACE,
    .count_multiple = 2,
    .alignment_bytes = 8,
    .option_count = 3,
    .options = options,
    .supports = supports,
    .create = create,
    .launch = launch,
    .destroy = destroy,
    .prepare = prepare,
};
static const collrun_algorithm* const algorithms[] = {&sum};

const collrun_plugin* collrun_get_plugin(void) {
  static const collrun_plugin plugin = {1, 0, sizeof plugin, "frozen", "1.0", 1, algorithms};
  return &plugin;
}

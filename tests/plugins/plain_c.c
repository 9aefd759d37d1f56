/* A float-sum allreduce for the CPU, in plain C. With -DFLAW=... it has one flaw, for the tests of the runner's guards.
 */
#define _POSIX_C_SOURCE 200809L /* NOLINT(bugprone-reserved-identifier,readability-identifier-naming) */

#include <collrun/plugin.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum Flaw {
  none,
  /* In calls of more than 100 elements. */
  wrong_data,
  wrong_when_timed,
  wrong_once,
  overrun,
  spoils_send,
  spoils_send_once,
  hangs,
  ignores_abort,
  crashes,
  exits,
  launch_fails,
  /* In the table, or while loading. */
  other_major,
  later_minor,
  short_table,
  null_launch,
  bad_name,
  odd_text,
  claims_cuda,
  declines_in_create,
  crashes_on_load,
  hangs_on_load
};

#ifndef FLAW
#define FLAW none
#endif
static const enum Flaw flaw = FLAW;

struct collrun_instance {
  const collrun_team* team;
  const collrun_allocation* flags; /* One word for each peer. */
  uint32_t epoch;
  uint64_t large_calls;
};

static collrun_status meet(collrun_instance* self) {
  const collrun_team* team = self->team;
  const uint32_t* mine = self->flags->local;
  ++self->epoch;
  for (int peer = 0; peer < team->size; ++peer) {
    __atomic_store_n((uint32_t*)self->flags->peers[peer] + team->rank, self->epoch, __ATOMIC_RELEASE);
  }
  for (int peer = 0; peer < team->size; ++peer) {
    uint32_t seen = 0;
    while ((int32_t)((seen = __atomic_load_n(mine + peer, __ATOMIC_ACQUIRE)) - self->epoch) < 0) {
      if (__atomic_load_n(team->abort_word, __ATOMIC_RELAXED) != 0) {
        team->wait_record->peer = peer;
        team->wait_record->wanted = self->epoch;
        team->wait_record->seen = seen;
        __atomic_store_n(&team->wait_record->recorded, 1, __ATOMIC_RELEASE);
        return COLLRUN_ABORTED;
      }
      sched_yield();
    }
  }
  return COLLRUN_OK;
}

static collrun_status supports(const collrun_algorithm* algorithm, const collrun_team* team,
                               const collrun_value* values, const collrun_shape* shape, collrun_message* message) {
  (void)algorithm, (void)team, (void)values;
  if (flaw == odd_text) {
    memset(message->text, '"', sizeof message->text);
    memcpy(message->text, "<b>\\\xFF\n\033[2J", 10); /* NOLINT(bugprone-not-null-terminated-result) */
  }
  if (shape->type == COLLRUN_TYPE_FLOAT && shape->op == COLLRUN_OP_SUM) return COLLRUN_OK;
  snprintf(message->text, sizeof message->text, "sums floats only");
  return COLLRUN_DECLINED;
}

static collrun_status create(const collrun_algorithm* algorithm, const collrun_setup* setup,
                             collrun_instance** instance, collrun_message* message) {
  (void)algorithm;
  if (flaw == declines_in_create) {
    snprintf(message->text, sizeof message->text, "has no licence");
    return COLLRUN_DECLINED;
  }
  const collrun_allocation* flags = NULL;
  const collrun_status status =
      setup->host->allocate_scratch(setup->host, sizeof(uint32_t) * (size_t)setup->team->size, &flags, message);
  if (status != COLLRUN_OK) return status;
  *instance = malloc(sizeof **instance);
  if (*instance == NULL) return COLLRUN_ERROR;
  **instance = (collrun_instance){.team = setup->team, .flags = flags};
  return COLLRUN_OK;
}

static void spoil(collrun_instance* self, const collrun_call* call) {
  float* result = call->receive->local;
  const uint64_t number = ++self->large_calls;
  if (flaw == wrong_data || (flaw == wrong_when_timed && number > 20) || (flaw == wrong_once && number == 20)) {
    result[7] = result[9] = 0.5F;
  }
  if (flaw == overrun) result[call->shape->count] = 0;
  if (flaw == spoils_send) *(float*)call->send->local = 0;
  if (flaw == spoils_send_once && number == 20) *(float*)call->send->local = 0.5F;
}

static collrun_status launch(collrun_instance* self, const collrun_call* call, collrun_message* message) {
  const int size = self->team->size;
  const uint64_t count = call->shape->count;
  const int flawed = count > 100 && self->team->rank == size - 1;
  if (flawed) {
    if (flaw == hangs) return COLLRUN_OK; /* Its peers wait for ever. */
    if (flaw == crashes) raise(SIGSEGV);
    if (flaw == exits) _exit(0);
    if (flaw == ignores_abort) fputs("waiting\n", stderr), pause();
    if (flaw == launch_fails) return snprintf(message->text, sizeof message->text, "out of luck"), COLLRUN_ERROR_DEVICE;
  }
  if (meet(self) != COLLRUN_OK) return COLLRUN_ABORTED;
  for (uint64_t at = (uint64_t)self->team->rank; at < count; at += (uint64_t)size) {
    float sum = 0;
    for (int peer = 0; peer < size; ++peer) sum += ((const float*)call->send->peers[peer])[at];
    for (int peer = 0; peer < size; ++peer) ((float*)call->receive->peers[peer])[at] = sum;
  }
  const collrun_status status = meet(self);
  if (flawed) spoil(self, call);
  return status;
}

static collrun_status destroy(collrun_instance* self, collrun_message* message) {
  (void)message;
  free(self);
  return COLLRUN_OK;
}

/* The tables have room to grow, as a later minor version's would. */
static struct {
  collrun_algorithm known;
  uint64_t later[4];
} algorithms[4];
static const collrun_algorithm* algorithm_list[4];
static struct {
  collrun_plugin known;
  uint64_t later[4];
} plugin;

static const collrun_option unroll = {.struct_size = sizeof unroll,
                                      .name = "unroll",
                                      .help = "Has no effect",
                                      .default_value = "1",
                                      .candidates = "1,2",
                                      .minimum = 1,
                                      .maximum = 4096,
                                      .kind = COLLRUN_OPTION_INTEGER};
static const collrun_option* const options[] = {&unroll};

const collrun_plugin* collrun_get_plugin(void) {
  if (flaw == crashes_on_load) raise(SIGSEGV);
  if (flaw == hangs_on_load) pause();
  for (int index = 0; index < 4; ++index) {
    algorithm_list[index] = &algorithms[index].known;
    memset(algorithms[index].later, 0xFF, sizeof algorithms[index].later);
    algorithms[index].known =
        (collrun_algorithm){.struct_size = flaw == later_minor ? sizeof algorithms[index] : sizeof(collrun_algorithm),
                            .name = flaw == bad_name ? "a/b" : "simple",
                            .collective = COLLRUN_ALLREDUCE,
                            .device = flaw == claims_cuda ? COLLRUN_DEVICE_CUDA : COLLRUN_DEVICE_CPU,
                            .needs = COLLRUN_NEEDS_PEER_POINTERS,
                            .promises = COLLRUN_PROMISES_IN_PLACE,
                            .option_count = 1,
                            .options = options,
                            .supports = supports,
                            .create = create,
                            .launch = flaw == null_launch ? NULL : launch,
                            .destroy = destroy};
  }
  algorithms[1].known.name = "new_collective", algorithms[1].known.collective = "not_yet_invented";
  algorithms[2].known.name = "new_device", algorithms[2].known.device = "tpu";
  algorithms[3].known.name = "new_need", algorithms[3].known.needs |= UINT64_C(1) << 40;

  plugin.known = (collrun_plugin){.abi_major = flaw == other_major ? 2 : COLLRUN_ABI_MAJOR,
                                  .abi_minor = flaw == later_minor ? 7 : COLLRUN_ABI_MINOR,
                                  .struct_size = flaw == short_table   ? 24
                                                 : flaw == later_minor ? sizeof plugin
                                                                       : sizeof plugin.known,
                                  .name = "plain_c",
                                  .version = flaw == odd_text ? "\"1\"\n\033[2J\xFF" : "1.0",
                                  .algorithm_count = flaw == later_minor ? 4 : 1,
                                  .algorithms = algorithm_list};
  return &plugin.known;
}

/* The allreduce of a lone rank, which is a copy, with options that make it quick, wrong, crash or hang.
 * A slow call sleeps, so that a batch of slow calls outlasts a batch of quick ones that is preempted. */
#define _POSIX_C_SOURCE 200809L /* NOLINT(bugprone-reserved-identifier,readability-identifier-naming) */

#include <collrun/plugin.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

/* A large call has more than 100 elements. Faults show only there, and make small calls quick. */
enum Quick { never, when_small, when_large };
enum Fault { none, wrong, crash, hang };

struct collrun_instance {
  int64_t quick;
  int64_t fault;
};

static collrun_status supports(const collrun_algorithm* algorithm, const collrun_team* team,
                               const collrun_value* values, const collrun_shape* shape, collrun_message* message) {
  (void)algorithm, (void)values, (void)shape;
  snprintf(message->text, sizeof message->text, "=copy");
  return team->size == 1 ? COLLRUN_OK : COLLRUN_DECLINED;
}

static collrun_status create(const collrun_algorithm* algorithm, const collrun_setup* setup,
                             collrun_instance** instance, collrun_message* message) {
  (void)message;
  *instance = calloc(1, sizeof **instance);
  if (*instance == NULL) return COLLRUN_ERROR;
  if (algorithm->option_count > 0) **instance = (collrun_instance){setup->values[0].integer, setup->values[1].integer};
  return COLLRUN_OK;
}

static collrun_status launch(collrun_instance* self, const collrun_call* call, collrun_message* message) {
  (void)message;
  const int is_large = call->shape->count > 100;
  memmove(call->receive->local, call->send->local, call->shape->count * call->shape->element_bytes);
  if (is_large && self->fault == wrong) *(char*)call->receive->local ^= 1;
  if (is_large && self->fault == crash) raise(SIGSEGV);
  if (is_large && self->fault == hang) fputs("waiting\n", stderr), pause();
  if (self->fault == none && self->quick != (is_large ? when_large : when_small)) {
    nanosleep(&(struct timespec){.tv_nsec = 200000}, NULL);
  }
  return COLLRUN_OK;
}

static collrun_status destroy(collrun_instance* self, collrun_message* message) {
  (void)message;
  free(self);
  return COLLRUN_OK;
}

static const collrun_option quick = {.struct_size = sizeof quick,
                                     .name = "quick",
                                     .default_value = "never",
                                     .candidates = "never,small,large",
                                     .kind = COLLRUN_OPTION_CHOICE};
static const collrun_option fault = {.struct_size = sizeof fault,
                                     .name = "fault",
                                     .default_value = "none",
                                     .candidates = "none,wrong,crash,hang",
                                     .kind = COLLRUN_OPTION_CHOICE};
static const collrun_option* const options[] = {&quick, &fault};

const collrun_plugin* collrun_get_plugin(void) {
  static collrun_algorithm algorithms[3];
  static const collrun_algorithm* const list[] = {&algorithms[0], &algorithms[1], &algorithms[2]};
  static const collrun_plugin plugin = {.abi_major = COLLRUN_ABI_MAJOR,
                                        .abi_minor = COLLRUN_ABI_MINOR,
                                        .struct_size = sizeof plugin,
                                        .name = "tunable",
                                        .version = "1.0",
                                        .algorithm_count = 3,
                                        .algorithms = list};
  algorithms[0] = algorithms[1] = algorithms[2] = (collrun_algorithm){.struct_size = sizeof(collrun_algorithm),
                                                                      .collective = COLLRUN_ALLREDUCE,
                                                                      .device = COLLRUN_DEVICE_CPU,
                                                                      .promises = COLLRUN_PROMISES_IN_PLACE,
                                                                      .supports = supports,
                                                                      .create = create,
                                                                      .launch = launch,
                                                                      .destroy = destroy};
  algorithms[0].name = "short", algorithms[0].max_bytes = 4096;
  algorithms[1].name = "knobs", algorithms[1].option_count = 2, algorithms[1].options = options;
  algorithms[2].name = "lossy", algorithms[2].error_bound = 0.01;
  return &plugin;
}

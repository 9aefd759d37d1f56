/* The plain C allreduce, with an option that makes the last rank misbehave in calls of more than 100 elements. */
#define collrun_get_plugin get_plain_plugin /* NOLINT(readability-identifier-naming) */
#include "../plugins/plain_c.c"
#undef collrun_get_plugin

#include <err.h>
#include <pthread.h>
#include <time.h>

#ifndef MORE_NEEDS
#define MORE_NEEDS 0
#endif

static const collrun_option fault_option = {
    .struct_size = sizeof fault_option,
    .name = "fault",
    .help = "What goes wrong",
    .default_value = "none",
    .candidates = "none,wrong,crash,hang,fail,fail_in_destroy,spawn,spawn_and_crash,exit,_exit,errx,pthread_exit",
    .kind = COLLRUN_OPTION_CHOICE};

typedef struct {
  collrun_instance* plain;
  char fault[32];
} Unruly;

static int does(const Unruly* self, const char* fault) { return strcmp(self->fault, fault) == 0; }

static int is_last(const Unruly* self) { return self->plain->team->rank == self->plain->team->size - 1; }

static collrun_status fail_late(collrun_message* message) {
  nanosleep(&(struct timespec){.tv_nsec = 5000000}, NULL);
  snprintf(message->text, sizeof message->text, "my own message");
  return COLLRUN_ERROR;
}

/* This crashes if the failing rank's scratch is freed. */
static void read_last_rank_for_ever(const Unruly* self) {
  const uint32_t* flags = self->plain->flags->peers[self->plain->team->size - 1];
  for (;;) __atomic_load_n(flags, __ATOMIC_RELAXED), sched_yield();
}

/* Two processes that hold standard output open, one in a session of its own. Prints their ids and signal masks. */
static void spawn_once(void) {
  static int has_spawned;
  if (has_spawned++) return;
  if (system("exec grep -E '^Sig(Blk|Ign)' /proc/self/status >&2") != 0) abort();
  if (system("sleep 200 & echo child $! >&2; setsid sleep 200 & echo child $! >&2") != 0) abort();
}

static void misbehave(const Unruly* self) {
  if (does(self, "spawn") || does(self, "spawn_and_crash")) spawn_once();
  if (does(self, "crash") || does(self, "spawn_and_crash")) raise(SIGSEGV);
  if (does(self, "exit")) exit(0);
  if (does(self, "_exit")) _exit(0);
  if (does(self, "errx")) errx(0, "leaving");
  if (does(self, "pthread_exit")) pthread_exit(NULL);
  if (!does(self, "hang")) return;
  fputs("hanging\n", stderr);
  for (;;) pause();
}

static collrun_status create_unruly(const collrun_algorithm* algorithm, const collrun_setup* setup,
                                    collrun_instance** instance, collrun_message* message) {
  Unruly* self = malloc(sizeof *self);
  if (self == NULL) return COLLRUN_ERROR;
  snprintf(self->fault, sizeof self->fault, "%s", setup->values[0].text);
  *instance = (collrun_instance*)self;
  return create(algorithm, setup, &self->plain, message);
}

static collrun_status launch_unruly(collrun_instance* instance, const collrun_call* call, collrun_message* message) {
  const Unruly* self = (Unruly*)instance;
  if (call->shape->count <= 100) return launch(self->plain, call, message);
  if (does(self, "fail") && is_last(self)) return fail_late(message);
  if (does(self, "fail")) read_last_rank_for_ever(self);
  if (is_last(self)) misbehave(self);
  const collrun_status status = launch(self->plain, call, message);
  if (does(self, "wrong") && is_last(self)) *(float*)call->receive->local = 0.5F;
  return status;
}

static collrun_status destroy_unruly(collrun_instance* instance, collrun_message* message) {
  Unruly* self = (Unruly*)instance;
  if (does(self, "fail_in_destroy") && is_last(self)) return fail_late(message);
  if (does(self, "fail_in_destroy")) read_last_rank_for_ever(self);
  const collrun_status status = destroy(self->plain, message);
  free(self);
  return status;
}

__attribute__((visibility("default"))) const collrun_plugin* collrun_get_plugin(void) {
  static const collrun_option* const own_options[] = {&fault_option};
  const collrun_plugin* plain = get_plain_plugin();
  collrun_algorithm* algorithm = &algorithms[0].known;
  algorithm->options = own_options;
  algorithm->needs |= MORE_NEEDS;
  algorithm->create = create_unruly;
  algorithm->launch = launch_unruly;
  algorithm->destroy = destroy_unruly;
  return plain;
}

/* For LD_PRELOAD. It acts on the TCP calls of collrun's own module, and not on those of MPI or another library.
 *   BAD_NETWORK=no_listen    listen fails, as in a sandbox
 *   BAD_NETWORK=no_connect   connect fails, as behind a firewall
 *   BAD_NETWORK=strangers    other clients reach the program's port on the loopback interface first
 */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier,readability-identifier-naming) */

#include <dlfcn.h>
#include <errno.h>
#include <link.h>
#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

static int applies(const char* fault, const void* caller) {
  const char* wanted = getenv("BAD_NETWORK");
  Dl_info symbol;
  struct link_map* object = NULL;
  return wanted != NULL && strcmp(wanted, fault) == 0 && dladdr1(caller, &symbol, (void**)&object, RTLD_DL_LINKMAP) &&
         strstr(object->l_name, "libexec/collrun/mpi.so") != NULL;
}

/* Some say nothing, some send a record, and some claim to be process 1 with a wrong key. */
static void call_as_strangers(int listener) {
  struct sockaddr_in address = {0};
  socklen_t size = sizeof address;
  getsockname(listener, (struct sockaddr*)&address, &size);
  if (address.sin_family != AF_INET || address.sin_addr.s_addr != htonl(INADDR_LOOPBACK)) abort();
  static const char record[] = "{\"kind\":\"ending\",\"cause\":4,\"code\":1}\n";
  static const int greeting[] = {0, 0, 0, 0, 1};
  for (int stranger = 0; stranger < 90; ++stranger) {
    const int client = socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (syscall(SYS_connect, client, &address, size) != 0) abort();
    if (stranger % 3 == 1) send(client, record, sizeof record - 1, 0);
    if (stranger % 3 == 2) send(client, greeting, sizeof greeting, 0);
  }
  fputs("strangers have called\n", stderr);
}

int listen(int listener, int backlog) {
  if (applies("no_listen", __builtin_return_address(0))) return errno = EACCES, -1;
  const int status = (int)syscall(SYS_listen, listener, backlog);
  if (applies("strangers", __builtin_return_address(0))) call_as_strangers(listener);
  return status;
}

int connect(int client, __CONST_SOCKADDR_ARG address, socklen_t size) {
  if (applies("no_connect", __builtin_return_address(0))) return errno = EHOSTUNREACH, -1;
  return (int)syscall(SYS_connect, client, address, size);
}

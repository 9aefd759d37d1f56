/* For LD_PRELOAD. A process stands still after each write of SLOW_SENDER_BYTES bytes, as it may on a busy host.
 * Given the size of a broadcast, it lets the other processes run ahead of process 0.
 */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier,readability-identifier-naming) */

#include <stdlib.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

ssize_t write(int descriptor, const void* data, size_t bytes) {
  const ssize_t written = syscall(SYS_write, descriptor, data, bytes);
  const char* slow_bytes = getenv("SLOW_SENDER_BYTES");
  if (written > 0 && slow_bytes != NULL && bytes == strtoul(slow_bytes, NULL, 10)) {
    nanosleep(&(struct timespec){.tv_nsec = 50000000}, NULL);
  }
  return written;
}

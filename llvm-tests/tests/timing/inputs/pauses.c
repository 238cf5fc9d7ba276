/* Stands between the causal library and libc, and counts how often each thread is paused. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <sys/syscall.h>

__thread int pauses;

long syscall(long number, long a, long b, long c, long d, long e, long f) {
  long (*next)(long, ...) = dlsym(RTLD_NEXT, "syscall");
  pauses += number == SYS_nanosleep;
  return next(number, a, b, c, d, e, f);
}

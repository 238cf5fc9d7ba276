// In a new PID namespace the ids of live threads outside seem to have ended. A thread or child in
// there adds a slab rather than take theirs, which shows in where the records end.
//
// MODES: count
// REQUIRES: root
// EACH: %HOW = -DIN_THREAD | -DIN_CHILD
// RUN: %cc -O2 %HOW %s %runtime -o program; ./program
// TOTAL: narrow = 6
#define _GNU_SOURCE
#include "../Inputs/counted.h"
#include "../Inputs/workers.h"
#include <fcntl.h>
#include <sched.h>

static void *work(void *unused) {
  for (int i = 0; i < 3; i++)
    narrow(sink);
  return unused;
}

static long end_of_records(void) {
  long end;
  assert(pread(open("llvmprof.out", O_RDONLY), &end, sizeof end, 32) == sizeof end);
  return end;
}

static int first_process(void *unused) {
  long before = end_of_records();
#ifdef IN_THREAD
  in_thread(work);
#else
  await_success(start_child(work));
#endif
  // A slab takes this much at least, and a calling context less.
  return end_of_records() < before + 256;
}

int main(void) {
  static char stack[1 << 18];
  work(0);
  await_success(clone(first_process, stack + sizeof stack, CLONE_NEWPID | SIGCHLD, 0));
}

// A library's own fork handler runs before that of the executable, and calls into it. The child has
// slabs of its own by then, which shows when it has a file of its own.
//
// MODES: count sample
// RUN: %cc -O2 -DLIBRARY -fPIC -shared %s %runtime -o library.so
// RUN: %cc -O2 %s ./library.so %runtime -o program; LLVMPROF_OUTPUT=%p.out ./program
// DECODE: child.out
// TOTAL: wide = 1000
// DECODE: parent.out
// TOTAL: wide = 3
#include "../Inputs/workers.h"

extern void (*in_child)(void);

#ifdef LIBRARY
void (*in_child)(void);

static void handle_fork(void) { in_child(); }

__attribute__((constructor)) static void start(void) { pthread_atfork(0, 0, handle_fork); }
#else
#include "../Inputs/counted.h"
#include <stdio.h>

static void work(void) { call_both(1000); }

static int name_profile(pid_t process, const char *name) {
  char own[32];
  snprintf(own, sizeof own, "%d.out", process);
  return rename(own, name);
}

int main(void) {
  in_child = work;
  call_both(3);
  pid_t child = fork();
  if (child == 0)
    _exit(0);
  await_success(child);
  return name_profile(child, "child.out") || name_profile(getpid(), "parent.out");
}
#endif

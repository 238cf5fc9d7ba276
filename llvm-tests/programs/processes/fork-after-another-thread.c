// A child gets counters of its own whichever thread entered the module last. With emulated TLS,
// thread-locals are on the heap, so where one thread has them says nothing about another.
//
// MODES: count sample
// EACH: %HOW = -O2 | -O2 -femulated-tls
// RUN: %cc %HOW %s %runtime -o program && LLVMPROF_OUTPUT=%p.out ./program
// DECODE: child.out
// TOTAL: narrow = 10
// TOTAL: wide = 10
#include "../Inputs/counted.h"
#include "../Inputs/workers.h"
#include <stdio.h>

static void *work(void *unused) {
  call_both(10);
  return unused;
}

int main(void) {
  in_thread(work);
  pid_t child = start_child(work);
  await_success(child);
  char name[32];
  snprintf(name, sizeof name, "%d.out", child);
  return rename(name, "child.out");
}

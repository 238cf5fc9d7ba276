// A daemon closes every descriptor and gives up root before it starts its workers. If it does so in
// the other order the profile cannot grow, and both the program and the profile say why.
//
// MODES: count sample
// REQUIRES: root
// RUN: %cc -O2 %s %runtime -o program; ./program 2> errors; test ! -s errors
// TOTAL: narrow = 64000
// INCOMPLETE: none
//
// RUN: rm llvmprof.out; ./program drop-first 2>&1 | FileCheck %s
// CHECK: pathprof: cannot write {{.*}}llvmprof.out: permission denied
// INCOMPLETE: no-access
#define _GNU_SOURCE
#include "../Inputs/counted.h"
#include "../Inputs/workers.h"

enum { NOBODY = 65534, WORKERS = 64 };

static pthread_barrier_t all_done;

static void *work(void *unused) {
  call_both(1000);
  pthread_barrier_wait(&all_done);
  return unused;
}

int main(int argc, char **argv) {
  if (argc == 1)
    closefrom(3);
  assert(setgid(NOBODY) == 0 && setuid(NOBODY) == 0);
  if (argc > 1)
    closefrom(3);
  pthread_t workers[WORKERS];
  pthread_barrier_init(&all_done, 0, WORKERS);
  for (int i = 0; i < WORKERS; i++)
    workers[i] = start_thread(work, 0);
  for (int i = 0; i < WORKERS; i++)
    pthread_join(workers[i], 0);
}

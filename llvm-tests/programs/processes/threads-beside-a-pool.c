// Short threads come and go beside a pool of idle ones, and the file stays near the size that the
// pool needs.
//
// MODES: count sample
// RUN: %cc -O2 %s %runtime -o program
// RUN: LLVMPROF_OUTPUT=pool.out ./program 0; ./program 3000
// RUN: test $(wc -c < llvmprof.out) -le $((3 * $(wc -c < pool.out) / 2))
// TOTAL: narrow = 9192
#include "../Inputs/counted.h"
#include "../Inputs/workers.h"
#include <stdlib.h>

enum { POOL = 64 };

static pthread_barrier_t started;

static void *request(void *unused) {
  call_both(3);
  return unused;
}

static void *pooled(void *unused) {
  request(unused);
  pthread_barrier_wait(&started);
  pause();
  return unused;
}

int main(int argc, char **argv) {
  pthread_barrier_init(&started, 0, POOL + 1);
  for (int i = 0; i < POOL; i++)
    start_thread(pooled, 0);
  pthread_barrier_wait(&started);
  for (int i = atoi(argv[1]); i > 0; i--)
    in_thread(request);
}

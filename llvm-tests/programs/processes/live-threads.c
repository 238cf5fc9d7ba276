// 2,000 threads alive together, twice. The second wave counts where the first did.
// With contexts a thread reserves 5 MiB of disk, so there 200 threads do the same work.
//
// RUN: case ${PATHPROF_OPTIONS-} in *context*) n=200;; *) n=2000;; esac; \
// RUN:   %cc -O2 -DTHREADS=$n %s %runtime -o program
// RUN: ./program twice
// COUNTS: narrow = 8000 8000 8000
// COUNTS: wide = 8000 8000 8000
// MODES: count sample
// RUN: LLVMPROF_OUTPUT=one.out ./program
// RUN: test $(wc -c < llvmprof.out) -le $(($(wc -c < one.out) * 11 / 10))
#include "../Inputs/counted.h"
#include "../Inputs/workers.h"

static pthread_barrier_t all_alive;

static void *work(void *unused) {
  for (int i = 0; i < 2000 / THREADS; i++)
    call_both(3);
  pthread_barrier_wait(&all_alive);
  for (int i = 0; i < 2000 / THREADS; i++)
    call_both(3);
  return unused;
}

int main(int waves, char **argv) {
  static pthread_t threads[THREADS];
  pthread_barrier_init(&all_alive, 0, THREADS);
  while (waves--) {
    for (int i = 0; i < THREADS; i++)
      threads[i] = start_thread(work, 0);
    for (int i = 0; i < THREADS; i++)
      pthread_join(threads[i], 0);
  }
}

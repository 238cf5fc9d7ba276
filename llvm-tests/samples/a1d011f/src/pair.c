// Two threads meet after each of argv[1] rounds. One has three times the other's work.
#include <pathprof.h>
#include <pthread.h>
#include <stdlib.h>

static pthread_barrier_t barrier;
static int rounds, turns;

static void *light(void *unused) {
  for (int round = 0; round < rounds; round++) {
    for (volatile int turn = 0; turn < turns; turn++) {}
    pthread_barrier_wait(&barrier);
  }
  return unused;
}

int main(int argc, char **argv) {
  pthread_t thread;
  rounds = atoi(argv[1]), turns = atoi(argv[2]);
  pthread_barrier_init(&barrier, 0, 2);
  pthread_create(&thread, 0, light, 0);
  for (int round = 0; round < rounds; round++) {
    for (volatile int turn = 0; turn < 3 * turns; turn++) {}
    pthread_barrier_wait(&barrier);
    PATHPROF_PROGRESS_NAMED("round");
  }
  return pthread_join(thread, 0);
}

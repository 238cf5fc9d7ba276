/* Two threads meet at a barrier. `hottest` has the most samples, but its thread arrives first. */
#include "burn.h"
#include <pathprof.h>
#include <pthread.h>

DEFINE_WORK(hottest)
DEFINE_WORK(critical)
DEFINE_WORK(rest)

static pthread_barrier_t barrier;
static long turns, hottest_steps;

static void *other_thread(void *unused) {
  for (long i = 0; i < turns; i++) {
    hottest(hottest_steps);
    pthread_barrier_wait(&barrier);
  }
  return unused;
}

int main(int argc, char **argv) {
  turns = argc > 1 ? atol(argv[1]) : 1000;
  hottest_steps = steps_for("hottest", 1400000, argc, argv);
  long critical_steps = steps_for("critical", 1000000, argc, argv);
  pthread_t other;
  pthread_barrier_init(&barrier, 0, 2);
  pthread_create(&other, 0, other_thread, 0);
  for (long i = 0; i < turns; i++) {
    critical(critical_steps);
    rest(1000000);
    pthread_barrier_wait(&barrier);
    PATHPROF_PROGRESS;
  }
  return pthread_join(other, 0);
}

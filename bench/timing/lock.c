/* Two threads contend for a lock. It uses Coz's own header. */
#include "burn.h"
#include <coz.h>
#include <pthread.h>

DEFINE_WORK(inside)
DEFINE_WORK(outside)

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static long turns, inside_steps, outside_steps;

static void *worker(void *unused) {
  for (long i = 0; i < turns / 2; i++) {
    outside(outside_steps);
    pthread_mutex_lock(&lock);
    inside(inside_steps);
    pthread_mutex_unlock(&lock);
    COZ_PROGRESS;
  }
  return unused;
}

int main(int argc, char **argv) {
  turns = argc > 1 ? atol(argv[1]) : 1000;
  inside_steps = steps_for("inside", 2000000, argc, argv);
  outside_steps = steps_for("outside", 1400000, argc, argv);
  pthread_t other;
  pthread_create(&other, 0, worker, 0);
  worker(0);
  return pthread_join(other, 0);
}

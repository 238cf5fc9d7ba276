// Eight threads on one path lose nothing, in an array or in a hash table.
//
// EACH: %HOW = -O0 | -O2 | -O2 -fPIC
// RUN: %cc %HOW %s %runtime -o program && ./program
// COUNTS: narrow = 4000000
// COUNTS: wide = 4000000
#include "../Inputs/counted.h"
#include "../Inputs/workers.h"

static pthread_barrier_t start;
static volatile unsigned long path = 0x1234567;

static void *work(void *unused) {
  pthread_barrier_wait(&start);
  for (int i = 0; i < 500000; i++) {
    narrow(path);
    wide(path);
  }
  return unused;
}

int main(void) {
  pthread_t threads[8];
  pthread_barrier_init(&start, 0, 8);
  for (int i = 0; i < 8; i++)
    threads[i] = start_thread(work, 0);
  for (int i = 0; i < 8; i++)
    pthread_join(threads[i], 0);
}

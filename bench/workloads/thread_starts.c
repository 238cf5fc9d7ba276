/* Starts THREADS threads that do almost nothing, in batches of ALIVE that overlap. Prints one checksum.
 * Usage: thread_starts THREADS ALIVE */
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

static pthread_barrier_t all_alive;

static void *work(void *number) {
  pthread_barrier_wait(&all_alive);
  return number;
}

int main(int argc, char **argv) {
  if (argc != 3) return 2;
  size_t count = atoi(argv[1]), alive = atoi(argv[2]), sum = 0;
  pthread_t *threads = calloc(alive, sizeof *threads);
  if (!threads || pthread_barrier_init(&all_alive, NULL, alive)) return 2;
  for (size_t started = 0; started < count; started += alive) {
    for (size_t i = 0; i < alive; i++)
      if (pthread_create(&threads[i], NULL, work, (void *)(started + i))) abort();
    for (size_t i = 0; i < alive; i++) {
      void *number;
      if (pthread_join(threads[i], &number)) abort();
      sum += (size_t)number;
    }
  }
  printf("%zu\n", sum);
  return 0;
}

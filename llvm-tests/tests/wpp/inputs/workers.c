// Runs `worker` four times: as threads, as processes or, by default, one after the other. It is
// never instrumented, so the rest of the program takes the same paths all three ways.
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { WORKERS = 4 };

void run_workers(void *(*worker)(void *)) {
  const char *way = getenv("WORKERS") ? getenv("WORKERS") : "";
  pthread_t threads[WORKERS];
  for (long i = 0; i < WORKERS; i++) {
    if (strcmp(way, "threads") == 0) {
      pthread_create(&threads[i], NULL, worker, (void *)i);
    } else if (strcmp(way, "processes") != 0) {
      worker((void *)i);
    } else if (i % 2 ? fork() == 0 : _Fork() == 0) {
      worker((void *)i);
      _exit(0);
    }
  }
  for (int i = 0; i < WORKERS && strcmp(way, "threads") == 0; i++)
    pthread_join(threads[i], NULL);
  while (wait(NULL) > 0) {
  }
}

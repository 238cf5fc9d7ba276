/* Linked with -Wl,--wrap=main, runs another driver once in each of THREADS threads, one at a time.
 * Prints the process's memory while all of them are still alive. Usage: PROGRAM THREADS */
#include <malloc.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int __real_main(void);
static sem_t finished;

static void *work(void *unused) {
  if (__real_main()) abort();
  sem_post(&finished);
  for (;;) pause();
}

int __wrap_main(int argc, char **argv) {
  if (argc != 2 || sem_init(&finished, 0, 0)) return 2;
  for (int left = atoi(argv[1]); left > 0; left--) {
    pthread_t thread;
    if (pthread_create(&thread, NULL, work, NULL) || sem_wait(&finished)) abort();
  }
  malloc_trim(0);
  FILE *memory = fopen("/proc/self/smaps_rollup", "r");
  if (!memory) abort();
  for (int c; (c = getc(memory)) != EOF;) putchar(c);
  return 0;
}

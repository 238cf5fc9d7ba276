/* Reaches progress points of every kind, from both headers, until FILE holds an experiment at 50%.
 * It is valid C and C++. */
#include <coz.h>
#include <pathprof.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>

static volatile unsigned sink;

__attribute__((noinline)) static void serve(void) {
  unsigned i;
  for (i = 0; i < 100000; i++) sink = sink + i;
}

static int is_recorded(const char *name) {
  static char text[65536];
  FILE *file = fopen(name, "r");
  if (!file) return 1;
  text[fread(text, 1, sizeof text - 1, file)] = 0;
  fclose(file);
  return strstr(text, "speedup=0.50") != 0;
}

static void *idle(void *unused) { return unused; }

int main(int argc, char **argv) {
  pthread_t other;
  pthread_create(&other, 0, idle, 0);
  do {
    PATHPROF_BEGIN("request");
    serve();
    PATHPROF_END("request");
    PATHPROF_PROGRESS;
    PATHPROF_PROGRESS_NAMED("tab\there");
    COZ_PROGRESS_NAMED("from coz.h");
  } while (!is_recorded(argv[argc - 1]));
  return pthread_join(other, 0) + 3;
}

/* Work of a known size, for the programs that check sampling and causal profiling. */
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* About two nanoseconds. Each multiplication waits for the last, so counting hides behind them. */
#define STEP(x) __asm__ volatile("imul %0, %0\n imul %0, %0" : "+r"(x))

/* Defines a function whose loop is one path and, for Coz's sake, one line. */
#define DEFINE_WORK(name)                                                                          \
  __attribute__((noinline)) void name(long steps) {                                                \
    uint64_t x = 1;                                                                                \
    _Pragma("nounroll") for (long i = 0; i < steps; i++) STEP(x);                                  \
  }

/* The real change that causal profiling predicts: `PROGRAM TURNS NAME` halves NAME's work. */
static inline long steps_for(const char *name, long steps, int argc, char **argv) {
  return argc > 2 && !strcmp(argv[2], name) ? steps / 2 : steps;
}

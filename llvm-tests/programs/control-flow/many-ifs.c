// Functions with more than 2^64 paths are cut, never skipped.
//
// EACH: %HOW = -O0 | -O2 | -O2 at=source
// ORACLE: %HOW
// CALLS: seventy = 300
// ENDS: seventy return = 300
// CALLS: thousand = 300
// ENDS: thousand return = 300
// SKIPPED: none
#include "../Inputs/repeat.h"

static volatile unsigned state = 1, taken;

#define IF(n)                                                                                      \
  if (state >> n % 29 & 1)                                                                         \
    taken = n;

__attribute__((noinline)) void seventy(void) {
  TIMES_10(IF, 1) TIMES_10(IF, 2) TIMES_10(IF, 3) TIMES_10(IF, 4)
  TIMES_10(IF, 5) TIMES_10(IF, 6) TIMES_10(IF, 7)
}

__attribute__((noinline)) void thousand(void) { TIMES_1000(IF, 1) }

int main(void) {
  for (int i = 0; i < 300; i++) {
    state = state * 1664525 + 1013904223;
    seventy();
    thousand();
  }
}

// A cycle with two ways in is no loop to LLVM. So a block in one can dominate the latch of an
// innermost counted loop, and still run many times a turn.
//
// EACH: %HOW = -O2 | -O1 at=source | -O2 at=source | -O3 at=source
// ORACLE: %HOW
#include <stdio.h>

static volatile unsigned sink;
static unsigned data[100];

static inline unsigned one_path(unsigned x) { return x + 1; }
static inline unsigned two_paths(unsigned x) { return x & 1 ? x + 1 : x + 3; }

#define TANGLED(step)                                                                              \
  __attribute__((noinline)) void around_##step(int n) {                                            \
    for (int i = 0; i < n; i++) {                                                                  \
      unsigned x = data[i];                                                                        \
      if (x & 4) goto second;                                                                      \
    first:                                                                                         \
      sink = x;                                                                                    \
    second:                                                                                        \
      x = step(x);                                                                                 \
      if (x < 20) goto first;                                                                      \
    }                                                                                              \
  }
TANGLED(one_path)
TANGLED(two_paths)

int main(void) {
  for (int i = 0; i < 100; i++) data[i] = i * 7 % 23;
  for (int n = 0; n <= 100; n += 25) {
    around_one_path(n);
    around_two_paths(n);
    printf("%u\n", sink);
  }
}

// Loops short enough to be counted in registers or to get a copy of their shortest turn, with each
// kind of counter, left after every number of turns from none up.
//
// EACH: %HOW = -O2 | -O3 | -O1 at=source | -O2 at=source | -O3 at=source
// ORACLE: %HOW
#include <stdint.h>
#include <stdio.h>

enum { SIZE = 256 };
static uint16_t data[SIZE + 1], other[SIZE + 1];
static volatile int sink;

static inline int larger(int a, int b) { return a > b ? a : b; }
static inline int at(int i) { return data[i]; }

#define ONE_PATH(i) other[i] = at(i) + limit
#define SELECTED(i) other[i] = data[i] >= limit ? data[i] - limit : 0
#define INLINED(i) other[i] = larger(at(i), limit)
#define BRANCHED(i) if (data[i] > limit) sink = 1
#define EITHER(i) if (data[i] > limit) sink = 1; else other[i] = 2
#define THREE_WAYS(i) if (data[i] > limit) sink = 1; else if (data[i] & 1) sink = 2
#define SWITCHED(i) switch (data[i] & 7) { case 1: case 5: sink = 1; break; case 2: other[i] = 1; }
#define BOTH(i) if (data[i] > limit && data[i + 1] > limit) sink = 1
#define INVARIANT(i) other[i] = larger(limit, 40)
#define SKIPPING(i) if (data[i] <= limit) continue; for (int k = 0; k < data[i] % 5; k++) sink = k
#define LEAVING(i) if (data[i] <= limit) continue; do sink = 1; while (--limit > 70); if (sink > 1) break

#define LOOP(name, ...)                                                                            \
  __attribute__((noinline)) void name(int n, int limit) {                                          \
    if (limit & 1) sink = 0;                                                                       \
    __VA_ARGS__                                                                                    \
    if (limit & 2) sink = 0;                                                                       \
  }
#define LOOPS(BODY)                                                                                \
  LOOP(up_##BODY, for (int i = 0; i < n; i++) { BODY(i); })                                        \
  LOOP(down_##BODY, for (long i = n; i > 0; i -= 2) { BODY(i); })                                  \
  LOOP(byte_##BODY, uint8_t i = n; do { BODY(i); } while (--i);)                                   \
  LOOP(word_##BODY, unsigned left = n + 1; do { BODY(left - 1); } while (--left);)                 \
  LOOP(pointer_##BODY, for (uint16_t *p = data; p != data + n; p++) { BODY(p - data); })           \
  LOOP(guarded_##BODY, for (int i = 0; i < n && data[i] != 97; i++) { BODY(i); })
#define NAMES(BODY) up_##BODY, down_##BODY, byte_##BODY, word_##BODY, pointer_##BODY, guarded_##BODY,
#define EACH_BODY(M)                                                                               \
  M(ONE_PATH) M(SELECTED) M(INLINED) M(BRANCHED) M(EITHER) M(THREE_WAYS) M(SWITCHED) M(BOTH)       \
  M(INVARIANT) M(SKIPPING) M(LEAVING)

EACH_BODY(LOOPS)
static void (*const loops[])(int, int) = {EACH_BODY(NAMES)};

int main(void) {
  uint32_t random = 1, sum = 0;
  for (int n = 0; n < SIZE; n += 1 + n / 12 * 5) {
    for (int i = 0; i <= SIZE; i++) data[i] = (random = random * 1664525 + 1013904223) >> 25;
    for (unsigned each = 0; each < sizeof loops / sizeof *loops; each++)
      for (int limit = 0; limit < 130; limit += 43) {
        loops[each](n, limit);
        sum = sum * 31 + other[n / 2];
      }
  }
  printf("%u\n", sum);
}

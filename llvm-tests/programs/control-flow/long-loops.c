// A loop that is counted from its trip count, when that is one more than its counter can hold.
//
// The other modes visit each of the 2^32 turns.
// MODES: count
// RUN: PATHPROF_OPTIONS=at=source %cc -O2 %s %runtime -o program && ./program
// COUNTS: all_bytes = 254 1 1
// COUNTS: all_words = 4294967294 1 1
// COUNTS: wide_counter = 999 1 1
#include <stdint.h>

#define ROUND_TRIP(name, type)                                                                     \
  __attribute__((noinline)) uint64_t name(type start) {                                            \
    uint64_t turns = 0;                                                                            \
    type i = start;                                                                                \
    do                                                                                             \
      turns++;                                                                                     \
    while (++i != start);                                                                          \
    return turns;                                                                                  \
  }

ROUND_TRIP(all_bytes, uint8_t)
ROUND_TRIP(all_words, uint32_t)

static volatile int sink;

__attribute__((noinline)) void wide_counter(unsigned __int128 from, unsigned __int128 to) {
  for (; from < to; from++)
    sink = 1;
}

int main(void) {
  volatile uint64_t largest = UINT64_MAX;
  wide_counter(largest - 500, (unsigned __int128)largest + 500);
  return all_bytes(largest) != 256 || all_words(largest) != 1ull << 32;
}

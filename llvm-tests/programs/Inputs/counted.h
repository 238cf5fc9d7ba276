// Two functions whose argument picks their path: one that is counted in an array, and one with so
// many paths that it is hashed.
#pragma once

#ifdef LARGE_TLS
// Too much for a library that is loaded late to get static TLS, so the runtime must do without.
__attribute__((used)) static _Thread_local char ballast[8192];
static volatile unsigned long sink;
#else
static _Thread_local volatile unsigned long sink;
#endif

#define BIT(n)                                                                                     \
  if (bits >> (n) & 1)                                                                             \
    sink += (n) + 1;
#define FOUR_BITS(n) BIT(n) BIT(n + 1) BIT(n + 2) BIT(n + 3)
#define TWENTY_BITS(n)                                                                             \
  FOUR_BITS(n) FOUR_BITS(n + 4) FOUR_BITS(n + 8) FOUR_BITS(n + 12) FOUR_BITS(n + 16)

__attribute__((noinline, unused)) static void narrow(unsigned long bits) { FOUR_BITS(0) }

__attribute__((noinline, unused)) static void wide(unsigned long bits) {
  TWENTY_BITS(0) TWENTY_BITS(20)
}

// Distinct for distinct arguments below 2^40, and spread over all of wide's paths.
__attribute__((always_inline)) static inline unsigned long scattered(unsigned long index) {
  return index * 0x9e3779b97f4a7c15 & 0xffffffffff;
}

// Calls each function `times` times. wide takes a new path each time, so its table must grow.
static inline void call_both(unsigned long times) {
  for (unsigned long i = 0; i < times; i++) {
    narrow(i);
    wide(scattered(i));
  }
}

// One inline function is built three ways: with one decision, with twenty, and uninstrumented.
// The linker keeps one copy, whichever comes first, and inlined copies stay as they were built.
//
// EACH: %HOW = -O0 | -O2 -DINLINING=noinline | -O2 -DINLINING=always_inline
// RUN: export PATHPROF_OPTIONS=at=source; \
// RUN:   %cxx %HOW -c -DCALLER=small -DBODY='BIT(0)' %s -o small.o; \
// RUN:   %cxx %HOW -c -DCALLER=large -DBODY='TWENTY_BITS(0)' %s -o large.o; \
// RUN:   clang++ %HOW -c -DCALLER=plain -DBODY='FOUR_BITS(0)' %s -o plain.o; \
// RUN:   clang++ -c %s -o main.o
// RUN: for order in 'small.o large.o plain.o' 'large.o plain.o small.o' 'plain.o small.o large.o'; do \
// RUN:   for linker in bfd lld; do \
// RUN:     clang++ -fuse-ld=$linker main.o $order %runtime -o program; ./program; done; done
//
// If it is not inlined, each copy serves all 3 callers in 2 of the 6 runs. If it is, each serves
// its own caller in all 6. A caller makes 4 calls, with the numbers from 0 to 3.
// DECODE: --all-builds
// COUNTS: variant = 12 12; 6 6 6 6
#ifdef CALLER
#include "../Inputs/counted.h"

#ifndef INLINING
#define INLINING
#endif

__attribute__((INLINING)) inline void variant(unsigned long bits) { BODY }

void CALLER() {
  for (volatile unsigned long bits = 0; bits < 4; bits = bits + 1)
    variant(bits);
}
#else
void small(), large(), plain();

int main() {
  small();
  large();
  plain();
}
#endif

// 10,000 threads, one after another, need no more room in the file or in memory than 100 do.
//
// RUN: %cc -O2 %s %runtime -o program
// RUN: ./program 10000 > many.maps
// COUNTS: narrow = 10000 10000 10000
// COUNTS: wide = 10000 10000 10000
// MODES: count sample
// RUN: LLVMPROF_OUTPUT=few.out ./program 100 > few.maps
// RUN: test $(wc -c < llvmprof.out) -le $((2 * $(wc -c < few.out)))
// RUN: test $(wc -l < many.maps) -le $((5 + $(wc -l < few.maps)))
#include "../Inputs/counted.h"
#include "../Inputs/workers.h"
#include <stdio.h>
#include <stdlib.h>

static void *work(void *unused) {
  call_both(3);
  return unused;
}

int main(int argc, char **argv) {
  for (int i = atoi(argv[1]); i > 0; i--)
    in_thread(work);
  FILE *maps = fopen("/proc/self/maps", "r");
  for (int c; (c = getc(maps)) != EOF;)
    putchar(c);
}

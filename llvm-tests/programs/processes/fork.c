// 100 calls, a fork, and 10 more on each side make 120.
//
// EACH: %HOW = -O0 | -O2 | -O2 -static
// RUN: %cc %HOW %s %runtime -o program && ./program
// TOTAL: narrow = 120
// TOTAL: wide = 120
//
// With a file for each process, neither holds the other's counts.
// MODES: count sample
// RUN: LLVMPROF_OUTPUT=%p.out ./program; test $(ls [0-9]*.out | wc -l) = 2
// RUN: pathprof merge [0-9]*.out -o both.out
// DECODE: both.out
// TOTAL: narrow = 120
// TOTAL: wide = 120
#include "../Inputs/counted.h"
#include "../Inputs/workers.h"

int main(void) {
  call_both(100);
  pid_t child = fork();
  call_both(10);
  if (child)
    await_success(child);
}

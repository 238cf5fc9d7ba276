// A search that recursed would overflow these stacks.
//
// RUN: clang -O0 -emit-llvm -c %s -o plain.bc
// RUN: ulimit -s 1024; %opt -passes=pathprof plain.bc -o instrumented.bc
// RUN: clang -O0 instrumented.bc %runtime -o program && ./program
// RUN: ulimit -s 1024; pathprof decode > /dev/null
// CALLS: long_function = 3
// ENDS: long_function return = 3
// SKIPPED: none
#include "../Inputs/repeat.h"

#define IF(n)                                                                                      \
  if (bits & 1 << n % 3) {                                                                         \
  }

void long_function(int bits) {
  TIMES_10000(IF, 1) TIMES_10000(IF, 2) TIMES_10000(IF, 3) TIMES_10000(IF, 4) TIMES_10000(IF, 5)
}

int main(void) {
  long_function(0);
  long_function(5);
  long_function(7);
}

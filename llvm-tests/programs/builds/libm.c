// The runtime defines only names of its own, so libm's functions stay libm's.
//
// RUN: llvm-nm --defined-only --extern-only --format=just-symbols %runtime | grep -v ':$' | grep . > names
// RUN: not grep -vi pathprof names
// RUN: %cc -fno-builtin %s %runtime -lm -o program && ./program
// RUN: llvm-nm --undefined-only program | FileCheck %s
// CHECK-DAG: cbrt
// CHECK-DAG: sqrt
// CHECK-DAG: memcpy
// TOTAL: main = 1
#include <errno.h>
#include <math.h>
#include <string.h>

int main(void) {
  double root = cbrt(8), copy;
  memcpy(&copy, &root, sizeof copy);
  // Only libm's sqrt sets errno.
  return !(copy == 2 && isnan(sqrt(-1)) && errno == EDOM);
}

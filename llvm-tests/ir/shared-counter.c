// Counts with nothing between them that can fail are one add. An access that may crash parts them.
// RUN: PATHPROF_OPTIONS=at=source %cc -O2 -S -emit-llvm %s -o - | FileCheck %s --implicit-check-not=incq

static int twice(int x) { return 2 * x; }
static int next(int x) { return x + 1; }

// CHECK: incq
// CHECK: store i32
// CHECK: incq
int f(int x, int *place) {
  *place = twice(next(twice(x)));
  return next(twice(x));
}

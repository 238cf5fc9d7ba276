// A loop in a function with 2^40 paths counts in an array. Only its first turn and the return hash.
// RUN: %cc -O2 -fno-discard-value-names -S -emit-llvm %s -o - | FileCheck %s

void work(int);
int more(void);

#define IF(n) if (bits >> (n) & 1) work(n);
#define IF8(n) IF(n) IF(n + 1) IF(n + 2) IF(n + 3) IF(n + 4) IF(n + 5) IF(n + 6) IF(n + 7)

// CHECK: do.body.copy:
// CHECK: imull $$-1640531527
// CHECK-SAME: __pathprof_count_miss
// CHECK: {{^}}do.body:
// CHECK-NOT: imull
// CHECK: incq
// CHECK-NEXT: br label %do.body
void f(unsigned long bits) {
  IF8(0) IF8(8) IF8(16) IF8(24) IF8(32)
  do work(0);
  while (more());
  work(1);
}

// With at=source the optimiser still inlines, vectorises and turns recursion into a loop.
// RUN: PATHPROF_OPTIONS=at=source %cc -O2 -S -emit-llvm %s -o - | FileCheck %s --implicit-check-not=@pathprof.

static int twice(int x) { return 2 * x; }

// CHECK-LABEL: define {{.*}} @scale
// CHECK-NOT: @twice
// CHECK: store <4 x i32>
// CHECK: addq $1, $0
void scale(int *v, int n) {
  for (int i = 0; i < n; i++) v[i] = twice(v[i]);
}

// CHECK-LABEL: define {{.*}} @length
// CHECK-NOT: call {{.*}} @length
// CHECK: }
long length(void **list) { return list ? 1 + length(*list) : 0; }

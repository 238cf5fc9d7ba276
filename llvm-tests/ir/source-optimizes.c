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

// Two paths, counted in a vector of registers.
// CHECK-LABEL: define {{.*}} @lower
// CHECK: store <4 x i32>
// CHECK: @llvm.vector.reduce.add
void lower(unsigned *v, unsigned n, unsigned by) {
  do {
    unsigned old = *v;
    *v++ = old >= by ? old - by : 0;
  } while (--n);
}

// No turn is peeled, so the whole array is cleared at once.
// CHECK-LABEL: define {{.*}} @clear
// CHECK: @llvm.memset{{.*}}, i64 4000,
void clear(int *v) {
  for (int i = 0; i < 1000; i++) v[i] = 0;
}

// CHECK-LABEL: define {{.*}} @length
// CHECK-NOT: call {{.*}} @length
// CHECK: }
long length(void **list) { return list ? 1 + length(*list) : 0; }

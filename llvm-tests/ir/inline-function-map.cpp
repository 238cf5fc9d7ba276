// Two files' copies of an unoptimised inline function share one map.
// RUN: cp %s one.cpp; cp %s other.cpp
// RUN: %cxx -O0 -c one.cpp -DNAME=main; %cxx -O0 -c other.cpp -DNAME=other
// RUN: clang -r one.o other.o -o both.o; llvm-nm both.o | FileCheck %s
// RUN: test $(llvm-size -A both.o | awk '/^pathprof_descriptors/ { sum += $2 } END { print sum }') = 144

// CHECK: V __pathprof_map.{{[0-9a-f]+$}}
// CHECK-NOT: V __pathprof_map
inline volatile int seen;
__attribute__((noinline)) inline void shared() {
  if (seen) seen = 2;
}
int NAME() { return shared(), 0; }

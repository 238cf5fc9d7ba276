// One inline function, built at -O0 and at -O2, has two graphs. The copy that runs is counted
// against its own.
//
// RUN: %cxx -O0 -c %s -o O0.o; %cxx -O2 -c -DOPTIMIZED %s -o O2.o
// RUN: clang++ O0.o O2.o %runtime -o program; ./program
// COUNTS: magnitude = 2 1
// RUN: clang++ O2.o O0.o %runtime -o program; rm llvmprof.out; ./program
// COUNTS: magnitude = 3
__attribute__((noinline)) inline int magnitude(int n) {
  if (n < 0)
    return -n;
  return n;
}

#ifdef OPTIMIZED
int other(int n) { return magnitude(n); }
#else
int other(int n);

int main() { return magnitude(-1) + magnitude(2) + other(3) != 6; }
#endif

// Tail calls 10^8 deep need no stack.
//
// EACH: %HOW = -O0 -DMUST | -O2 -DMUST | -O2 | -O2 -fPIC
// EACH: %AT = optimized | source
// RUN: PATHPROF_OPTIONS=at=%AT %cc %HOW %s %runtime -o program
// RUN: ulimit -s 256; ./program
// COUNTS: is_even = 50000000 1
// COUNTS: is_odd = 50000000
#ifdef MUST
#define TAIL __attribute__((musttail))
#else
#define TAIL
#endif

static int is_odd(long n);

__attribute__((noinline)) static int is_even(long n) {
  if (n == 0)
    return 1;
  TAIL return is_odd(n - 1);
}

__attribute__((noinline)) static int is_odd(long n) {
  if (n == 0)
    return 0;
  TAIL return is_even(n - 1);
}

int main(void) {
  volatile long depth = 100000000;
  return !is_even(depth);
}

// LLVM cannot compile a function whose recursion it has turned into a running total while a
// musttail call remains. Uninstrumented, this one gets by because that call is inlined first.
//
// EACH: %HOW = -O2 | -O3
// RUN: PATHPROF_OPTIONS=at=source %cc %HOW %s %runtime -o program
// RUN: ./program
// COUNTS: outer = 5 1
// COUNTS: inner = 3 1
int fuel;

static unsigned inner(unsigned n) {
  if (fuel-- > 0) return n * 3 + inner(n);
  return n;
}

__attribute__((noinline)) unsigned outer(unsigned n) {
  if (fuel == 3) __attribute__((musttail)) return inner(n);
  if (fuel-- > 0) return n * 5 + outer(n);
  return n;
}

int main(void) {
  fuel = 8;
  return outer(1) != 35;
}

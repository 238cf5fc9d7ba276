// Recursion still becomes a loop after the optimiser has worked out its result.
//
// RUN: PATHPROF_OPTIONS=at=source %cc -O2 %s %runtime -o program
// RUN: ulimit -s 256; ./program
// COUNTS: down = 1000000 1
static long down(long n) { return n ? down(n - 1) : 0; }

int main(void) {
  volatile long depth = 1000000;
  return down(depth);
}

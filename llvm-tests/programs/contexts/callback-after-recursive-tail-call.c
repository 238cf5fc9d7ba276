// The first callback folds into its ancestor and ends in a tail call. That loses the call that is
// still open, so the second is put under main. guarantees.md lists this fault.
//
// XFAIL:
// RUN: PATHPROF_OPTIONS=context=on %cc -O2 %s %runtime -o program && ./program
// DECODE: --contexts
// STACKS: second = main/recursive:1
static volatile int sink;

int recursive(int depth);

__attribute__((noinline)) int leaf(int n) { return sink + n; }

__attribute__((noinline)) void second(void) { sink = 2; }

__attribute__((noinline, no_profile_instrument_function)) void outside(void) {
  recursive(0);
  second();
  sink = 3;
}

__attribute__((noinline)) int recursive(int depth) {
  if (depth == 0)
    return leaf(sink);
  outside();
  return sink;
}

int main(void) { return recursive(sink + 1) - 3; }

// Link-time optimisation inlines one module's instrumented code into another's.
//
// EACH: %LTO = thin | full
// EACH: %WHEN = -fpass-plugin=$PLUGIN | -Wl,--load-pass-plugin=$PLUGIN
// RUN: export PATHPROF_OPTIONS=at=source; flags="-O2 -flto=%LTO %WHEN -w"; \
// RUN:   clang $flags -c -DCALLEE %s -o callee.o; clang $flags -c %s -o caller.o; \
// RUN:   clang $flags -fuse-ld=lld callee.o caller.o %runtime -o program
// RUN: ./program
// COUNTS: note_if_odd = 100 100
#ifdef CALLEE
static volatile int noted;

void note_if_odd(int n) {
  if (n & 1)
    noted = n;
}
#else
#include "../Inputs/workers.h"

void note_if_odd(int n);

static void *work(void *unused) {
  for (volatile int i = 0; i < 100; i++)
    note_if_odd(i);
  return unused;
}

int main(void) {
  in_thread(work);
  work(0);
}
#endif

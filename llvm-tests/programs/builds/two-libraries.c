// An executable and two libraries, each with its own copy of the runtime, fill one profile.
//
// EACH: %O = -O0 | -O2
// RUN: for name in left right; do \
// RUN:   %cc %O -fPIC -shared -DNAME=$name %S/Inputs/library.c %runtime -o lib$name.so; done
// RUN: %cc %O %s -L. -lleft -lright -Wl,-rpath,. %runtime -o program && ./program
// CALLS: left = 3
// CALLS: right = 3
// CALLS: work = 3
// INCOMPLETE: none
#include "../Inputs/workers.h"

void left(int), right(int);

__attribute__((noinline)) void *work(void *unused) {
  left(1000);
  right(1000);
  return unused;
}

int main(void) {
  work(0);
  in_thread(work);
  await_success(start_child(work));
}

// Nothing puts the site back after a tail call or `pthread_exit`. The next callback, and the next
// thread to be given the same stack, still start from the right place.
//
// RUN: clang -DPLAIN -c %s -o plain.o
// RUN: PATHPROF_OPTIONS=context=on %cc -O2 -fno-inline %s plain.o %runtime -o program; ./program
// DECODE: --contexts
// STACKS: second = main:10
// STACKS: leaf = main/first:10 main/second:10 quits:1
// STACKS: also_quits = :1
void alternate(void (*first)(void), void (*second)(void));

#ifdef PLAIN
void alternate(void (*first)(void), void (*second)(void)) {
  for (int i = 0; i < 10; i++) {
    first();
    second();
  }
}
#else
#include "../Inputs/workers.h"

static volatile int sink;

void leaf(void) { sink++; }
static void first(void) { leaf(); }

static void second(void) {
  leaf();
  sink++;
}

static void *quits(void *unused) {
  leaf();
  pthread_exit(unused);
}

static void *also_quits(void *unused) {
  sink++;
  pthread_exit(unused);
}

int main(void) {
  alternate(first, second);
  in_thread(quits);
  in_thread(also_quits);
  return sink != 32;
}
#endif

// What the source does after a call is not counted if the call never returns, even when the
// optimiser leaves none of it. A true tail call through an inlined wrapper still needs no stack.
//
// EACH: %HOW = -O1 | -O2 | -O3
// RUN: PATHPROF_OPTIONS=at=source %cc %HOW %s %runtime -o program
// RUN: ulimit -s 256; ./program
// COUNTS: nothing = 7
// COUNTS: release = 7
// COUNTS: clamp = 4 3
// COUNTS: classify = 4 3
// COUNTS: on_one_side = 10 7
// COUNTS: twice = 10 7 7
// COUNTS: wrapper = 10000000
#include <setjmp.h>
#include <stdlib.h>

#define APART __attribute__((noinline))

static jmp_buf back;
static volatile int sink;

APART void work(int fails) {
  if (fails) longjmp(back, 1);
}

static void nothing(void) {}
static void also_nothing(void) {}
static void release(void *owned) {
  if (owned) free(owned);
}
static int clamp(int x) {
  if (x > 3) x = 3;
  return x;
}
static int classify(int x) {
  int kind = 0;
  if (x > 3) kind += 1;
  if (x > 100) kind += 2;
  return kind;
}

APART void then_empty(int i) { work(i >= 7), nothing(); }
APART void then_folded(int i) { work(i >= 7), release(0); }
APART void then_choice(int i) { work(i >= 7), clamp(i); }
APART void then_choices(int i) { work(i >= 7), classify(i); }

APART void on_one_side(int i, int side) {
  if (side)
    work(i >= 7), also_nothing();
  else
    sink = rand();
}

APART void twice(int i) {
  for (int turn = 0; turn < 2; turn++) work(turn * i >= 7);
}

int descend(long n);

__attribute__((always_inline)) static int wrapper(long n, int adjusts) {
  int result = descend(n - 1);
  if (adjusts) result = result / 2;
  return result;
}

APART int step(long n) { return wrapper(n, 0); }
APART int descend(long n) { return n == 0 ? sink : step(n); }

int main(void) {
  for (volatile int i = 0; i < 10; i++) {
    if (!setjmp(back)) then_empty(i);
    if (!setjmp(back)) then_folded(i);
    if (!setjmp(back)) then_choice(i);
    if (!setjmp(back)) then_choices(i);
    if (!setjmp(back)) on_one_side(i, 1);
    if (!setjmp(back)) on_one_side(i, 0);
    if (!setjmp(back)) twice(i);
  }
  volatile long depth = 10000000;
  return descend(depth) != sink;
}

// A fiber that changes thread in mid-function still holds the old thread's counters, though that
// thread has ended. They must stay mapped. No two threads run at once here, so nothing is lost.
//
// EACH: %O = -O0 | -O2
// RUN: %cc %O -fno-unroll-loops %s %runtime -o program && ./program
// ENDS: fiber back-edge = 199
// CALLS: narrow = 10000
// CALLS: wide = 10000
#include "../Inputs/counted.h"
#include "../Inputs/workers.h"
#include <ucontext.h>

static ucontext_t fiber_context, thread_context;
static char stack[1 << 18];
static void (*volatile work)(unsigned long) = call_both;

static void fiber(void) {
  for (;;) {
    work(50);
    swapcontext(&fiber_context, &thread_context);
    if (!work)
      break;
  }
}

static void *run_fiber(void *unused) {
  swapcontext(&thread_context, &fiber_context);
  return unused;
}

int main(void) {
  getcontext(&fiber_context);
  fiber_context.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
  fiber_context.uc_link = &thread_context;
  makecontext(&fiber_context, fiber, 0);
  for (int i = 0; i < 200; i++)
    in_thread(run_fiber);
  work = 0;
  in_thread(run_fiber);
}

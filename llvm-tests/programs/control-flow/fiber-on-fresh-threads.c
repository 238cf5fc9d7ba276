// A fiber resumes on threads that have never entered its image, since the scheduler is not
// instrumented. No two threads run at once, so nothing is lost.
//
// EACH: %HOW = -O0 | -O2 | -O2 -static | -O2 -fPIC | -O2 -fuse-ld=lld
// RUN: clang -DSCHEDULER -c %s -o scheduler.o
// RUN: %cc %HOW %s scheduler.o %runtime -o program && ./program
// CALLS: narrow = 1000
// CALLS: wide = 1000
// INCOMPLETE: none
void fiber(void), yield(void);

#ifdef SCHEDULER
#include "../Inputs/workers.h"
#include <ucontext.h>

static ucontext_t fiber_context, thread_context;
static char stack[1 << 18];

void yield(void) { swapcontext(&fiber_context, &thread_context); }

static void *resume(void *unused) {
  swapcontext(&thread_context, &fiber_context);
  return unused;
}

int main(void) {
  getcontext(&fiber_context);
  fiber_context.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
  makecontext(&fiber_context, fiber, 0);
  for (int i = 0; i < 10; i++)
    in_thread(resume);
}
#else
#include "../Inputs/counted.h"

void fiber(void) {
  for (;;) {
    call_both(100);
    yield();
  }
}
#endif

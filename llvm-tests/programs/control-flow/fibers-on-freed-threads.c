// A fiber library switches through a pointer, so the pass cannot see the switch. Each thread that
// the fiber leaves is unmapped, thread-local storage and all, and must not be touched again.
//
// EACH: %HOW = -O0 | -O2 | -O2 -fPIC
// RUN: %cc %HOW %s %runtime -o program && ./program
// CALLS: after_switching = 5000
#include <assert.h>
#include <pthread.h>
#include <sys/mman.h>
#include <ucontext.h>

enum { STACK = 1 << 18 };

static ucontext_t fiber_context, thread_context;
static int (*volatile switch_context)(ucontext_t *, const ucontext_t *) = swapcontext;
static volatile unsigned long state = 1;

#define STEP                                                                                       \
  if (state >> 40 & 1)                                                                             \
    state++;                                                                                       \
  state *= 0x9e3779b97f4a7c15;
#define EIGHT_STEPS STEP STEP STEP STEP STEP STEP STEP STEP

__attribute__((noinline)) void after_switching(void) { state++; }

static void fiber(void) {
  for (;;) {
    switch_context(&fiber_context, &thread_context);
    for (int i = 0; i < 100; i++) {
      EIGHT_STEPS EIGHT_STEPS EIGHT_STEPS
    }
    for (int i = 0; i < 100; i++)
      after_switching();
  }
}

__attribute__((no_profile_instrument_function)) static void *run_fiber(void *unused) {
  swapcontext(&thread_context, &fiber_context);
  return unused;
}

int main(void) {
  static char fiber_stack[STACK];
  getcontext(&fiber_context);
  fiber_context.uc_stack = (stack_t){.ss_sp = fiber_stack, .ss_size = STACK};
  makecontext(&fiber_context, fiber, 0);
  for (int i = 0; i <= 50; i++) {
    void *stack = mmap(0, STACK, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstack(&attributes, stack, STACK);
    pthread_t thread;
    assert(pthread_create(&thread, &attributes, run_fiber, 0) == 0);
    pthread_join(thread, 0);
    mprotect(stack, STACK, PROT_NONE);
  }
}

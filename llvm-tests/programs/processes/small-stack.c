// A thread's first count, and the growth of a table, can happen on a small stack: here one of 4 KB,
// with a guard page below it.
//
// RUN: %cc -O2 -Wl,-z,now %s %runtime -o program && ./program
// TOTAL: wide = 10000
#include "../Inputs/counted.h"
#include "../Inputs/workers.h"
#include <sys/mman.h>
#include <ucontext.h>

static void work(void) { call_both(5000); }

__attribute__((no_profile_instrument_function)) static void *on_small_stack(void *unused) {
  char *pages = mmap(0, 1 << 20, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  char *stack = pages + (1 << 20) - 4096;
  mprotect(stack, 4096, PROT_READ | PROT_WRITE);
  ucontext_t fiber, back;
  getcontext(&fiber);
  fiber.uc_stack = (stack_t){.ss_sp = stack, .ss_size = 4096};
  fiber.uc_link = &back;
  makecontext(&fiber, work, 0);
  swapcontext(&back, &fiber);
  return unused;
}

int main(void) {
  in_thread(on_small_stack);
  in_thread(on_small_stack);
}

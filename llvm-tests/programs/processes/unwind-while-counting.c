// A signal can arrive at any instruction, and its handler may unwind. This steps through every way
// of counting a hashed path: a new key, its first slot, a later one, and an overflow table.
//
// With mode=sample, a handler cannot unwind from the call that takes a sample.
// MODES: count trace
// EACH: %FLAGS = -O0 | -O2 | -O2 -fPIC
// RUN: %cc %FLAGS %s %runtime -o program
// RUN: ./program
// CALLS: wide = 6401
#define _GNU_SOURCE
#include "../Inputs/counted.h"
#include <signal.h>
#include <stdio.h>
#include <unwind.h>

#define PLAIN __attribute__((no_profile_instrument_function, noinline))
static volatile int steps, cut_short;
int main(void);

PLAIN static _Unwind_Reason_Code seek_main(struct _Unwind_Context *frame, void *found) {
  *(int *)found = _Unwind_GetRegionStart(frame) == (_Unwind_Ptr)main;
  return *(int *)found ? _URC_END_OF_STACK : _URC_NO_REASON;
}

PLAIN static void on_step(int number) {
  int found = 0;
  _Unwind_Backtrace(seek_main, &found);
  steps++, cut_short += !found;
}

// Flips the flag that traps after each instruction, and goes on after the `ud2`.
PLAIN static void toggle_stepping(int number, siginfo_t *info, void *interrupted) {
  ((ucontext_t *)interrupted)->uc_mcontext.gregs[REG_EFL] ^= 0x100;
  ((ucontext_t *)interrupted)->uc_mcontext.gregs[REG_RIP] += 2;
}

PLAIN static void step_through(unsigned long first, unsigned long end, unsigned long stride) {
  __asm__ volatile("ud2");
  for (unsigned long i = first; i < end; i += stride) wide(scattered(i));
  __asm__ volatile("ud2");
}

PLAIN int main(void) {
  signal(SIGTRAP, on_step);
  sigaction(SIGILL, &(struct sigaction){.sa_sigaction = toggle_stepping, .sa_flags = SA_SIGINFO}, 0);
  wide(0);
  // Few enough for the smallest table, since signals are blocked while one grows.
  step_through(1, 4, 1);
  for (unsigned long i = 4; i < 6301; i++) wide(scattered(i));
  step_through(0, 6300, 63);
  printf("%d of %d backtraces were cut short\n", cut_short, steps);
  return cut_short > 0 || steps < 5000;
}

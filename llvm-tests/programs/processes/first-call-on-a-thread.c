// The pass leaves out the check for a new thread where it knows every caller. Here, each static
// function is the first instrumented code of its thread, by a way that is easy to overlook.
//
// EACH: %HOW = -O0 | -O2 | -O2 -fPIC
// EACH: %AT = optimized | source
// RUN: PATHPROF_OPTIONS='at=%AT;exclude=fun:excluded*' %cc %HOW %s %runtime -o program && ./program
// CALLS: by_address = 2
// CALLS: by_alias = 2
// CALLS: by_assembly = 2
// CALLS: by_excluded = 2
// CALLS: by_inlined_excluded = 2
// CALLS: by_unprofiled = 2
// CALLS: by_signal = 2
// CALLS: by_early_exit = 2
#include "../Inputs/workers.h"
#include <signal.h>

#define UNPROFILED __attribute__((no_profile_instrument_function, noinline))
#define COUNTED(name)                                                                              \
  __attribute__((noinline)) static void *name(void *argument) {                                    \
    sink = __LINE__;                                                                               \
    return argument;                                                                               \
  }

static volatile int sink;

COUNTED(by_address)
COUNTED(by_alias)
__attribute__((used)) COUNTED(by_assembly)
COUNTED(by_excluded)
COUNTED(by_inlined_excluded)
COUNTED(by_unprofiled)
COUNTED(by_signal)
COUNTED(by_early_exit)

void *alias(void *) __attribute__((weak, alias("by_alias")));

void *from_assembly(void *);
asm(".text; from_assembly: jmp by_assembly");

static void *excluded(void *argument) { return by_excluded(argument); }

__attribute__((always_inline)) static void *counted_wrapper(void *argument) {
  return by_inlined_excluded(argument);
}

static void *excluded_with_inlining(void *argument) { return counted_wrapper(argument); }

UNPROFILED static void *unprofiled(void *argument) { return by_unprofiled(argument); }

UNPROFILED static void handle(int number) { by_signal((void *)(long)number); }

UNPROFILED static void *signalled(void *argument) {
  raise(SIGUSR1);
  return argument;
}

// Its own path never ends, so it has no count of its own to attach for.
static void *exits_early(void *argument) {
  static void (*volatile leave)(void *) = pthread_exit;
  leave(by_early_exit(argument));
  return by_address(argument);
}

int main(void) {
  signal(SIGUSR1, handle);
  void *(*volatile starts[])(void *) = {
      by_address, alias,     from_assembly, excluded, excluded_with_inlining,
      unprofiled, signalled, exits_early,
  };
  for (int i = 0; i < sizeof starts / sizeof *starts; i++)
    in_thread(starts[i]);

  // Given a constant, the optimiser may call a copy with another name.
  void *volatile none = 0;
  by_address(none), by_alias(none), by_assembly(none), by_excluded(none);
  by_inlined_excluded(none), by_unprofiled(none), by_signal(none), by_early_exit(none);
}

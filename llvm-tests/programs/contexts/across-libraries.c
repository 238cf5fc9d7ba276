// Contexts pass from an executable into a library and back, whether or not the library has static
// TLS, on new threads, and into a forked child, which may have a file of its own.
//
// EACH: %TLS = -DSMALL_TLS | -DLARGE_TLS
// RUN: export PATHPROF_OPTIONS=context=on; %cc %TLS -DLIBRARY -fPIC -shared %s %runtime -o library.so; \
// RUN:   %cc %s %runtime -o program; ./program; LLVMPROF_OUTPUT=%p.out ./program; pathprof merge [0-9]*.out -o both.out
// DECODE: --contexts
// STACKS: called_back = main/work/relay:3 work/relay:1
// DECODE: both.out --contexts
// STACKS: called_back = main/work/relay:3 work/relay:1
// INCOMPLETE: none
#ifdef LIBRARY
#include "../Inputs/counted.h"

void relay(void (*function)(void)) { function(); }
#else
#include "../Inputs/workers.h"
#include <dlfcn.h>

static void (*relay)(void (*)(void));

static void called_back(void) {}

static void *work(void *unused) {
  relay(called_back);
  return unused;
}

int main(void) {
  relay = dlsym(dlopen("./library.so", RTLD_NOW), "relay");
  work(0);
  in_thread(work);
  pid_t child = fork();
  work(0);
  if (child)
    await_success(child);
}
#endif

/* Causes known numbers of page faults, mostly in code that is not instrumented. */
#include <dlfcn.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define UNSEEN __attribute__((noinline, no_profile_instrument_function)) static
#define SEEN __attribute__((noinline, disable_tail_calls))

static volatile int sink;

UNSEEN void fault(int pages) {
  char *memory = mmap(0, pages * 4096L, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  madvise(memory, pages * 4096L, MADV_NOHUGEPAGE);
  for (int i = 0; i < pages; i++) ((volatile char *)memory)[i * 4096L] = 1;
  munmap(memory, pages * 4096L);
}

SEEN void callee(void) { fault(10); }

#ifdef LIBRARY
SEEN void in_library(void) { fault(200); }
#else
static inline __attribute__((always_inline)) void inlined(void) { fault(20); sink++; }

SEEN void handle(int is_rare) {
  int pages = 30;
  if (is_rare) pages = 1500, sink++;
  fault(pages);
  callee();
  inlined();
  callee();
}

SEEN void callback(void) { sink++; }

UNSEEN void call_back(void) {
  for (int i = 0; i < 100; i++) fault(3), callback();
}

SEEN void with_callbacks(void) { call_back(); }

SEEN void with_library(const char *name) {
  void *library = dlopen(name, RTLD_NOW);
  void (*in_library)(void) = dlsym(library, "in_library");
  fault(1000);
  in_library();
  dlclose(library);
}

SEEN void leave(void) { _exit(0); }
static void (*volatile might_return)(void) = leave;
SEEN void never_finished(void) { fault(700), might_return(); }

SEEN void naps(void) { for (int i = 0; i < 50; i++) usleep(1000); }

int main(int argc, char **argv) {
  if (argc > 1) {
    for (int i = 0; i < 2; i++) with_library(argv[1]);
    return naps(), 0;
  }
  for (int i = 0; i < 21; i++) handle(i == 7);
  with_callbacks();
  never_finished();
}
#endif

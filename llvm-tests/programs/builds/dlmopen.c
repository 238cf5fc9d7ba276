// A library in a namespace of its own has its own C library, whose fork handlers the program's fork
// does not run. The child gets a slab of its own all the same, which shows in where the records end.
//
// MODES: count sample
// RUN: %cc -O2 -fPIC -shared -DNAME=plugin %S/Inputs/library.c %runtime -o plugin.so
// RUN: clang %s -o program && ./program
// CALLS: plugin = 3
#define _GNU_SOURCE
#include "../Inputs/workers.h"
#include <dlfcn.h>
#include <fcntl.h>

static void (*plugin)(int);

static void *use(void *unused) {
  plugin(1);
  return unused;
}

static long end_of_records(void) {
  long end;
  assert(pread(open("llvmprof.out", O_RDONLY), &end, sizeof end, 32) == sizeof end);
  return end;
}

int main(void) {
  plugin = dlsym(dlmopen(LM_ID_NEWLM, "./plugin.so", RTLD_NOW), "plugin");
  use(0);
  long before = end_of_records();
  await_success(start_child(use));
  assert(end_of_records() > before);
  use(0);
}

// The runtime needs nothing from the start files or from libc's static part, so it may come after
// them, as it does when libtool links. Its fork handler still goes when its library does.
//
// RUN: %cc -O2 -fPIC -c -DNAME=plugin %S/Inputs/library.c
// RUN: clang -shared -nostartfiles library.o %runtime -Wl,-z,defs -o bare.so
// RUN: file() { clang -print-file-name=$1; }; clang -shared -nostdlib $(file crti.o) $(file crtbeginS.o) \
// RUN:   library.o -lc $(file crtendS.o) $(file crtn.o) %runtime -Wl,-z,defs -o libtool.so
// RUN: %cc -nodefaultlibs %s -lc %runtime -o program; ./program ./bare.so; ./program ./libtool.so
// CALLS: plugin = 4
#include "../Inputs/workers.h"
#include <dlfcn.h>

static void (*plugin)(int);

static void *use(void *unused) {
  if (plugin)
    plugin(1);
  return unused;
}

int main(int argc, char **argv) {
  void *library = dlopen(argv[1], RTLD_NOW);
  plugin = dlsym(library, "plugin");
  use(0);
  await_success(start_child(use));
  dlclose(library);
  plugin = 0;
  await_success(start_child(use));
}

// However many libraries are loaded, and however often, a process has one descriptor and one mapping
// of the profile, in the directory where it started.
//
// MODES: count sample
// RUN: %cc -O2 -fPIC -shared -DNAME=plugin %S/Inputs/library.c %runtime -o plugin.so
// RUN: for i in $(seq 0 19); do cp plugin.so $i.so; done; mkdir elsewhere
// RUN: clang %s -o program && PATHPROF_NO_PERF=1 ./program; test -z "$(ls elsewhere)"
// CALLS: plugin = 222
// INCOMPLETE: none
//
// A library that is loaded after the program has named another profile counts there. Not with
// contexts, which pass between images and so need one profile.
// MODES: sample
// RUN: PATHPROF_NO_PERF=1 ./program renamed.out
// DECODE: elsewhere/renamed.out
// CALLS: plugin = 1
#include <assert.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void *load_and_call(const char *folder, int number) {
  char name[32];
  snprintf(name, sizeof name, "%s/%d.so", folder, number);
  void *library = dlopen(name, RTLD_NOW);
  ((void (*)(int))dlsym(library, "plugin"))(10);
  return library;
}

static int descriptors(void) {
  int open = 0;
  for (int fd = 0; fd < 1024; fd++)
    open += fcntl(fd, F_GETFD) >= 0;
  return open;
}

static long mapped_pages(void) {
  long pages;
  FILE *file = fopen("/proc/self/statm", "r");
  assert(fscanf(file, "%ld", &pages) == 1);
  fclose(file);
  return pages;
}

int main(int argc, char **argv) {
  int before = descriptors();
  dlclose(load_and_call(".", 0));
  assert(descriptors() == before && chdir("elsewhere") == 0);

  dlclose(load_and_call("..", 0));
  long pages = mapped_pages();
  for (int i = 0; i < 200; i++)
    dlclose(load_and_call("..", 0));
  assert(mapped_pages() < pages + 100);

  for (int i = 0; i < 20; i++)
    load_and_call("..", i);
  assert(descriptors() == before + 1);

  if (argc > 1) {
    setenv("LLVMPROF_OUTPUT", argv[1], 1);
    ((void (*)(int))dlsym(dlopen("../plugin.so", RTLD_NOW), "plugin"))(10);
  }
}

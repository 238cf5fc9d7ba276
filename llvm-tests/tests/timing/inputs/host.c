/* A program that is not instrumented: it loads a library that is, and then works by itself. */
#include <dlfcn.h>
#include <fcntl.h>
#include <time.h>

static void *load_and_run(const char *name) {
  void *library = dlopen(name, RTLD_NOW);
  ((void *(*)(void *))dlsym(library, "in_library"))(0);
  return library;
}

int main(int argc, char **argv) {
  dlclose(load_and_run(argv[argc - 1]));
  for (int number = 768; number < 1024; number++)
    if (fcntl(number, F_GETFD) != -1) return 1;
  load_and_run(argv[argc - 1]);
  for (clock_t end = clock() + CLOCKS_PER_SEC / 10; clock() < end;) {}
}

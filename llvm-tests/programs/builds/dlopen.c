// A library is loaded and unloaded three times, by an instrumented host or a plain one. Threads
// that used it end, and the host forks, only after it has gone.
//
// A sampled library needs static thread-local storage.
// EACH: %HOST = -fpass-plugin=$PLUGIN | -DPLAIN
// EACH: %TLS = -DSMALL_TLS | -DLARGE_TLS
// RUN: %cc -O2 %TLS -fPIC -shared -DNAME=plugin %S/Inputs/library.c %runtime -o plugin.so
// RUN: clang %HOST -O2 %s %runtime -o program && ./program
// CALLS: plugin = 9
// TOTAL: narrow = 9000
// TOTAL: wide = 9000
// INCOMPLETE: none
#include "../Inputs/workers.h"
#include <dlfcn.h>

static void (*plugin)(int);
static pthread_barrier_t step;

static void *use(void *unused) {
  plugin(1000);
  return unused;
}

static void *use_and_outlive(void *unused) {
  use(unused);
  pthread_barrier_wait(&step);
  pthread_barrier_wait(&step);
  return unused;
}

static void *do_nothing(void *unused) { return unused; }

int main(void) {
  pthread_barrier_init(&step, 0, 2);
  for (int i = 0; i < 3; i++) {
    void *library = dlopen("./plugin.so", RTLD_NOW);
    plugin = dlsym(library, "plugin");
    use(0);
    await_success(start_child(use));
    pthread_t thread = start_thread(use_and_outlive, 0);
    pthread_barrier_wait(&step);
    dlclose(library);
    assert(!dlopen("./plugin.so", RTLD_NOW | RTLD_NOLOAD));
    pthread_barrier_wait(&step);
    pthread_join(thread, 0);
    await_success(start_child(do_nothing));
  }
}

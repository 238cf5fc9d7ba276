// A process can reload a library more often than it has pthread keys, and load more libraries
// than it has spare words of static TLS.
//
// A sampled library needs static thread-local storage.
// RUN: %cc -O2 -fPIC -shared -DNAME=plugin %S/Inputs/library.c %runtime -o plugin.so
// RUN: for i in $(seq 0 299); do cp plugin.so $i.so; done
// RUN: clang %s -o program && ./program
// CALLS: plugin = 1800
// TOTAL: wide = 18000
#include <assert.h>
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>

static void *load_and_call(int number) {
  char name[32];
  snprintf(name, sizeof name, "./%d.so", number);
  void *library = dlopen(name, RTLD_NOW);
  if (!library)
    fputs(dlerror(), stderr);
  ((void (*)(int))dlsym(library, "plugin"))(10);
  return library;
}

int main(void) {
  for (int i = 0; i < 1500; i++)
    dlclose(load_and_call(0));
  for (int i = 0; i < 300; i++)
    load_and_call(i);
  pthread_key_t key;
  assert(pthread_key_create(&key, 0) == 0);
}

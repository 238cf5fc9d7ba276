// A library that is loaded late has little static TLS to draw on. Its own thread-local variables
// did not need any before it was instrumented, and must not afterwards.
//
// A sampled library needs static thread-local storage.
// RUN: %cc -O2 -fPIC -shared -DLIBRARY %s %runtime -o library.so
// RUN: clang %s -o program && ./program
// CALLS: touch = 1
#ifdef LIBRARY
static _Thread_local volatile char scratch[8192];

void touch(int index) { scratch[index]++; }
#else
#include <dlfcn.h>
#include <stdio.h>

int main(void) {
  void *library = dlopen("./library.so", RTLD_NOW);
  if (!library)
    return puts(dlerror());
  ((void (*)(int))dlsym(library, "touch"))(5);
}
#endif

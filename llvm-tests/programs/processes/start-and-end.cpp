// Code that runs before main, after it, and while a thread is being taken down.
//
// EACH: %HOW = -O0 | -O2 | -O2 -static
// RUN: %cxx %HOW -w %s %runtime -o program && ./program
// TOTAL: narrow = 210700
// TOTAL: wide = 210700
#include "../Inputs/counted.h"
#include "../Inputs/workers.h"
#include <cstdlib>

struct Works {
  Works() { call_both(100); }
  ~Works() { call_both(100); }
};

static Works global;

__attribute__((constructor(1))) static void first() { call_both(100); }
__attribute__((destructor(1))) static void last() { call_both(100); }

static pthread_key_t key;

// Asks to be called again, so that it also runs after the runtime's own destructor. By then other
// threads are starting, and would take any counters that this one had given up.
static void destroy_key(void *rounds) {
  call_both(100);
  pthread_setspecific(key, (void *)((long)rounds - 1));
}

static void *work(void *) {
  thread_local Works local;
  pthread_setspecific(key, (void *)4);
  return nullptr;
}

int main() {
  atexit([] { call_both(100); });
  pthread_key_create(&key, destroy_key);
  thread_local Works local;
  pthread_t threads[350];
  for (pthread_t &thread : threads)
    thread = start_thread(work, nullptr);
  for (pthread_t thread : threads)
    pthread_join(thread, nullptr);
}

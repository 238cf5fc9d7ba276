// An instrumented malloc is called before constructors and from inside libc. If the runtime called
// it, it would recurse. The program says how often it ran.
//
// EACH: %O = -O0 | -O2
// RUN: %cc %O -fno-builtin %s %runtime -o program && ./program > calls
// RUN: clang %O -fno-builtin %s -o plain && ./plain | cmp - calls
// RUN: pathprof decode --function narrow --format json | tr -d ' \n' | grep -q "\"count\":$(cat calls),"
#include "../Inputs/counted.h"
#include "../Inputs/workers.h"
#include <stdio.h>
#include <string.h>

static _Alignas(16) char heap[1 << 22];
static _Atomic size_t used, calls;
static volatile unsigned long path = 1;

void *malloc(size_t size) {
  narrow(path);
  wide(scattered(calls++));
  return heap + __c11_atomic_fetch_add(&used, (size + 31) & ~15, __ATOMIC_RELAXED);
}

void *calloc(size_t count, size_t size) { return malloc(count * size); }
void *realloc(void *old, size_t size) { return old ? memcpy(malloc(size), old, size) : malloc(size); }
void free(void *block) {}

static void *allocate(void *unused) {
  for (int i = 0; i < 1000; i++)
    assert(strdup("text"));
  return unused;
}

static void before_any_constructor(void) { allocate(0); }

__attribute__((section(".preinit_array"), used)) static void (*early)(void) = before_any_constructor;

int main(void) {
  allocate(0);
  in_thread(allocate);
  char text[32];
  write(1, text, snprintf(text, sizeof text, "%zu\n", (size_t)calls));
}

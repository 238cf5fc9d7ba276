// LLVM takes `this` and globals to be valid. A crash on one must still leave the paths before it.
//
// EACH: %FAULT = store_to_this | load_from_this | store_to_global
// RUN: PATHPROF_OPTIONS=at=source %cxx -O2 -DFAULT=%FAULT %s %runtime -o program
// RUN: ulimit -c 0; ./program || test $? = 139
// COUNTS: before = 101
// COUNTS: after = 100
#include <sys/mman.h>

extern "C" {
inline int before(int x) { return x + 1; }
inline int after(int x) { return x ^ 5; }
}

alignas(4096) int page[1024];

struct Object {
  int field;
  [[gnu::noinline]] int store_to_this(int x) { return after(field = before(x)); }
  [[gnu::noinline]] int load_from_this(int x) { return x = before(x), after(x * field); }
  [[gnu::noinline]] int store_to_global(int x) { return after(page[0] = before(x)); }
} object;
Object *volatile place = &object;

int main(int count, char **) {
  for (int i = 0; i < 100; i++) count += place->FAULT(i);
  place = nullptr;
  mprotect(page, sizeof page, PROT_NONE);
  return place->FAULT(count);
}

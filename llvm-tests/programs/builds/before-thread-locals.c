// A static program runs ifunc resolvers, and then the C library calls memcpy, before there is a
// thread pointer. Here both reach instrumented code.
//
// MODES: count sample
// EACH: %HOW = -static | -static-pie | -static -fuse-ld=lld | -pie
// RUN: %cc -O2 -DHELPERS -c %s -o helpers.o; \
// RUN:   %cc -O2 %HOW %s helpers.o %runtime -o program && ./program
// CALLS: prefers_fast = 3
int prefers_fast(void);

#ifdef HELPERS
int prefers_fast(void) { return 1; }

void *memcpy(void *to, const void *from, unsigned long bytes) {
  for (unsigned long i = 0; i < bytes; i++)
    ((volatile char *)to)[i] = ((const char *)from)[i];
  return to;
}
#else
static int fast(void) { return 2; }
static int slow(void) { return 1; }
static int (*resolve(void))(void) { return prefers_fast() ? fast : slow; }
int chosen(void) __attribute__((ifunc("resolve")));

int main(void) { return chosen() != prefers_fast() + prefers_fast(); }
#endif

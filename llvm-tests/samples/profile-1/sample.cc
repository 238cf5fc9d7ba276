// The program behind the stored samples. Do not edit it: the samples hold its checksum.
#include <stdexcept>

volatile int sink;

static inline int twice(int x) {
  if (x % 4 == 0)
    sink = x;
  return 2 * x;
}

__attribute__((noinline)) int classify(int x) {
  switch (x % 5) {
  case 0:
    sink = 10;
    return twice(x);
  case 1:
    throw std::runtime_error("one");
  default:
    return x;
  }
}

#define BIT(n) if (x >> (n) & 1) sink = n;
#define FIVE(n) BIT(n) BIT(n + 1) BIT(n + 2) BIT(n + 3) BIT(n + 4)

// Has too many paths for an array.
__attribute__((noinline)) void bits(int x) { FIVE(0) FIVE(5) FIVE(10) FIVE(15) }

__attribute__((noinline)) void never() { sink = 0; }

int main(int argc, char **) {
  for (int i = 0; i < 100; i++) {
    try {
      sink = classify(i);
    } catch (const std::exception &) {
      sink = -1;
    }
  }
  for (int i = 0; i < 1024; i++)
    bits(i);
  if (argc > 5)
    never();
}

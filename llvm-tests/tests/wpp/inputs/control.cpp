// Recursion, exceptions, longjmp, and a function whose path numbers need all 64 bits.
#include <csetjmp>
#include <cstdlib>

extern "C" void run_workers(void *(*worker)(void *));

#define CALLED __attribute__((noinline))
static thread_local volatile unsigned long sink;

CALLED unsigned fibonacci(unsigned n) { return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2); }

struct Guard {
  CALLED ~Guard() { sink = sink + 1; }
};

CALLED void throw_from(unsigned depth) {
  Guard guard;
  if (depth == 0)
    throw depth;
  if (depth < 5)
    throw_from(depth - 1);
}

CALLED void jump_from(std::jmp_buf target, unsigned depth) {
  if (depth == 0)
    std::longjmp(target, 1);
  if (depth < 5)
    jump_from(target, depth - 1);
  sink = depth;
}

CALLED void jump(unsigned depth) {
  std::jmp_buf target;
  if (setjmp(target) == 0)
    jump_from(target, depth);
  else
    sink = 0;
}

#define IF_1(n) if (bits >> (n) % 64 & 1) sink = n;
#define IF_5(n) IF_1(n) IF_1(n + 1) IF_1(n + 2) IF_1(n + 3) IF_1(n + 4)
#define IF_35(n) IF_5(n) IF_5(n + 5) IF_5(n + 10) IF_5(n + 15) IF_5(n + 20) IF_5(n + 25) IF_5(n + 30)
CALLED void many_paths(unsigned long bits) { IF_35(0) IF_35(35) }

extern "C" void *worker(void *seed) {
  unsigned long state = (unsigned long)seed;
  for (int turn = 0; turn < 900; turn++) {
    state = state * 6364136223846793005 + 1442695040888963407;
    unsigned depth = (state >> 40) % 7;
    sink = fibonacci(depth);
    try {
      throw_from(depth);
    } catch (unsigned) {
      many_paths(state % 16 * 0x1234567890abcdef);
    }
    jump(depth);
  }
  return nullptr;
}

int main() {
  sink = fibonacci(5);
  run_workers(worker);
  sink = fibonacci(4);
  std::exit(0);
}

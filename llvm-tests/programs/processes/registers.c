// The runtime is entered in the middle of functions, on a thread's first call and whenever a hash
// table is full. It must keep every register, the flags of the FPU, and the red zone.
//
// EACH: %HOW = -O0 | -O2 -march=native | -O2 -fPIC
// ORACLE: %HOW
// CALLS: with_vectors = 2100
// CALLS: variadic = 2100
#include "../Inputs/counted.h"
#include "../Inputs/workers.h"
#include <fenv.h>
#include <stdarg.h>
#include <stdio.h>

typedef double Vector __attribute__((vector_size(32)));

#define MIXES(name, convention, type)                                                              \
  __attribute__((noinline, convention)) type name(unsigned long bits, type a, type b, type c,      \
                                                  type d, type e, type f) {                        \
    volatile type kept[3] = {a, b, c};                                                             \
    TWENTY_BITS(0) TWENTY_BITS(20)                                                                 \
    return kept[0] + 2 * kept[1] + 3 * kept[2] + 5 * d + 7 * e + 11 * f;                           \
  }

MIXES(with_vectors, sysv_abi, Vector)
MIXES(with_x87, sysv_abi, long double)
MIXES(with_integers, sysv_abi, long)
MIXES(windows, ms_abi, double)
MIXES(preserving, preserve_all, long)
MIXES(in_registers, regcall, long)

__attribute__((noinline)) double variadic(unsigned long bits, ...) {
  va_list arguments;
  va_start(arguments, bits);
  TWENTY_BITS(0) TWENTY_BITS(20)
  return va_arg(arguments, double) + va_arg(arguments, double);
}

// Not instrumented, so that the function which it calls first is the one that attaches the thread.
__attribute__((no_profile_instrument_function)) static void *work(void *first) {
  long double sum = 0;
  fesetround(FE_UPWARD);
  for (long i = (long)first; i < (long)first + 2100; i++) {
    unsigned long bits = scattered(i);
    Vector v = {i, 2, 3, i / 3.0};
    switch (i % 7) {
    case 0: sum += with_vectors(bits, v, v + 1, v + 2, v + 3, v + 4, v + 5)[3]; break;
    case 1: sum += with_x87(bits, i, 1, 2, 3, 4, 5); break;
    case 2: sum += with_integers(bits, i, 1, 2, 3, 4, 5); break;
    case 3: sum += windows(bits, i, 1, 2, 3, 4, 5); break;
    case 4: sum += preserving(bits, i, 1, 2, 3, 4, 5); break;
    case 5: sum += in_registers(bits, i, 1, 2, 3, 4, 5); break;
    case 6: sum += variadic(bits, i / 7.0, 0.5); break;
    }
  }
  printf("%La %d %d\n", sum, fegetround(), fetestexcept(FE_ALL_EXCEPT));
  return 0;
}

int main(void) {
  for (long first = 0; first < 7; first++)
    pthread_join(start_thread(work, (void *)first), 0);
}

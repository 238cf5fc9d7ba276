// Folding must not give one function the counts of its twin, in one module or across two.
//
// RUN: flags="-O2 -ffunction-sections -fdata-sections"; \
// RUN:   %cc $flags -c -DOTHER %s -o other.o; \
// RUN:   %cc $flags -fuse-ld=lld -Wl,--icf=all,--gc-sections %s other.o %runtime -o program
// RUN: ./program
// TOTAL: first = 1
// TOTAL: second = 2
// TOTAL: third = 3
extern volatile int sink;

#define TWIN(name)                                                                                 \
  __attribute__((noinline)) void name(void) { sink++; }

#ifdef OTHER
TWIN(third)
#else
volatile int sink;
TWIN(first)
TWIN(second)
void third(void);

int main(void) {
  first();
  second(), second();
  third(), third(), third();
}
#endif

extern volatile int sink;
int digit(int i, int place);

static inline __attribute__((always_inline)) void step(int i) {
  if (digit(i, 1) < 6 && digit(i, 10) < 3) sink++; // 60 30
}

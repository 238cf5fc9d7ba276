// A function with 2^24 possible paths, whose counts go to a hash table.
static volatile int sink;

#define BIT(n) if (word >> (n) & 1) sink = n;
#define FOUR(n) BIT(n) BIT(n + 1) BIT(n + 2) BIT(n + 3)

__attribute__((noinline)) void bits(int word) {
  FOUR(0) FOUR(4) FOUR(8) FOUR(12) FOUR(16) FOUR(20)
}

int main(void) {
  for (int n = 0; n < 6; n++)
    bits(n < 3 ? 0 : n < 5 ? 0xffffff : 5);
}

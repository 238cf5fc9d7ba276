// The program behind the stored sample of mode=sample.
volatile unsigned sink;

int main(void) {
  for (unsigned i = 0; i < 100000000; i++)
    if (i % 4 == 0)
      sink = sink % (i | 1);
}

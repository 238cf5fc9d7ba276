// Inlined calls in a row share one counter, but not across an access that can crash.
//
// RUN: PATHPROF_OPTIONS=at=source %cc -O2 %s %runtime -o program
// RUN: ulimit -c 0; ./program || test $? = 139
// COUNTS: before = 202
// COUNTS: also_before = 101
// COUNTS: after = 200
static int before(int x) { return x + 1; }
static int also_before(int x) { return x * 3; }
static int after(int x) { return x ^ 5; }

__attribute__((noinline)) int step(int x, int *place) {
  x = before(also_before(before(x)));
  *place = x;
  return after(after(x) + 1);
}

int main(void) {
  static int word;
  int *volatile place = &word;
  for (int i = 0; i < 100; i++) step(i, place);
  place = 0;
  return step(word, place);
}

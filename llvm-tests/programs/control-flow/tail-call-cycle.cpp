// With at=source, tail calls that form a cycle need no stack, although a destructor that the
// optimiser has reduced to its count follows each.
//
// RUN: PATHPROF_OPTIONS=at=source %cxx -O2 %s %runtime -o program
// RUN: ulimit -s 256; ./program
// TOTAL: _Z4evenl = 500001
// TOTAL: _Z4stepl = 1000001
struct Scope {
  ~Scope() {}
};
volatile int sink;

__attribute__((noinline)) long odd(long n) noexcept;
__attribute__((noinline)) long even(long n) noexcept {
  Scope scope;
  sink = 1;
  return n ? odd(n - 1) : 1;
}
long odd(long n) noexcept {
  Scope scope;
  return n ? even(n - 1) : 0;
}

long step(long n) noexcept;
long (*volatile next)(long) noexcept = step;
long step(long n) noexcept {
  Scope scope;
  return n ? next(n - 1) : 1;
}

int main() { return even(999999L + !sink) + step(1000000) != 2; }

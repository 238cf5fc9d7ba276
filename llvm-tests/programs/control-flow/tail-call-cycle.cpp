// With at=source, tail calls that form a cycle need no stack, although a destructor that the
// optimiser has reduced to its count follows each, and may be in a landing pad too.
//
// EACH: %THROWS = noexcept | "noexcept(false)"
// RUN: PATHPROF_OPTIONS=at=source %cxx -O2 -DTHROWS=%THROWS %s %runtime -o program
// RUN: ulimit -s 256; ./program
// TOTAL: _Z4evenl = 25001
// TOTAL: _Z4stepl = 50001
struct Scope {
  ~Scope() {}
};
volatile int sink;

__attribute__((noinline)) long odd(long n) THROWS;
__attribute__((noinline)) long even(long n) THROWS {
  Scope scope;
  sink = 1;
  return n ? odd(n - 1) : 1;
}
long odd(long n) THROWS {
  Scope scope;
  return n ? even(n - 1) : 0;
}

long step(long n) THROWS;
long (*volatile next)(long) THROWS = step;
long step(long n) THROWS {
  Scope scope;
  return n ? next(n - 1) : 1;
}

int main() { return even(49999L + !sink) + step(50000) != 2; }

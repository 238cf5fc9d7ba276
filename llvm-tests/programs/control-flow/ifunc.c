// Resolvers run before the runtime can, and in a static program before there is any TLS. So does
// whatever they call.
//
// EACH: %HOW = -O0 | -O2 | -O0 -static | -O2 -static | -O0 -fPIC -Wl,-z,now
// EACH: %AT = optimized | source
// RUN: PATHPROF_OPTIONS=at=%AT %cc %HOW %s %runtime -o program && ./program
// CALLS: fast = 10
// RUN: pathprof decode --format json > decoded.json
// RUN: FileCheck %s < decoded.json
// RUN: FileCheck %s --check-prefix=CLONE < decoded.json
// CHECK: "skipped"
// CHECK: "symbol":{{ *}}"resolve"
// CLONE: "symbol":{{ *}}"cloned.{{avx2|default}}
static volatile int prefers_fast = 1;

static int fast(int n) { return n + 1; }
static int slow(int n) { return n - 1; }

__attribute__((noinline)) static int is_fast(void) { return prefers_fast; }

static int (*resolve(void))(int) { return is_fast() ? fast : slow; }

int chosen(int) __attribute__((ifunc("resolve")));

__attribute__((target_clones("avx2", "default"))) int cloned(int n) { return 2 * n; }

int main(void) {
  int sum = 0;
  for (int i = 0; i < 10; i++)
    sum += chosen(i) + cloned(i);
  return sum != 145;
}

// A phi that joins the path register must not take over the debug records of its block.
// EACH: %O = -O0 | -O2
// RUN: clang %O -g -S -emit-llvm %s -o %t.ll
// RUN: %opt -passes=pathprof,verify %t.ll -o %t.bc

void one(void), two(void), use(int *);

void join(int a) {
  if (a)
    one();
  else
    two();
  int declared_at_the_join;
  use(&declared_at_the_join);
  if (declared_at_the_join > 3)
    one();
  int valued_at_the_join = a;
  if (valued_at_the_join > 3)
    two();
}

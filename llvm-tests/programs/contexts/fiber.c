// A fiber keeps its callers when it resumes on threads that have never run instrumented code.
//
// RUN: clang -DSCHEDULER -c %S/../control-flow/fiber-on-fresh-threads.c -o scheduler.o
// RUN: PATHPROF_OPTIONS=context=on %cc %s scheduler.o %runtime -o program && ./program
// DECODE: --contexts
// STACKS: step = fiber/task:10
void yield(void);

static void step(void) {}

static void task(void) {
  for (;;) {
    step();
    yield();
  }
}

void fiber(void) { task(); }

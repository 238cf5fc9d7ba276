// Calls narrow and wide 4,000 times each: from main, a thread, a child, and main again.
#include "counted.h"
#include "workers.h"
#include <errno.h>
#include <stdio.h>

static void *work(void *unused) {
  errno = EDOM;
  call_both(1000);
  assert(errno == EDOM);
  return unused;
}

int main(void) {
  assert(errno == 0);
  work(0);
  in_thread(work);
  await_success(start_child(work));
  work(0);
  puts("unharmed");
}

/* A server handles four kinds of message. Usage: sessions [in-order|shuffled] [ROUNDS]
 *
 * Both orders give the same path profile, count for count. Only a trace shows that `in-order`
 * nearly always sends OPEN, READ, READ, CLOSE, which one fast path could serve. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum kind { OPEN, READ, CLOSE, PING };
enum { BATCH = 1 << 12 };

static unsigned long sessions, bytes, pings;

__attribute__((noinline)) static void handle(enum kind kind) {
  if (kind == OPEN)
    sessions++;
  else if (kind == READ)
    bytes += 512;
  else if (kind == CLOSE)
    sessions--;
  else
    pings++;
}

__attribute__((noinline)) static void serve(const enum kind *messages) {
  for (int i = 0; i < BATCH; i++)
    handle(messages[i]);
}

/* The clients' side, which is left out of the profile. */
__attribute__((noinline, no_profile_instrument_function)) static void
receive(enum kind *messages, const char *order) {
  static const enum kind session[] = {OPEN, READ, READ, CLOSE};
  for (int i = 0; i < BATCH; i++)
    messages[i] = i % 256 < 4 ? PING : session[i % 4];
  for (int i = BATCH - 1; i > 0 && strcmp(order, "shuffled") == 0; i--) {
    int other = rand() % (i + 1);
    enum kind moved = messages[i];
    messages[i] = messages[other];
    messages[other] = moved;
  }
}

int main(int argc, char **argv) {
  static enum kind messages[BATCH];
  const char *order = argc > 1 ? argv[1] : "in-order";
  for (int rounds = argc > 2 ? atoi(argv[2]) : 100; rounds > 0; rounds--) {
    receive(messages, order);
    serve(messages);
  }
  printf("%lu bytes, %lu pings, %lu sessions left open\n", bytes, pings, sessions);
  return 0;
}

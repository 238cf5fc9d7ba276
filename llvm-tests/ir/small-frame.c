// At -O0 the path register takes one stack slot, however many branches there are.
// RUN: %cc -O0 -fstack-usage -c %s -o frame.o; test $(cut -f2 frame.su) -le 64

#define TEN(x) x x x x x x x x x x
int flag, seen;
int walk(int depth) {
  TEN(TEN(if (flag) seen++;))
  return depth ? 1 + walk(depth - 1) : 0;
}

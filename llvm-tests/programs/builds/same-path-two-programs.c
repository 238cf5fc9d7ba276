// A prefix map gives two programs' files one path. Functions of the same name and shape in them
// are still told apart by their code.
//
// RUN: %cc -O0 -g -DLIMIT=5 -DCALLS=10 %s %runtime -o one; ./one
// RUN: %cc -O0 -g -DLIMIT=7 -DCALLS=70 %s %runtime -o other; ./other
// RUN: pathprof decode --function check --format json | grep -o '"symbol": *"check"' | wc -l | grep -x 2
int check(int n) { return n + LIMIT; }

int main(void) {
  for (int i = 0; i < CALLS; i++) check(i);
}

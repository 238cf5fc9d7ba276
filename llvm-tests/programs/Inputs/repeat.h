// TIMES_N(F, 1) expands F on N numbers in a row, each written as 1 and then more digits.
#pragma once

#define TIMES_10(F, n)                                                                             \
  F(n##0) F(n##1) F(n##2) F(n##3) F(n##4) F(n##5) F(n##6) F(n##7) F(n##8) F(n##9)
#define TIMES_100(F, n)                                                                            \
  TIMES_10(F, n##0) TIMES_10(F, n##1) TIMES_10(F, n##2) TIMES_10(F, n##3) TIMES_10(F, n##4)        \
  TIMES_10(F, n##5) TIMES_10(F, n##6) TIMES_10(F, n##7) TIMES_10(F, n##8) TIMES_10(F, n##9)
#define TIMES_1000(F, n)                                                                           \
  TIMES_100(F, n##0) TIMES_100(F, n##1) TIMES_100(F, n##2) TIMES_100(F, n##3) TIMES_100(F, n##4)   \
  TIMES_100(F, n##5) TIMES_100(F, n##6) TIMES_100(F, n##7) TIMES_100(F, n##8) TIMES_100(F, n##9)
#define TIMES_10000(F, n)                                                                          \
  TIMES_1000(F, n##0) TIMES_1000(F, n##1) TIMES_1000(F, n##2) TIMES_1000(F, n##3)                  \
  TIMES_1000(F, n##4) TIMES_1000(F, n##5) TIMES_1000(F, n##6) TIMES_1000(F, n##7)                  \
  TIMES_1000(F, n##8) TIMES_1000(F, n##9)

// A radix-2 fast Fourier transform. README.md explains its path profile.
#include <math.h>
#include <stdio.h>

enum { POINTS = 16 };

// Transforms n points in place, for n a power of two. sign is -1, or 1 for the inverse.
void fft(double *re, double *im, int n, int sign) {
  // Swap each point with the one whose index has the same bits in reverse.
  for (int i = 1, j = 0; i < n; i++) {
    // Add one to j, starting from its top bit.
    int bit = n / 2;
    while (j & bit) {
      j ^= bit;
      bit /= 2;
    }
    j |= bit;
    if (i < j) {
      double re_i = re[i], im_i = im[i];
      re[i] = re[j], im[i] = im[j];
      re[j] = re_i, im[j] = im_i;
    }
  }

  int stages = 1;
  for (int m = n; m > 2; m /= 2)
    stages++;

  // Each stage joins pairs of short transforms into ones twice as long.
  for (int stage = 0; stage < stages; stage++) {
    int half = 1 << stage;
    for (int group = 0; group < n; group += 2 * half) {
      for (int k = 0; k < half; k++) {
        int a = group + k, b = a + half;
        double angle = sign * M_PI * k / half;
        double turned_re = re[b] * cos(angle) - im[b] * sin(angle);
        double turned_im = re[b] * sin(angle) + im[b] * cos(angle);
        re[b] = re[a] - turned_re, im[b] = im[a] - turned_im;
        re[a] += turned_re, im[a] += turned_im;
      }
    }
  }
}

int main(void) {
  double re[POINTS], im[POINTS] = {0};
  for (int i = 0; i < POINTS; i++)
    re[i] = cos(2 * M_PI * 3 * i / POINTS);

  fft(re, im, POINTS, -1);
  printf("A wave of 3 cycles has strength %.1f at frequency 3.\n", hypot(re[3], im[3]));

  fft(re, im, POINTS, 1);
  printf("Transformed back, it starts at %.1f again.\n", re[0] / POINTS);
}

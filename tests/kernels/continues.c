// Loops whose `continue` goes straight to the header. LLVM makes two nested loops of each.
#include <stdint.h>

long counts_down(const uint8_t *level, const uint8_t *muted, long n) {
  unsigned low = 256;
  long at = -1;
  while (n-- > 0) {
    if (muted[n]) continue;
    if (level[n] <= low) low = level[n], at = n;
  }
  return at;
}

long steps_twice(const int *a, const char *seen, long n) {
  int best = 0;
  long at = 0, i = 0;
  while (i < n) {
    if (seen[i]) {
      i++;
      continue;
    }
    if (a[i] > best) best = a[i], at = i;
    i++;
  }
  return at;
}

long skips_twice(const float *a, const char *seen, const char *closed, long n) {
  float best = 0;
  long at = -1, i = -1;
  while (++i < n) {
    if (seen[i]) continue;
    if (closed[i]) continue;
    if (a[i] > best) best = a[i], at = i;
  }
  return at;
}

// Near miss: a real nest, of which only the inner loop selects.
long in_rows(const short *a, long rows, long n) {
  short best = 0;
  long at = -1;
  for (long row = 0; row < rows; row++)
    for (long i = 0; i < n; i++)
      if (a[row * n + i] > best) best = a[row * n + i], at = i;
  return at;
}

// Near miss: where the skipped stretch began matters.
long longest_gap(const int *a, const char *seen, long n) {
  int best = 0;
  long from = 0, at = 0;
  for (long i = 0;; from = ++i) {
    while (i < n && seen[i]) i++;
    if (i >= n) return at;
    if (a[i] > best) best = a[i], at = from;
  }
}

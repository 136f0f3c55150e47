// Nests whose results depend on what lanes must not take for granted. It prints each one's result.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define APART __attribute__((noinline))
#define SEARCH(key)                                                                                                    \
  float best = -1; int at = 0;                                                                                         \
  for (long c = 0; c < m; c++) if ((key) > best) best = (key), at = c

// Allocated memory takes the type of each store, and nothing here is read with another.
APART void labels_replace_a_plane(void *buffer, long n, long m) {
  for (long p = 0; p < n; p++) { SEARCH(((float *)buffer)[c * n + p]); ((int *)buffer)[p] = at; }
}

APART void labels_replace_a_row(float **rows, int *out, long n, long m) {
  for (long p = 0; p < n; p++) { SEARCH(rows[c][p]); out[p] = at; }
}

APART void scores_replace_labels(const float *a, void *buffer, long n, long m) {
  for (long p = 0; p < n; p++) { SEARCH(a[c * n + p]); ((float *)buffer)[p] = best, ((int *)buffer)[p + 1] = at; }
}

// With a NaN as the floor, no bonus is read.
APART void pick_steers_a_load(const float *a, const float *floor, const float *bonus, int *restrict out, long n, long m) {
  for (long p = 0; p < n; p++) {
    float best = -INFINITY; int at = 0;
    for (long c = 0; c < m; c++) {
      float key = a[c * n + p];
      if (fmaxf(floor[c * n + p], key) != key) key += bonus[c * n + p];
      if (fmaxf(key, floor[c * n + p]) != key) key += bonus[c * n + p];
      if (key > best) best = key, at = c;
    }
    out[p] = at;
  }
}

APART long assumes_of_a_sum(const unsigned char *a, long n, long m, long terms) {
  long total = 0;
  for (long p = 0; p < n; p++) {
    int best = 0, at = 0; _Bool is_dark = a[p] < 150;
    for (long c = 0; c < m; c++) {
      int sum = 0; long j = 0;
      do sum += a[(c * terms + j) * n + p]; while (++j < terms);
      __builtin_assume(is_dark | (sum > 300));
      if (sum > best) best = sum, at = c;
    }
    total = total * 3 % 1000003 + (is_dark ? at : 77);
  }
  return total;
}

static volatile long n = 21, m = 6, terms = 5;

static float *planes(void) {
  float *all = malloc(n * m * sizeof *all);
  for (int i = 0; i < n * m; i++) all[i] = i < n ? 100 : i % 7;
  return all;
}

static void print(const void *words) {
  for (unsigned i = 0, word; i < n; i++) memcpy(&word, (const char *)words + 4 * i, 4), printf("%x ", word);
}

int main(void) {
  static unsigned char bytes[999];
  static float nans[999];
  float *rows[6], *a = planes(), *b = planes(), *volatile none = 0;
  int *out = calloc(99, sizeof *out);
  for (int i = 0; i < 999; i++) bytes[i] = 100 + i * 37 % 101, nans[i] = NAN, rows[i % 6] = b + i % 6 * n;
  labels_replace_a_plane(a, n, m), print(a);
  labels_replace_a_row(rows, (int *)b, n, m), print(b);
  scores_replace_labels(planes(), out, n, m), print(out);
  pick_steers_a_load(planes(), nans, none, out, n, m), print(out);
  printf("%ld\n", assumes_of_a_sum(bytes, n, m, terms));
}

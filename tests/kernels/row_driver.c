// Runs two builds of the generated nests on rows whose order rounding decides. Prints the nests that differ.
#include "row_driver.h"
#include <float.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

typedef long Search(void *a, void *query, const void *weight, void **rows, long n, int dims, double *out);
extern const struct Entry stock[], rewritten[];

enum Data { RANDOM, LAST_BIT, PERMUTED, CANCELLING, DENORMAL, SPECIAL, HUGE_TERMS, IMPROVING, KINDS };
enum { MOST_ROWS = 200, MOST_DIMS = 70, ROOM = 1 << 17, FENCE = 1 << 16 };

static uint64_t seed = 1;
static unsigned below(unsigned limit) { return ((seed = seed * 6364136223846793005u + 1442695040888963407u) >> 33) % limit; }
static double fraction(void) { return (below(1 << 26) + below(1 << 26) / 0x1p26) / 0x1p26; }

static void put(const struct Entry *nest, void *array, long at, double value) {
  float narrow = value;
  int64_t whole = fabs(value) < 1e9 ? value * 1000 : 0;
  const void *bits = !nest->is_float ? (void *)&whole : nest->bytes == 4 ? (void *)&narrow : &value;
  memcpy((char *)array + at * nest->bytes, bits, nest->bytes);
}

// `row` is the row that most kinds of data vary.
static double element(const struct Entry *nest, enum Data data, const double *row, long k, int j) {
  double unit = nest->bytes == 4 ? FLT_EPSILON : DBL_EPSILON, tiny = nest->bytes == 4 ? FLT_MIN : DBL_MIN;
  double most = nest->bytes == 4 ? FLT_MAX : DBL_MAX, specials[] = {NAN, INFINITY, -INFINITY, -0.0, most, -most, tiny};
  switch (data) {
  case LAST_BIT: return row[j] * (1 + unit * below(3));
  case PERMUTED: case CANCELLING: return row[j];
  case DENORMAL: return (row[j] + fraction() / 4) * (row[0] < 0 ? tiny : sqrt(tiny));
  case SPECIAL: return below(150) ? fraction() - 0.5 : specials[below(7)];
  case HUGE_TERMS: return (fraction() - 0.5) * (row[0] < 0 ? most : sqrt(most));
  case IMPROVING: return row[j] * (row[0] < 0 ? k : MOST_ROWS - k);
  default: return fraction() - 0.5;
  }
}

static void flush_denormals(int flushes) {
#ifdef __x86_64__
  __builtin_ia32_ldmxcsr(flushes ? 0x9fc0 : 0x1f80);
#else
  __asm__ volatile("msr fpcr, %0" : : "r"((uint64_t)flushes << 24));
#endif
}

// Room for `bytes` that ends at unmapped memory.
static void *fenced(int area, long bytes) {
  static char *areas[4];
  if (!areas[area]) {
    areas[area] = mmap(0, ROOM + FENCE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    mprotect(areas[area] + ROOM, FENCE, PROT_NONE);
  }
  return areas[area] + ROOM - bytes;
}

static int agree(int index, enum Data data) {
  const struct Entry *nest = stock + index;
  int dims = nest->dims ? nest->dims : below(4) ? 2 + below(16) : below(MOST_DIMS);
  long n = below(5) ? 45 + below(MOST_ROWS - 45) : below(45), step = nest->slides ? 1 : dims + nest->padding;
  char *a = fenced(0, (n ? (n - 1) * step + dims : 0) * nest->bytes), *query = fenced(1, dims * nest->bytes);
  void *weight = fenced(2, MOST_ROWS * nest->bytes), **rows = fenced(3, n * sizeof *rows);
  double row[MOST_DIMS], out[2][3] = {0};
  for (int j = 0; j < dims; j++) row[j] = data != CANCELLING || j % 4 > 1 ? 2 * fraction() - 1 : j % 4 ? -row[j - 1] : 1e7 * fraction();
  for (long k = 0; k < n; k++) {
    for (int j = 1; j < dims && (data == PERMUTED || data == CANCELLING); j++) {
      int other = below(j + 1);
      double own = row[j];
      row[j] = row[other], row[other] = own;
    }
    for (int j = 0; j < dims; j++) put(nest, a, k * step + j, element(nest, data, row, k, j));
    rows[k] = nest->has_holes && !below(4) ? 0 : a + below(k + 1) * step * nest->bytes;
  }
  int is_flat = data == PERMUTED || data == CANCELLING || data == LAST_BIT;
  for (int k = 0; k < MOST_ROWS; k++) put(nest, weight, k, is_flat ? 0.7 : element(nest, data == SPECIAL ? data : RANDOM, row, 0, 0));
  char asked[MOST_DIMS * 8];
  for (int j = 0; j < dims; j++) put(nest, asked, j, is_flat ? 0.3 : element(nest, data, row, 1, j));

  long at[2];
  flush_denormals(data == DENORMAL && below(2));
  for (int build = 0; build < 2; build++)
    at[build] = ((Search *)(build ? rewritten : stock)[index].search)(a, memcpy(query, asked, dims * nest->bytes), weight, rows, n, dims, out[build]);
  flush_denormals(0);
  for (int i = 0; i < 3; i++)
    if (isnan(out[0][i]) && isnan(out[1][i])) out[0][i] = out[1][i] = 0;
  if (at[0] == at[1] && !memcmp(out[0], out[1], sizeof *out)) return 1;
  printf("nest %d, data %d, %ld rows of %d: %ld %a, but %ld %a\n", index, data, n, dims, at[0], *out[0], at[1], *out[1]);
  return 0;
}

int main(void) {
  for (int index = 0; stock[index].search; index++)
    for (int round = 0; round < 12 * KINDS && agree(index, round % KINDS); round++) {}
}

// Loops that are only right with one particular premise tested, each on the input that needs it. Exits with 0.
#include <assert.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>

#define KERNEL __attribute__((noinline)) long

// The stride is not 1, so the exits must stay.
KERNEL steps_by(const int *a, size_t n, size_t step) {
  int best = 1 << 30;
  long at = -1;
  for (size_t i = 0; i < n; i += step)
    if (a[i] < best) best = a[i], at = i;
  return at;
}

KERNEL checks_bounds(const int *a, size_t length, size_t n, const size_t *stride, size_t *at) {
  int best = 1 << 30;
  for (size_t i = 0; i < n; i++) {
    if (i * *stride >= length) return -(long)i;
    if (a[i * *stride] < best) best = a[i * *stride], *at = i;
  }
  return best;
}

// The oldest value is an element only from the third iteration on.
KERNEL window_of_three(const int *a, long n, int oldest, int older) {
  int best = 1 << 30;
  long at = -1;
  for (long i = 0; i < n; i++) {
    if (a[i] + older + oldest < best) best = a[i] + older + oldest, at = i;
    oldest = older, older = a[i];
  }
  return at;
}

KERNEL lags_and_wraps(const int *a, long n, uint8_t next, int key) {
  int best = 1 << 30;
  long at = -1;
  for (long i = 0; i < n; i++) {
    if (key < best) best = key, at = i;
    key = a[next++];
  }
  return at;
}

KERNEL lags_by_a_stride(const int *a, const int *b, long n, long stride) {
  int best = 1 << 30, previous = 1000;
  long at = -1;
  for (long i = 0; i < n; i++) {
    if (previous + b[i * stride] < best) best = previous + b[i * stride], at = i;
    previous = a[i + stride];
  }
  return at;
}

// Only a winner's pointer is valid, so no loser may seem to win.
KERNEL follows_winners(const int *a, int *const *pointers, long n) {
  int best = 1 << 30;
  long found = -1;
  for (long i = 0; i < n && a[i] >= 0; i++)
    if (a[i] < best) best = a[i], found = *pointers[i];
  return found;
}

// A winner reads what every iteration stores.
KERNEL reports_progress(const int *a, long n, long *progress, const long *seen) {
  int first = 1 << 30, second = first;
  long found = -1;
  for (long i = 0; i < n; i++) {
    if (a[i] < first) second = first, first = a[i], found = *seen;
    else if (a[i] < second) second = a[i];
    *progress = i;
  }
  return found * 1000 + second;
}

// The last iteration reads what the one before has stored.
KERNEL echoes_into_input(const int *a, long n, int *echo) {
  int best = 1 << 30;
  long at = -1;
  for (long i = 0; i < n; i++) {
    if (a[i] <= best) best = a[i], at = i;
    *echo = 50 - (int)(i & 1);
  }
  return at;
}

// The loop goes on, but stops loading.
KERNEL until_perfect(const int *a, long n) {
  int best = 1 << 30;
  long at = -1;
  for (long i = 0; i < n; i++)
    if (best > 0 && a[i] < best) best = a[i], at = i;
  return at;
}

// The skipped iteration does not show that its page can be read.
KERNEL skips_one(const char *text, const int *a, long skipped) {
  int best = 1 << 30;
  long at = -1;
  for (long i = 0; text[i]; i++)
    if (i != skipped && a[i] < best) best = a[i], at = i;
  return at;
}

// The store is undone, but the load sees it.
KERNEL restores(const int *a, long n, int *cell) {
  int first = 1 << 30, second = first;
  long at = -1;
  for (long i = 0; i < n; i++) {
    int old = *cell;
    *cell = -5;
    int key = a[i];
    *cell = old;
    if (key < first) second = first, first = key, at = i;
    else if (key < second) second = key;
  }
  return at * 1000 + second;
}

// A signalling NaN in one column must not hide the other.
KERNEL either_column(const float *a, const float *b, long n) {
  float best = 50;
  long at = -1;
  for (long i = 0; i < n; i++) {
    if (a[i] < best) best = a[i], at = 2 * i;
    if (b[i] < best) best = b[i], at = 2 * i + 1;
  }
  return at;
}

// Three floats leave the long path, and none may be quieted on the way.
KERNEL three_payloads(const int *a, const float *b, long n, float *out) {
  int best = 1 << 30;
  float x = 0, y = 0, z = 0;
  for (long i = 0; i < n; i++)
    if (a[i] < best) best = a[i], x = b[i], y = b[i + 1], z = b[i + 2];
  out[0] = x, out[2] = y, out[4] = z;
  return 0;
}

enum { PAGE = 1 << 16, COUNT = PAGE / sizeof(int) };

// A page of 100s in front of one that cannot be read.
static int *hundreds(void) {
  int *page = mmap(0, 2 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect(page + COUNT, PAGE, PROT_NONE);
  for (int i = 0; i < COUNT; i++) page[i] = 100;
  return page;
}

int main(int count, char **words) {
  int *a = hundreds(), one = 1, *pointers[500] = {0};
  size_t stride = 2 + count, at;
  a[900] = 1;
  assert(steps_by(a, 500, stride) == 0);
  assert(checks_bounds(a, 500, 400, &stride, &at) == -167);

  a = hundreds(), a[7] = -9000, a[200] = 1;
  assert(window_of_three(a + 8, 500 * count, 1000, 1000) == 192);
  a = hundreds(), a[300] = 1, a[5] = 2;
  assert(lags_and_wraps(a, 400 * count, 10, 1000) == 252);
  a = hundreds(), a[401] = 1;
  assert(lags_by_a_stride(a, hundreds(), 400 * count, stride) == 399);

  // The best key is near the end of the first block, and the exit in the second.
  for (int best = 20; best < 100; best++) {
    a = hundreds() + 7, a[0] = 90, a[10] = 5, a[best - 3] = 7, a[best] = 1, a[110] = -1;
    memset(pointers, 0, sizeof pointers), pointers[0] = pointers[10] = pointers[best] = &one;
    assert(follows_winners(a, pointers, 500 * count) == 1);
  }

  long progress = 0;
  a = hundreds(), a[300] = 1;
  assert(reports_progress(a, 500 * count, &progress, &progress) == 299100);
  assert(restores(a, 500 * count, a + 200) == 200001);
  a = hundreds(), a[0] = 49;
  assert(echoes_into_input(a, 499 * count, a + 498) == 498);

  float columns[2][500];
  for (int i = 0; i < 500; i++) columns[0][i] = columns[1][i] = 100;
  columns[0][300] = __builtin_nansf(""), columns[1][300] = 1;
  assert(either_column(columns[0], columns[1], 500 * count) == 601);
  a = hundreds(), a[300] = 1, columns[0][301] = columns[0][302] = __builtin_nansf("");
  three_payloads(a, columns[0], 400 * count, columns[1]);
  for (int i = 0; i < 3; i++) assert(!memcmp(&columns[1][2 * i], &columns[0][300], sizeof(float)));

  a = hundreds() + COUNT - 10, a[9] = 0;
  assert(until_perfect(a, 1000 * count) == 9);
  char text[4096] = {0};
  memset(text, 1, 201);
  assert(skips_one(text, hundreds() + COUNT - 200, 200 * count) == 0);
}

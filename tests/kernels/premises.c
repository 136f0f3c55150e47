// Loops on which something that vector code assumes is false, or is tested too late. It prints each one's result.
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#define APART __attribute__((noinline))
#define KEEP(key) if ((key) < best) best = (key), at = i
enum { N = 4000, PAGE = 4096 };
static long noted;
static volatile long zero;
static int keys[N], others[N];

APART static long note(long value) { noted = noted * 31 + value; return value + zero; }

// Room for `bytes` in front of an unmapped page.
static void *fenced(long bytes) {
  char *room = mmap(0, 17 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect(room + 16 * PAGE, PAGE, PROT_NONE);
  return room + 16 * PAGE - bytes;
}

static int *dipping(int *array, long n, long at) {
  for (long i = 0; i < n; i++) array[i] = i == at ? 1 : 100;
  return array;
}

// A stride of one makes the load that of the store in front of it. So do two counters that agree.
APART long strides_meet(int *a, const int *restrict b, long n, long stride, int best, long at) {
  for (long i = 0; i < n; i++) { a[i] = b[i]; KEEP(a[i * stride]); }
  return at;
}

APART void counters_meet(int *a, const int *restrict b, long n, int best) {
  for (long i = 0, j = 0; j < n; i++, j++) { a[j] = b[j]; if (a[i] < best) best = a[i], i = note(i); }
}

// Only the replay reads these rows, but it must see the stores of the iterations before.
APART float row_as_payload(const int *a, const float *rows, float *out, long n, int best, float sum) {
  for (long i = 0; i < n; i++) {
    int key = a[i];
    if (key < best) { best = key, sum = 0; for (int j = 0; j < 12; j++) sum += rows[12 * i + j]; }
    out[i] = key * 2;
  }
  return sum;
}

APART long row_sees_counter(const int *a, const long *rows, long *counter, long n, long length, int best, long all) {
  for (long i = 0; i < n; i++) {
    if (a[i] < best) { long sum = 0; best = a[i]; for (long j = 0; j < length; j++) sum += rows[i * length + j]; all = all * 3 + sum; }
    *counter = i;
  }
  return all;
}

// The address of a threshold is only that where the premise holds.
APART void address_by_premise(const int *a, long n, const int *fill, int **full, int **other) {
  for (long i = 0; i < n; i++) {
    int key = a[i], is_full = *fill > 0, threshold = **(is_full ? full : other);
    if (!is_full | (key < threshold)) note(threshold);
  }
}

APART void address_by_stride(const long *a, long n, const long *stride, long *out, long fixed, const long *table, long best) {
  for (long i = 0; i < n; i++) {
    long key = a[i * *stride] - table[a[fixed * *stride]];
    if (key > best) best = key, *out = i;
  }
}

// Work moves the counter past the iterations that read `size`, and unmaps that.
static int *size;
APART static void leap(long *counter) { if (*counter) *counter += 3000, munmap(size, PAGE); }
APART static void touch(long *counter) { note(*counter + zero), *counter += zero; }
APART void counter_leaps(const int *a, long n, long early, const int *filled, int best) {
  for (long i = 0; i < n; i++)
    if (i >= early) touch(&i);
    else if (filled[0] < filled[1]) touch(&i), note(1);
    else if (a[i] < best) best = a[i], leap(&i);
}

// These lists end long before their count.
APART void list_by_state(const int *a, long n, const int *list, long count, int best) {
  for (long i = 0; i < n; i++) {
    if (a[i] < best) best = a[i], note(i);
    long j = 0;
    do if (best < list[j]) { note(j); break; } while (++j < count);
  }
}

APART void list_by_key(const int *a, long n, const int *list, size_t count) {
  for (long i = 0; i < n; i++)
    for (size_t j = 0, key = a[i]; j < count; j++)
      if ((int)key < list[j]) { note(j); break; }
}

// The premise that the state is not yet good enough leaves the model no exit.
APART long ends_by_state(const int *a, long n, int good, int best, long at) {
  for (long i = 0; i < n; i++) {
    int key = a[i], is_done = best < good;
    if (is_done && key < best) note(i);
    KEEP(key);
    if (is_done) break;
  }
  return at;
}

APART long short_row(int **rows, const size_t *lengths, const int *query, size_t most, long n, int best, long at) {
  for (long i = 0; i < n; i++) {
    size_t length = lengths[i] < most ? lengths[i] : most, j = 0;
    int sum = 0, other = 0;
    do sum += abs(rows[i][j] - query[j]); while (++j != length);
    for (j = 0; j != length + 1; j++) other += rows[i][j];
    KEEP(sum ^ other);
  }
  return at;
}

// LLVM unrolls the inner loop, and folds its products unfused.
static float ramp[64];
APART void work_folds(const int *a, long n, int best) {
  for (long i = 0; i < n; i++)
    if (a[i] < best) { best = a[i]; for (int j = 0; j < 64; j++) ramp[j] = 0.1f * j + best * -0.3f; }
}

int main(void) {
  static float floats[13 * N];
  static long longs[5 * N], lengths[500];
  static int *rows[500], empty, seven = 7, *other = &seven;
  long *falling = fenced(N * sizeof(long)), at = 0, stride = -1;
  int *list = fenced(4 * sizeof(int));
  dipping(others, N, 500);
  printf("%ld\n", strides_meet(dipping(keys, N, -1), others, N, 1, 999, -1));
  counters_meet(dipping(keys, N, -1), others, N, 999);
  printf("%g\n", row_as_payload(others, floats, floats + 5510, 1000, 999, 0));
  printf("%ld\n", row_sees_counter(others, longs, longs + 2001, 1000, 4, 999, 0));
  address_by_premise(others, N, &empty, 0, &other);
  for (int i = 0; i < N; i++) falling[i] = i % 100;
  address_by_stride(falling + N - 1, N, &stride, &at, 50, longs, -1);
  size = fenced(PAGE), counter_leaps(dipping(keys, N, 900), N, 3000, size, 999);
  list[3] = 1 << 30, list_by_state(others, N, list, 100, 999), list_by_key(others, N, list, -1);
  for (int n = 3000; n < 3040; n++) note(ends_by_state(dipping(fenced(n * sizeof(int)), n, n - 2), 100000, 5, 999, -1));
  for (int i = 0; i < 500; i++) rows[i] = i == 300 ? list : others, lengths[i] = i == 300 ? 2 : 16;
  printf("%ld\n", short_row(rows, (size_t *)lengths, keys, 16, 500, 1 << 30, -1));
  work_folds(others, N, 999);
  printf("%ld %ld %a %a\n", noted, at, ramp[3], ramp[7]);
}

// Scans that skip work, each on the inputs where skipping could lose the winner. Exits with 0.
#include <assert.h>
#include <math.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>

#define KERNEL __attribute__((noinline))
#define POSITION(name, T, beats)                                               \
  KERNEL long name(const T *a, long n) {                                       \
    T best = a[0];                                                             \
    long at = 0;                                                               \
    for (long i = 1; i < n; i++)                                               \
      if (a[i] beats best) best = a[i], at = i;                                \
    return at;                                                                 \
  }

// These stop at a key that nothing can beat.
POSITION(first_darkest, uint8_t, <)
POSITION(last_loudest, int8_t, >=)

// Near miss: one extreme being certain says nothing about the other.
KERNEL long both_ends(const uint8_t *a, long n) {
  int low = 256, high = -1;
  long low_at = 0, high_at = 0;
  for (long i = 0; i < n; i++) {
    if (a[i] < low) low = a[i], low_at = i;
    if (a[i] > high) high = a[i], high_at = i;
  }
  return low_at * 10000 + high_at;
}

// Near miss: the loop may yet exit.
KERNEL long darkest_before_nine(const uint8_t *a, long n) {
  int best = 256;
  long at = -1;
  for (long i = 0; i < n; i++) {
    if (a[i] == 9) return -i;
    if (a[i] < best) best = a[i], at = i;
  }
  return at;
}

// These skip blocks that are worse than the last keys.
POSITION(first_oldest, uint64_t, <)
POSITION(last_newest, int64_t, >=)

// Near miss: the last keys may lie behind the exit.
KERNEL long oldest_before_nine(const uint64_t *a, long n) {
  uint64_t best = -1;
  long at = -1;
  for (long i = 0; i < n && a[i] != 9; i++)
    if (a[i] < best) best = a[i], at = i;
  return at;
}

// These need no winner, unless it is a zero.
KERNEL float first_highest(const float *a, long n, float best) {
  for (long i = 0; i < n; i++)
    if (a[i] > best) best = a[i];
  return best;
}

KERNEL float last_lowest(const float *a, long n, float best) {
  for (long i = 0; i < n; i++)
    if (a[i] <= best) best = a[i];
  return best;
}

// Near miss: equal keys leave different states.
KERNEL float furthest_from_zero(const float *a, long n) {
  float best = 0;
  for (long i = 0; i < n; i++)
    if (fabsf(a[i]) > fabsf(best)) best = a[i];
  return best;
}

// A NaN ends the scan, perhaps after very few keys.
KERNEL long after_last_nan(const float *a, long n) {
  float best = -INFINITY;
  long at = -1;
  for (long i = 0; i < n; i++)
    if (!(a[i] <= best)) best = a[i], at = i;
  return at;
}

KERNEL long sum_after_last_nan(const float *a, const float *b, long n) {
  float best = -INFINITY;
  long at = -1;
  for (long i = 0; i < n; i++)
    if (!(a[i] + b[i] <= best)) best = a[i] + b[i], at = i;
  return at;
}

enum { PAGE = 1 << 16, LONG = 3000 };

#define FILL(array, n, value)                                                  \
  for (long each = 0; each < (n); each++) (array)[each] = (value)

static void bytes(uint8_t *a, long early, long late) {
  memset(a, 50, LONG), a[early] = a[late] = 0, a[early - 1] = 1;
  assert(first_darkest(a, LONG) == early);
  a[late + 1] = 255;
  assert(both_ends(a, LONG) == early * 10000 + late + 1);
  a[late + 1] = 9;
  assert(darkest_before_nine(a, LONG) == -late - 1);
  memset(a, 50, LONG), a[early] = 255, a[late] = 0;
  assert(both_ends(a, LONG) == late * 10000 + early);
  memset(a, 50, LONG), a[early] = a[late] = 127, a[late + 1] = 126;
  assert(last_loudest((int8_t *)a, LONG) == late);
}

static void words(uint64_t *a, long early) {
  const uint64_t ends[] = {0, 1000, INT64_MAX, (uint64_t)INT64_MIN, UINT64_MAX - 1};
  for (int end = 0; end < 5; end++) {
    FILL(a, LONG, each < early ? UINT64_MAX : ends[end]);
    assert(first_oldest(a, LONG) == early);
    FILL(a, LONG, each <= early && end != 3 ? ends[end] : (uint64_t)INT64_MIN);
    assert(last_newest((int64_t *)a, LONG) == (end == 3 ? LONG - 1 : early));
  }
  FILL(a, LONG, each <= early ? 10000 - each : 1);
  a[early + 200] = 9;
  FILL(a + early + 1, 199, 20000);
  assert(oldest_before_nine(a, LONG) == early);
}

static void floats(float *a, long n, long early) {
  FILL(a, n, -1), a[early] = -0.0f, a[n - 2] = 0;
  assert(signbit(first_highest(a, n, -5)) && !signbit(first_highest(a, n, 0)) && isnan(first_highest(a, n, NAN)));
  FILL(a, n, 1), a[early] = 0, a[n - 2] = -0.0f;
  assert(signbit(last_lowest(a, n, 5)));
  FILL(a, n, NAN);
  assert(first_highest(a, n, -5) == -5 && last_lowest(a, n, INFINITY) == INFINITY);
  FILL(a, n, 1), a[early] = -7, a[n - 2] = 7;
  assert(first_highest(a, n, 0) == 7 && last_lowest(a, n, 0) == -7 && furthest_from_zero(a, n) == -7);
  a[early] = 7;
  assert(sum_after_last_nan(a, a, n) == early);
  FILL(a, n, -INFINITY), a[early] = NAN;
  assert(after_last_nan(a, n) == early + 1 && sum_after_last_nan(a, a, n) == early + 1);
}

int main(void) {
  char *memory = mmap(0, 2 * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  mprotect(memory, PAGE, PROT_NONE);
  void *start = memory + PAGE;
  for (long early = 1; early < 1500; early += 37) {
    bytes((uint8_t *)start + early % 32, early, early + 1 + early * 7 % 1400);
    words(start, early);
  }
  for (long n = 5; n < 700; n += n / 4)
    for (long early = 0; early < n - 2; early++) floats(start, n, early);
}

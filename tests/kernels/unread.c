// Loops beside memory that the original does not read: unmapped, tagged otherwise, or full of NaNs. Exits with 0.
#include <assert.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define KERNEL __attribute__((noinline)) long
enum { PAGE = 4096, PAGES = 6, INTS = PAGE / sizeof(int) };
struct Record { int id, key, weight; };

KERNEL guarded(const int *a, const char *live, long n) {
  int top = 0;
  long at = -1;
  for (long i = 0; i < n; i++)
    if (live[i] && a[i] > top) top = a[i], at = i;
  return at;
}

KERNEL guarded_downwards(const int *a, const char *live, long n) {
  int top = 0;
  long at = -1;
  for (long i = n - 1; i >= 0; i--)
    if (live[i] && a[i] > top) top = a[i], at = i;
  return at;
}

KERNEL guarded_runner_up(const int *a, const char *live, long n) {
  int top = 0, second = 0;
  long at = -1;
  for (long i = 0; i < n; i++) {
    if (!live[i]) continue;
    if (a[i] > top) second = top, top = a[i], at = i;
    else if (a[i] > second) second = a[i];
  }
  return second == 1 ? at : -2;
}

// Inactive iterations matter too.
KERNEL guarded_and_counted(const int *a, const char *live, long n) {
  int top = 0;
  long at = -1;
  unsigned dead = 0;
  for (long i = 0; i < n; i++)
    if (!live[i]) dead++;
    else if (a[i] > top) top = a[i], at = i;
  return dead > INTS - 1 ? at : -2;
}

KERNEL guarded_records(const struct Record *records, const char *live, long n) {
  int top = 0;
  long at = -1;
  for (long i = 0; i < n; i++)
    if (live[i] && records[i].key > top) top = records[i].key, at = i;
  return at;
}

KERNEL until_minus_one(const int *a) {
  int best = 0;
  long at = -1;
  for (long i = 0; a[i] != -1; i++)
    if (a[i] > best) best = a[i], at = i;
  return at;
}

KERNEL back_to_minus_one(const int *end) {
  int best = 0;
  long at = 1;
  for (long i = 0; end[i] != -1; i--)
    if (end[i] >= best) best = end[i], at = i;
  return at;
}

// The caller lets `copy` overlap `text`, so that the loop writes the zero that ends it.
KERNEL ends_itself(const unsigned char *text, unsigned char *copy) {
  unsigned char best = 0;
  long at = -1;
  for (long i = 0; i < 100000; i++) {
    unsigned char letter = text[i];
    if (!letter) break;
    if (letter > best) best = letter, at = i;
    copy[i] = letter - 1;
  }
  return at;
}

KERNEL until_good_enough(const int *a, long most) {
  int best = 0;
  long at = -1;
  for (long i = 0; i < most; i++)
    if (a[i] > best && (best = a[i], at = i, best > 90)) break;
  return at;
}

KERNEL beside_a_string(const char *text, const int *a) {
  int best = 0;
  long at = -1;
  for (long i = 0; text[i]; i++)
    if (a[i] > best) best = a[i], at = i;
  return at;
}

KERNEL until_negative(const float *a, long n) {
  float best = -1;
  long at = -1;
  for (long i = 0; i < n; i++) {
    if (a[i] < 0) break;
    if (a[i] > best) best = a[i], at = i;
  }
  return at;
}

KERNEL guarded_floats(const float *a, const char *live, long n) {
  float first = -1, second = -1;
  for (long i = 0; i < n; i++) {
    if (!live[i]) continue;
    if (a[i] > first) second = first, first = a[i];
    else if (a[i] > second) second = a[i];
  }
  return second;
}

// One page of a table is unmapped, and one element in `spacing` of the others is active.
static void with_a_hole(int hole, int spacing) {
  static char live[PAGES * INTS];
  int *a = mmap(0, PAGES * PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  const long n = PAGES * INTS, winner = (hole + 1) * INTS;
  for (long i = 0; i < n; i++) a[i] = 1, live[i] = i / INTS != hole && i % spacing == 0;
  a[winner] = 2, live[winner] = live[hole * INTS - 1] = 1;
  mprotect(a + hole * INTS, PAGE, PROT_NONE);
  assert(guarded(a, live, n) == winner && guarded_downwards(a, live, n) == winner);
  assert(guarded_runner_up(a, live, n) == winner && guarded_and_counted(a, live, n) == winner);
  for (long i = 0; i < n / 3; i++) live[i] = (3 * i + 1) / INTS != hole && i % spacing == 0;
  a[3 * (winner / 3 + 1) + 1] = 3, live[winner / 3 + 1] = 1;
  assert(guarded_records((struct Record *)a, live, n / 3) == winner / 3 + 1);
  munmap(a, PAGES * PAGE);
}

// Each array is an allocation of its own, which a tagged heap fences in.
static void on_the_heap(int length) {
  int *a = malloc((length + 1) * sizeof *a);
  char *text = malloc(length + 1);
  for (int i = 0; i < length; i++) a[i] = i % 50, text[i] = 'x';
  a[length] = -1, text[length] = 0;
  assert(until_minus_one(a) == 49 && beside_a_string(text, a) == 49);
  a[length] = 91;
  assert(until_good_enough(a, length + 1000) == length);
  a[0] = -1, a[length] = 0;
  assert(back_to_minus_one(a + length) == 49 - length);
  free(a), free(text);
}

static void in_front_of_nans(int length) {
  static float a[2048] __attribute__((aligned(PAGE)));
  static char live[2048];
  for (int i = 0; i < 2048; i++) a[i] = i < length ? i % 50 : 1e6f, live[i] = i < length && i % 8;
  a[70] = 99, a[length] = -1;
  memset(a + length + 1, 0xff, 256);
  assert(until_negative(a, 2048) == 70);
  for (int i = 0; i < length; i += 8) memset(a + i, 0xff, sizeof *a);
  a[length / 8 * 8 - 1] = 77;
  assert(guarded_floats(a, live, 2048) == 77);
}

static void in_front_of_a_hole(int length) {
  unsigned char *pages = mmap(0, 2 * 65536, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  unsigned char *text = memset(pages + 65536 - (length + 1), length, length + 1);
  mprotect(pages + 65536, 65536, PROT_NONE);
  assert(ends_itself(text, text + 1) == 0);
  munmap(pages, 2 * 65536);
}

int main(void) {
  for (int length = 100; length < 256; length++) in_front_of_a_hole(length);
  for (int hole = 1; hole < PAGES - 1; hole++)
    for (int spacing = 1; spacing < 3000; spacing += spacing / 2 + 1) with_a_hole(hole, spacing);
  for (int length = 100; length < 700; length++) on_the_heap(length), in_front_of_nans(length);
}

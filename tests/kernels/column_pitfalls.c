// Premises that random input does not break. Each nest is built twice, once without optimization, and both must agree.
#include <assert.h>
#include <string.h>
#include <sys/mman.h>

#define TWICE(name, parameters, ...)                                                                                   \
  __attribute__((noinline)) void name parameters { __VA_ARGS__ }                                                       \
  __attribute__((optnone)) void plain_##name parameters { __VA_ARGS__ }
#define SEARCH(turns, key)                                                                                             \
  int best = -1, at = 0;                                                                                               \
  for (int k = 0; k < (turns); k++)                                                                                    \
    if ((key) > best) best = (key), at = k;
#define AGREE(prepare, call)                                                                                           \
  for (int build = 0; build < 2; build++) {                                                                            \
    memset(out, 0, sizeof out), prepare;                                                                               \
    if (build) call;                                                                                                   \
    else plain_##call, memcpy(expected, out, sizeof out);                                                              \
  }                                                                                                                    \
  assert(!memcmp(expected, out, sizeof out))

int table[40000], out[200], expected[200];

// An output replaces a size.
TWICE(size_in_memory, (const int *a, int *place, const int *m, long n),
      for (long i = 0; i < n; i++) { SEARCH(*m, a[k * n + i]) place[i] = at; })

// The index of the first row wraps, and so do the positions.
TWICE(index_wraps, (const int *a, int *place, unsigned first, unsigned m, unsigned n),
      for (unsigned i = 0; i < n; i++) { SEARCH((int)m, a[first + k * n + i]) place[i] = at; })

// The position does not fit the lanes of the keys.
TWICE(far_position, (const int *a, long *place, long first, int m, long n), for (long i = 0; i < n; i++) {
  int best = -1;
  long at = -1;
  for (long k = 0; k < m; k++)
    if (a[k * n + i] > best) best = a[k * n + i], at = first + k;
  place[i] = at;
})

// All outputs are one, or overlap.
TWICE(stores_collide, (const int *a, char *place, long step, int m, long n),
      for (long i = 0; i < n; i++) { SEARCH(m, a[k * n + i]) at += ((int *)(place + i * step))[0], memcpy(place + i * step, &at, 4); })

// Only the first turn tells the sentinel from the worst key.
TWICE(worst_first, (const unsigned char *a, int *place, int m, long n), for (long i = 0; i < n; i++) {
  int best = 256, at = -1;
  for (int k = 0; k < m; k++)
    if (a[k * n + i] < best) best = a[k * n + i], at = k;
  place[i] = at;
})

// What a guard rules out is not mapped: some lanes, some turns, or the end of a row.
#define GUARDED(guard, key)                                                                                            \
  for (long i = 0; i < n; i++) {                                                                                       \
    int best = -1, at = 0;                                                                                             \
    for (int k = 0; k < m; k++)                                                                                        \
      if ((guard) && (key) > best) best = (key), at = k;                                                               \
    place[i] = at;                                                                                                     \
  }
TWICE(some_lanes, (const int *a, const int *live, int *place, int m, long n), GUARDED(live[i + k], a[i + k] / 3 * 5))
TWICE(some_turns, (const int *a, const int *live, int *place, int m, long n), GUARDED(live[k], a[k * n + i]))
TWICE(part_of_a_row, (const int *a, const int *live, int *place, int m, long n), GUARDED(live[k], a[i * m + k] / 3 * 5))

// The product is fused, or not, as in the original.
TWICE(rounding, (const float *a, float *value, float scale, int m, long n), for (long i = 0; i < n; i++) {
  float best = -9;
  for (int k = 0; k < m; k++) {
    float key = a[k * n + i] * scale - 1;
    if (key > best) best = key;
  }
  value[i] = best;
})

int main(void) {
  for (unsigned i = 0; i < 40000; i++) table[i] = i * 2654435761u >> 8;
  AGREE(out[3] = 30, size_in_memory(table, out, out + 3, 100));

  int *wide = mmap(0, (4L << 32) + 8192, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  assert(wide != MAP_FAILED);
  for (int *end = wide; end < wide + (1L << 32); end += (1L << 32) - 16384)
    mprotect(end, 65536, PROT_READ | PROT_WRITE), memcpy(end, table, 65536);
  AGREE((void)0, index_wraps(wide, out, -50, 9, 100));

  int *end = wide + 16384, live[200] = {0};
  for (int i = 0; i < 5; i++) live[i] = 1;
  AGREE((void)0, some_lanes(end - 5, live, out, 9, 100));
  AGREE((void)0, some_turns(end - 500, live, out, 9, 100));
  AGREE((void)0, part_of_a_row(end - 99 * 9 - 5, live, out, 9, 100));

  float reals[900];
  for (int i = 0; i < 900; i++) reals[i] = table[i] / 1e7f;
  AGREE((void)0, rounding(reals, (float *)out, 0.61f, 9, 100));

  AGREE((void)0, far_position(table, (long *)out, (1L << 31) - 4, 9, 100));
  for (long step = 0; step <= 4; step += 4) { AGREE((void)0, stores_collide(table, (char *)out, step, 9, 100)); }
  AGREE(memset(table, 255, sizeof table), worst_first((unsigned char *)table, out, 9, 200));
}

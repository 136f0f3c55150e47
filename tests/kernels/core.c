// The plain recurrence: one array, the best value and its position.
#include <math.h>
#include <stddef.h>
#include <stdint.h>

#define SCAN(name, T, Index, op)                                               \
  int64_t name(const T *a, void *b, int64_t n, T *out) {                       \
    T best = a[0];                                                             \
    Index at = 0;                                                              \
    for (Index i = 1; i < (Index)n; i++)                                       \
      if (a[i] op best) best = a[i], at = i;                                   \
    *out = best;                                                               \
    return at;                                                                 \
  }

SCAN(first_min_u8, uint8_t, size_t, <)
SCAN(last_max_i8, int8_t, int, >=)
SCAN(first_max_i16, int16_t, int, >)
SCAN(last_min_u16, uint16_t, unsigned, <=)
SCAN(first_min_i32, int32_t, long, <)
SCAN(last_max_u32, uint32_t, size_t, >=)
SCAN(first_min_u64, uint64_t, long, <)
SCAN(last_max_i64, int64_t, int, >=)
SCAN(first_max_f32, float, int, >)
SCAN(last_min_f32, float, size_t, <=)
SCAN(first_min_f64, double, size_t, <)

// The form that LLVM 22 vectorizes itself.
int64_t last_min_index_only(const int32_t *a, void *b, int64_t n, void *out) {
  int32_t best = INT32_MAX;
  int64_t at = 0;
  for (int64_t i = 0; i < n; i++)
    if (a[i] <= best) best = a[i], at = i;
  return at;
}

// Nothing may beat the start value.
int64_t below_limit(const uint32_t *a, const uint32_t *limit, int64_t n, uint32_t *out) {
  uint32_t best = *limit;
  int64_t at = -1;
  for (int64_t i = 0; i < n; i++)
    if (best > a[i]) best = a[i], at = i;
  *out = best;
  return at;
}

int64_t counting_down(const float *a, void *b, int64_t n, void *out) {
  float best = INFINITY;
  int at = -1;
  for (int i = (int)n - 1; i >= 0; i--)
    if (a[i] < best) best = a[i], at = i;
  return at;
}

int64_t pointer_result(const uint16_t *a, void *b, int64_t n, void *out) {
  const uint16_t *at = a;
  uint16_t best = *a;
  for (const uint16_t *p = a + 1, *end = a + n; p != end; p++)
    if (*p < best) best = *p, at = p;
  return at - a;
}

// The position wraps: ties go by iteration order, not by the stored number.
int64_t wrapping_index(const int32_t *a, void *b, int64_t n, void *out) {
  int32_t best = a[0];
  uint8_t at = 7;
  for (int64_t i = 0; i < n; i++)
    if (a[i] > best) best = a[i], at = (uint8_t)(3 * i + 1);
  return at;
}

int64_t largest_magnitude(const double *a, void *b, int64_t n, void *out) {
  double best = -1;
  int64_t at = 0;
  for (int64_t i = 0; i < n; i++)
    if (fabs(a[i]) > best) best = fabs(a[i]), at = i + 1;
  return at;
}

int64_t cheapest_sum(const float *a, const float *b, int64_t n, void *out) {
  float best = INFINITY;
  int at = 0;
  for (int i = 0; i < (int)n; i++)
    if (a[i] + b[i] < best) best = a[i] + b[i], at = i;
  return at;
}

// Near misses. Rewritten or left alone, each must behave exactly as before.
#include <math.h>
#include <stdint.h>

int64_t compares_another_value(const uint64_t *a, const uint64_t *b, int64_t n, uint64_t *out) {
  uint64_t best = -1;
  int64_t at = -1;
  for (int64_t i = 0; i < n; i++) {
    if (best > b[i]) at = i;
    best = a[i] < best ? a[i] : best;
  }
  *out = best;
  return at;
}

int64_t carries_the_previous(const uint64_t *a, void *b, int64_t n, void *out) {
  uint64_t last = 0;
  int64_t at = -1;
  for (int64_t i = 0; i < n; i++) {
    if (last > a[i]) at = i;
    last = a[i] + 1;
  }
  return at;
}

int64_t records_the_losers(const int32_t *a, void *b, int64_t n, void *out) {
  int32_t best = INT32_MAX;
  int64_t at = -1;
  for (int64_t i = 0; i < n; i++)
    if (a[i] < best) best = a[i];
    else at = i;
  return at;
}

int64_t mixes_signedness(const int32_t *a, void *b, int64_t n, int32_t *out) {
  int32_t best = a[0];
  int64_t at = 0;
  for (int64_t i = 0; i < n; i++) {
    if ((uint32_t)a[i] < (uint32_t)best) at = i;
    best = a[i] < best ? a[i] : best;
  }
  *out = best;
  return at;
}

int64_t counts_the_updates(const float *a, void *b, int64_t n, int64_t *out) {
  float best = INFINITY;
  int64_t at = -1, updates = 0;
  for (int64_t i = 0; i < n; i++)
    if (a[i] < best) best = a[i], at = i, updates++;
  *out = updates;
  return at;
}

int64_t keeps_the_previous_winner(const int16_t *a, void *b, int64_t n, int64_t *out) {
  int16_t best = INT16_MAX;
  int64_t at = -1, before = -1;
  for (int64_t i = 0; i < n; i++)
    if (a[i] < best) best = a[i], before = at, at = i;
  *out = before;
  return at;
}

int64_t needs_a_margin(const float *a, void *b, int64_t n, void *out) {
  float best = a[0];
  int64_t at = 0;
  for (int64_t i = 1; i < n; i++)
    if (a[i] < best - 0.25f) best = a[i], at = i;
  return at;
}

int64_t rounds_what_it_keeps(const double *a, void *b, int64_t n, void *out) {
  float best = INFINITY;
  int64_t at = -1;
  for (int64_t i = 0; i < n; i++)
    if (a[i] < best) best = (float)a[i], at = i;
  return at;
}

int64_t writes_the_running_best(const uint32_t *a, uint32_t *b, int64_t n, void *out) {
  uint32_t best = -1;
  int64_t at = -1;
  for (int64_t i = 0; i < n; i++) {
    if (a[i] < best) best = a[i], at = i;
    b[i] = best;
  }
  return at;
}

int64_t result_lands_in_the_input(const int32_t *a, int32_t *at, int64_t n, void *out) {
  int32_t best = INT32_MIN;
  for (int64_t i = 0; i < n; i++)
    if (a[i] > best) best = a[i], *at = (int32_t)(i * 100);
  return best;
}

int64_t divides_under_a_guard(const uint32_t *a, const uint32_t *b, int64_t n, void *out) {
  uint32_t best = -1;
  int64_t at = -1;
  for (int64_t i = 0; i < n; i++)
    if (b[i] && a[i] / b[i] < best) best = a[i] / b[i], at = i;
  return at;
}

__attribute__((noinline)) int64_t guarded(const int32_t *a, const uint8_t *present, int64_t n) {
  int32_t best = INT32_MAX;
  int64_t at = -1;
  for (int64_t i = 0; i < n; i++)
    if (present[i] && a[i] < best) best = a[i], at = i;
  return at;
}
// The guard is all that keeps the loads inside the array.
int64_t guard_protects_the_load(const int32_t *a, uint8_t *present, int64_t n, void *out) {
  for (int64_t i = n - n / 2; i < n; i++) present[i] = 0;
  return guarded(a + n / 2, present, n);
}

__attribute__((noinline)) int64_t until_zero(const uint16_t *a, int64_t most) {
  uint16_t best = 0;
  int64_t at = -1;
  for (int64_t i = 0; i < most && a[i]; i++)
    if (a[i] > best) best = a[i], at = i;
  return at;
}
// The exit is all that keeps the loads inside the array.
int64_t exit_protects_the_load(uint16_t *a, void *b, int64_t n, void *out) {
  a[n - 1] = 0;
  return until_zero(a, n + 4096);
}

// Nothing lies behind the last field that is read.
int64_t last_field_ends_the_array(const float *a, void *b, int64_t n, void *out) {
  float best = -INFINITY;
  int64_t at = -1;
  for (int64_t i = 0; i < n; i++)
    if (a[3 * i + 2] > best) best = a[3 * i + 2], at = i;
  return at;
}

// The subscript wraps, so the loads are not adjacent.
int64_t subscript_wraps(const uint8_t *a, void *b, int64_t n, void *out) {
  uint8_t best = 0;
  int64_t at = -1;
  for (int64_t i = 0; i < n; i++)
    if (a[(uint8_t)i] >= best) best = a[(uint8_t)i], at = i;
  return at;
}

// Running an iteration twice, or after its store, changes the answer.
int64_t adds_in_place(uint32_t *a, const uint32_t *b, int64_t n, uint32_t *out) {
  uint32_t best = -1, step = *b;
  int64_t at = -1;
  for (int64_t i = 0; i < n; i++) {
    a[i] += step;
    if (a[i] < best) best = a[i], at = i;
  }
  *out = best;
  return at;
}

// Every win leaves a mark, not only the last.
int64_t marks_each_winner(const int32_t *a, uint8_t *mark, int64_t n, void *out) {
  int32_t best = INT32_MAX;
  for (int64_t i = 0; i < n; i++)
    if (a[i] < best) best = a[i], mark[i] = 1;
  return best;
}

int64_t stops_at_a_nan(const float *a, void *b, int64_t n, void *out) {
  float best = INFINITY;
  int64_t at = -1;
  for (int64_t i = 0; i < n && !isnan(a[i]); i++)
    if (a[i] < best) best = a[i], at = i;
  return at;
}

static inline uint32_t move_on(const uint32_t *restrict from, uint32_t *restrict to) { return *to = *from * 5 + 1; }
// `restrict` holds within one iteration only.
int64_t restrict_for_one_turn(uint32_t *a, void *b, int64_t n, void *out) {
  uint32_t best = -1;
  int64_t at = -1;
  for (int64_t i = 0; i + 1 < n; i++) {
    uint32_t x = move_on(a + i, a + i + 1);
    if (x < best) best = x, at = i;
  }
  return at;
}

// The recurrence as C programs really spell it.
#include <math.h>
#include <stdint.h>
#include <stdlib.h>

// No best value is kept: it is read again through the position.
int64_t reread_best(const int32_t *a, void *b, int64_t n, void *out) {
  int at = 0;
  for (int i = 1; i < (int)n; i++)
    if (a[i] > a[at]) at = i;
  return at;
}

int64_t result_in_memory(const float *a, void *b, int64_t n, int32_t *at) {
  float best = -INFINITY;
  for (int i = 0; i < (int)n; i++)
    if (a[i] > best) best = a[i], *at = i;
  return 0;
}

// Greedy token sampling: a field of a record, read again, the result stored as it changes.
struct Token { int32_t id; float score, weight; };
int64_t greedy_token(const struct Token *t, void *b, int64_t n, int64_t *chosen) {
  *chosen = 0;
  for (int64_t i = 1; i < n; i++)
    if (t[i].score > t[*chosen].score) *chosen = i;
  return 0;
}

// A NaN makes this form forget everything before it.
int64_t max_then_equal(const float *a, void *b, int64_t n, void *out) {
  float best = -INFINITY;
  int at = 0;
  for (int i = 0; i < (int)n; i++) {
    best = best > a[i] ? best : a[i];
    if (best == a[i]) at = i;
  }
  return at;
}

int64_t first_nan_wins(const double *a, void *b, int64_t n, void *out) {
  double best = a[0];
  int64_t at = 0;
  if (isnan(best)) return 0;
  for (int64_t i = 1; i < n; i++)
    if (!(a[i] <= best)) {
      best = a[i], at = i;
      if (isnan(best)) break;
    }
  return at;
}

int64_t nearest_unvisited(const int32_t *distance, const uint8_t *visited, int64_t n, void *out) {
  int32_t best = INT32_MAX;
  int at = -1;
  for (int i = 0; i < (int)n; i++)
    if (!visited[i] && distance[i] <= best) best = distance[i], at = i;
  return at;
}

int64_t smallest_positive(const double *a, void *b, int64_t n, void *out) {
  int64_t at = -1;
  double best = 0;
  for (int64_t i = 0; i < n; i++)
    if (a[i] > 0 && (at < 0 || a[i] < best)) best = a[i], at = i;
  return at;
}

int64_t darkest_and_brightest(const uint8_t *pixel, void *b, int64_t n, int64_t *out) {
  int low = 1000, high = -1000;
  int64_t low_at = -1, high_at = -1;
  for (int64_t i = 0; i < n; i++) {
    if (pixel[i] < low) low = pixel[i], low_at = i;
    if (pixel[i] > high) high = pixel[i], high_at = i;
  }
  out[0] = low, out[1] = high, out[2] = high_at;
  return low_at;
}

int64_t carries_a_column(const float *price, const int64_t *id, int64_t n, float *out) {
  float best = INFINITY;
  int64_t chosen = -1;
  for (int64_t i = 0; i < n; i++)
    if (price[i] < best) best = price[i], chosen = id[i];
  *out = best;
  return chosen;
}

struct Point { float x, y, z; };
int64_t nearest_point(const struct Point *p, const struct Point *q, int64_t n, void *out) {
  float best = INFINITY;
  int64_t at = -1;
  for (int64_t i = 0; i < n; i++) {
    float dx = p[i].x - q->x, dy = p[i].y - q->y, dz = p[i].z - q->z;
    float d = dx * dx + dy * dy + dz * dz;
    if (d < best) best = d, at = i;
  }
  return at;
}

int64_t nearest_colour(const uint8_t *palette, const uint8_t *want, int64_t n, void *out) {
  int best = 1 << 20, at = 0;
  for (int i = 0; i < (int)n; i++) {
    const uint8_t *c = palette + 4 * i;
    int d = abs(c[0] - want[0]) + abs(c[1] - want[1]) + abs(c[2] - want[2]);
    if (d < best) best = d, at = i;
  }
  return at;
}

__attribute__((noinline)) int64_t strided_pivot(const float *a, int64_t n, int64_t stride) {
  float best = fabsf(a[0]);
  int64_t at = 0;
  for (int64_t i = 1; i < n; i++)
    if (fabsf(a[i * stride]) > best) best = fabsf(a[i * stride]), at = i;
  return at;
}
int64_t runtime_stride_one(const float *a, void *b, int64_t n, void *out) { return strided_pivot(a, n, 1); }
int64_t runtime_stride_five(const float *a, void *b, int64_t n, void *out) { return strided_pivot(a, n, 5); }

int64_t through_indices(const float *cost, const uint32_t *open, int64_t n, void *out) {
  float best = INFINITY;
  int64_t at = -1;
  for (int64_t i = 0; i < n; i++)
    if (cost[open[i]] < best) best = cost[open[i]], at = open[i];
  return at;
}

// Two recurrences that feed each other.
int64_t two_smallest(const uint32_t *a, void *b, int64_t n, int64_t *out) {
  uint32_t first = UINT32_MAX, second = UINT32_MAX;
  int64_t first_at = -1, second_at = -1;
  for (int64_t i = 0; i < n; i++)
    if (a[i] < first) second = first, second_at = first_at, first = a[i], first_at = i;
    else if (a[i] < second) second = a[i], second_at = i;
  *out = second_at;
  return first_at;
}

// The comparison is no order at all, once it rounds.
int64_t best_ratio(const float *gain, const float *energy, int64_t n, void *out) {
  float num = 0, den = 1;
  int at = 0;
  for (int i = 0; i < (int)n; i++) {
    float g = gain[i] * gain[i], e = 1 + energy[i] * energy[i];
    if (den * g > e * num) num = g, den = e, at = i;
  }
  return at;
}

int64_t ties_by_second_key(const int32_t *a, const int32_t *b, int64_t n, void *out) {
  int64_t at = 0;
  for (int64_t i = 1; i < n; i++)
    if (a[i] < a[at] || (a[i] == a[at] && b[i] > b[at])) at = i;
  return at;
}

int64_t row_and_column(const float *a, void *b, int64_t n, int64_t *out) {
  float best = a[0];
  int64_t row = 0, column = 0;
  for (int64_t r = 0; r < 4; r++)
    for (int64_t c = 0; c < n; c++)
      if (a[r * n + c] > best) best = a[r * n + c], row = r, column = c;
  *out = row;
  return column;
}

int64_t with_a_sum(const int16_t *a, void *b, int64_t n, uint32_t *out) {
  uint32_t sum = 0;
  int best = INT16_MIN, at = 0;
  for (int i = 0; i < (int)n; i++) {
    sum += a[i];
    if (a[i] > best) best = a[i], at = i;
  }
  *out = sum;
  return at;
}

// One step of Prim's algorithm: relax, store, and pick the next vertex.
int64_t relax_and_pick(float *distance, const float *edge, int64_t n, void *out) {
  float best = INFINITY;
  int64_t at = -1;
  for (int64_t i = 0; i < n; i++) {
    float d = edge[i] < distance[i] ? edge[i] : distance[i];
    distance[i] = d;
    if (d < best) best = d, at = i;
  }
  return at;
}

// No position at all, yet stock compilers leave it scalar.
int64_t value_only(const float *a, void *b, int64_t n, float *out) {
  float best = a[0];
  for (int64_t i = 1; i < n; i++)
    if (a[i] < best) best = a[i];
  *out = best;
  return 0;
}

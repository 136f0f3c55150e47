// More spellings, each of which needs another part of the analysis.
#include <math.h>
#include <stdint.h>
#include <stdlib.h>
struct G {
  int n;
  int *dist;
  char *done;
  float *w;
  long stride;
  int best;
};
int under_guard(struct G *g, const char *done, int n) {
  int at = -1, best = 1 << 30;
  for (int i = 0; i < n; i++)
    if (!done[i] && g->dist[i] < best) best = g->dist[i], at = i;
  return at;
}

void length_in_memory(struct G *g, int *at) {
  float best = INFINITY;
  for (int i = 0; i < g->n; i++)
    if (g->w[i] < best) best = g->w[i], *at = i;
}

void base_in_memory(struct G *g, unsigned char *at, int n) {
  float best = INFINITY;
  for (int i = 0; i < n; i++)
    if (g->w[i] < best) best = g->w[i], *at = i;
}

void both_in_memory(const int *a, long n, int *best, int *at) {
  for (long i = 0; i < n; i++)
    if (a[i] > *best) *best = a[i], *at = i;
}

int skips_self(const float *d, int n, int self) {
  float best = INFINITY;
  int at = -1;
  for (int j = 0; j < n; j++) {
    if (j == self) continue;
    if (d[j] < best) best = d[j], at = j;
  }
  return at;
}

int with_sqrt(const float *x, const float *y, int n, float px, float py) {
  float best = INFINITY;
  int at = -1;
  for (int j = 0; j < n; j++) {
    float d = sqrtf((x[j] - px) * (x[j] - px) + (y[j] - py) * (y[j] - py));
    if (d < best) best = d, at = j;
  }
  return at;
}

int with_fmax(const float *x, int n, float *o) {
  float best = -INFINITY;
  int at = -1;
  for (int j = 0; j < n; j++) {
    if (x[j] > best) at = j;
    best = fmaxf(best, x[j]);
  }
  *o = best;
  return at;
}

int dijkstra(int *d, const int *w, const char *done, int *parent, int n, int du, int u) {
  int best = 1 << 30, at = -1;
  for (int v = 0; v < n; v++) {
    if (done[v]) continue;
    if (w[v] && du + w[v] < d[v]) d[v] = du + w[v], parent[v] = u;
    if (d[v] < best) best = d[v], at = v;
  }
  return at;
}

int prim_reread(float *d, const float *w, int n) {
  int at = 0;
  for (int v = 0; v < n; v++) {
    d[v] = w[v] < d[v] ? w[v] : d[v];
    if (d[v] < d[at]) at = v;
  }
  return at;
}

int else_if(const short *a, int n, int *o) {
  short lo = a[0], hi = a[0];
  int l = 0, h = 0;
  for (int i = 1; i < n; i++)
    if (a[i] < lo) lo = a[i], l = i;
    else if (a[i] > hi) hi = a[i], h = i;
  *o = h;
  return l;
}

int else_if_widened(const unsigned char *a, int n, int *o) {
  int lo = a[0], hi = a[0], l = 0, h = 0;
  for (int i = 1; i < n; i++)
    if (a[i] < lo) lo = a[i], l = i;
    else if (a[i] > hi) hi = a[i], h = i;
  *o = h;
  return l;
}

int string_max(const unsigned char *s) {
  int at = 0;
  unsigned char best = 0;
  for (int i = 0; s[i]; i++)
    if (s[i] > best) best = s[i], at = i;
  return at;
}

int unsigned_index(const float *a, unsigned from, unsigned to) {
  unsigned at = from;
  for (unsigned i = from; i <= to; i++)
    if (a[i] < a[at]) at = i;
  return at;
}

int closest(const unsigned char *a, size_t n, int t) {
  int best = 999, at = 0;
  for (size_t i = 0; i < n; i++) {
    int d = abs(a[i] - t);
    if (d < best) {
      best = d;
      at = i;
      if (!d) break;
    }
  }
  return at;
}

int count_ties(const int *a, int n, int *c) {
  int best = a[0], at = 0, k = 0;
  for (int i = 0; i < n; i++)
    if (a[i] > best) best = a[i], at = i, k = 1;
    else if (a[i] == best) k++;
  *c = k;
  return at;
}

int icamax(const float *x, int n, int inc) {
  float best = -1;
  int at = 0;
  for (int i = 0, ix = 0; i < n; i++, ix += 2 * inc) {
    float m = fabsf(x[ix]) + fabsf(x[ix + 1]);
    if (m > best) best = m, at = i;
  }
  return at;
}

int masked_reread(const double *a, const _Bool *m, int n) {
  int at = -1;
  for (int i = 0; i < n; i++)
    if (m[i] && (at < 0 || a[i] < a[at])) at = i;
  return at;
}

int guarded_value(const int *a, const char *m, int n) {
  int best = -1;
  for (int i = 0; i < n; i++)
    if (m[i] && a[i] > best) best = a[i];
  return best;
}

int ratio_test(const double *b, const double *c, int n) {
  double best = INFINITY;
  int at = -1;
  for (int i = 0; i < n; i++)
    if (c[i] > 1e-9) {
      double r = b[i] / c[i];
      if (r < best) best = r, at = i;
    }
  return at;
}

int found_flag(const int *a, int n, int *o) {
  int found = 0, best = 0, at = 0;
  for (int i = 0; i < n; i++)
    if (a[i] & 1) {
      if (!found || a[i] > best) best = a[i], at = i;
      found = 1;
    }
  *o = found;
  return at;
}

long profit(const int *p, long n) {
  int lo = p[0], best = 0;
  long at = 0;
  for (long i = 1; i < n; i++) {
    if (p[i] < lo) lo = p[i];
    if (p[i] - lo > best) best = p[i] - lo, at = i;
  }
  return at;
}

int peak(const float *a, int n) {
  float best = 0;
  int at = 0;
  for (int i = 1; i < n - 1; i++)
    if (a[i] > a[i - 1] && a[i] >= a[i + 1] && a[i] > best) best = a[i], at = i;
  return at;
}

int gap(const int *a, int n) {
  int best = 0, at = 0;
  for (int i = 1; i < n; i++)
    if (a[i] - a[i - 1] > best) best = a[i] - a[i - 1], at = i;
  return at;
}

int count_float_ties(const float *a, int n, float best) {
  int count = 0;
  for (int i = 0; i < n; i++)
    if (a[i] <= best) count = a[i] == best ? count + 1 : 1, best = a[i];
  return count;
}

long two_masks(const char *first, const char *second, const int *a, long n) {
  int best = 1 << 30;
  long at = -1;
  for (long i = 0; i < n; i++)
    if (first[i] && second[2 * i] && a[i] < best) best = a[i], at = i;
  return at;
}

long last_of_four_fields(const float *a, long n) {
  float best = INFINITY;
  long at = -1;
  for (long i = 0; i < n; i++)
    if (a[4 * i + 3] - a[4 * i + 1] < best) best = a[4 * i + 3] - a[4 * i + 1], at = i;
  return at;
}

long integer_ratio(const int *gain, const unsigned short *cost, long n) {
  int best_gain = 0, best_cost = 1;
  long at = -1;
  for (long i = 0; i < n; i++)
    if ((int64_t)gain[i] * best_cost > (int64_t)best_gain * (cost[i] + 1)) best_gain = gain[i], best_cost = cost[i] + 1, at = i;
  return at;
}

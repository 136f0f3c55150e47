// Loops behind the signatures that programs have. `argvec check` must find its way to each without hints.
#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#define LOWEST(T, from, to, key)                                               \
  T best = 100;                                                                \
  long at = -1;                                                                \
  for (long i = from; i < to; i++)                                             \
    if ((key) < best) best = (key), at = i;

long length_first(int n, const float *a) { LOWEST(float, 0, n, a[i]) return at; }
long from_and_to(const short *a, size_t from, size_t to) { LOWEST(short, from, (long)to, a[i]) return at; }
long length_by_reference(const int *n, const double *a) { LOWEST(double, 0, *n, a[i]) return at; }
long by_limit(const int *a, unsigned n, int limit) { LOWEST(int, 0, n, a[i] > limit ? a[i] : 100) return at; }
long by_target(const float *a, float target, int n) { LOWEST(float, 0, n, fabsf(a[i] - target)) return at; }
long masked(const bool *use, const float *a, int n) { LOWEST(float, 0, n, use[i] ? a[i] : 100) return at; }

const int *begin_and_end(const int *begin, const int *end) {
  const int *best = begin;
  for (; begin != end; begin++)
    if (*begin < *best) best = begin;
  return best;
}

void out_pointers(const uint8_t *a, size_t n, uint8_t *value, size_t *position) {
  LOWEST(uint8_t, 0, (long)n, a[i])
  if (value) *value = best;
  if (position) *position = at;
}

struct Vector { size_t size; float *data; };
long through_a_record(const struct Vector *v) { LOWEST(float, 0, (long)v->size, v->data[i]) return at; }
long record_by_value(struct Vector v) { LOWEST(float, 0, (long)v.size, v.data[i]) return at; }

struct Large { long unused[3]; const int *data; int count; };
long large_record_by_value(struct Large v) { LOWEST(int, 0, v.count, v.data[i]) return at; }

struct Model { const char *name; struct Vector *scores; };
long two_records_deep(const struct Model *m) { LOWEST(float, 0, (long)m->scores->size, m->scores->data[i]) return at; }

struct Flexible { int count; int16_t samples[]; };
long flexible_member(const struct Flexible *f) { LOWEST(int16_t, 0, f->count, f->samples[i]) return at; }

struct Inline { float values[300]; int count, at; };
void array_inside_a_record(struct Inline *s) {
  float best = INFINITY;
  for (int i = 0; i < s->count; i++)
    if (s->values[i] < best) best = s->values[i], s->at = i;
}

struct Found { double value; long at; char tag; };
struct Found returns_a_record(const double *a, long n) { LOWEST(double, 0, n, a[i]) return (struct Found){best, at, 1}; }

int distance[500], vertices, chosen;
bool visited[500];
void globals(void) {
  LOWEST(int, 0, vertices, visited[i] ? 100 : distance[i])
  chosen = at;
}

extern float *shared_scores;
extern _Thread_local int shared_count;
long external_globals(void) { LOWEST(float, 0, shared_count, shared_scores[i]) return at; }

long fixed_length(const uint16_t *a) { LOWEST(uint16_t, 0, 4000, a[i]) return at; }

static const float WEIGHTS[256] = {3, 1, 4, 1, 5, 9, 2, 6};
long constant_table(const float *a, int n) { LOWEST(float, 0, n, a[i] + WEIGHTS[i]) return at; }

void each_row(const float *matrix, int rows, int columns, int pitch, int *out) {
  for (int row = 0; row < rows; row++) {
    LOWEST(float, 0, columns, matrix[(long)row * pitch + i])
    out[row] = at;
  }
}

void rows_by_pointer(const int *const *rows, int count, int columns, int *out) {
  for (int row = 0; row < count; row++) {
    LOWEST(int, 0, columns, rows[row][i])
    out[row] = at;
  }
}

long with_increment(int n, const float *x, int increment) { LOWEST(float, 0, n, fabsf(x[i * increment])) return at; }

long by_mode(const int *a, const float *b, int n, int mode) {
  if (mode == 7001) { LOWEST(int, 0, n, a[i]) return at; }
  if (mode == 42) { LOWEST(float, 0, n, b[i]) return at; }
  return -2;
}

long validates(const float *a, long n) {
  if (!a || n < 1) {
    fputs("no data\n", stderr);
    exit(1);
  }
  LOWEST(float, 0, n, a[i])
  return at;
}

// These cannot be run whole.
long reads_a_file(FILE *file) {
  long n;
  if (fscanf(file, "%ld", &n) != 1) return -1;
  float *a = malloc(n * sizeof *a);
  if (fread(a, sizeof *a, n, file) != (size_t)n) abort();
  LOWEST(float, 0, n, a[i])
  free(a);
  return at;
}

void prints(const int *a, int n) {
  LOWEST(int, 0, n, a[i])
  printf("%d at %ld\n", best, at);
}

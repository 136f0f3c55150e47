// The loops that libraries also offer: the first minimum of every key type, and BLAS's largest magnitude.
// The best is not used after the loop, because only then does clang 23 vectorize the integer ones.
#include "keys.h"
#include <math.h>

#define FIRST(name, T, key, beats)                                             \
  int64_t name(const T *a, void *b, int64_t n, T *out) {                       \
    T best = key(a[0]);                                                        \
    int64_t at = 0;                                                            \
    for (int64_t i = 1; i < n; i++)                                            \
      if (key(a[i]) beats best) best = key(a[i]), at = i;                      \
    *out = key(a[at]);                                                         \
    return at;                                                                 \
  }

#define ARGMIN(key, T, _) FIRST(argmin_##key, T, , <)
FOR_EACH_KEY(ARGMIN)
FIRST(iamax_f32, float, fabsf, >)
FIRST(iamax_f64, double, fabs, >)

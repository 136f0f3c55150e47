// OpenBLAS's i?amax, and its own i?min, behind the kernels' signature.
#include <math.h>
#include <stddef.h>
#include <stdint.h>

const char *openblas_get_config(void);
const char *start(void) { return openblas_get_config(); }

#define WRAP(name, T, routine, key)                                            \
  size_t routine(int n, const T *a, int stride);                               \
  int64_t name(const T *a, void *b, int64_t n, T *out) {                       \
    size_t at = routine(n, a, 1);                                              \
    *out = key(a[at]);                                                         \
    return at;                                                                 \
  }
WRAP(argmin_f32, float, cblas_ismin, )
WRAP(argmin_f64, double, cblas_idmin, )
WRAP(iamax_f32, float, cblas_isamax, fabsf)
WRAP(iamax_f64, double, cblas_idamax, fabs)

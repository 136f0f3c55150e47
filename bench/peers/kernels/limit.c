// The limit: a min with no index, vectorized by hand, that reads every element. It may assume that there is no NaN.
#include "keys.h"

#if defined(__AVX512BW__)
#define BYTES 64
#elif defined(__AVX2__)
#define BYTES 32
#else
#define BYTES 16
#endif
#define ACCUMULATORS 8

// Each is the form that becomes one instruction, where there is one.
#ifdef __aarch64__
#define MIN(x, y) __builtin_elementwise_min(x, y)
#else
#define MIN(x, y) ((x) < (y) ? (x) : (y))
#endif

#define LIMIT(key, T, _)                                                       \
  int64_t argmin_##key(const T *a, void *b, int64_t n, T *out) {               \
    enum { LANES = BYTES / sizeof(T), BLOCK = ACCUMULATORS * LANES };          \
    typedef T Vector                                                           \
        __attribute__((ext_vector_type(LANES), aligned(1), may_alias));        \
    if (n < LANES) {                                                           \
      T best = a[0];                                                           \
      _Pragma("clang loop vectorize(disable) unroll(disable)")                 \
      for (int64_t i = 1; i < n; i++) best = MIN(best, a[i]);                  \
      *out = best;                                                             \
      return 0;                                                                \
    }                                                                          \
    /* The first and last vectors overlap the aligned ones between them. */    \
    const T *end = a + n, *p = __builtin_align_down(a + LANES, BYTES);         \
    Vector best = MIN(*(Vector *)a, *(Vector *)(end - LANES));                 \
    if (end - p >= BLOCK) {                                                    \
      Vector bests[ACCUMULATORS];                                              \
      for (int k = 0; k < ACCUMULATORS; k++) bests[k] = best;                  \
      _Pragma("clang loop unroll(disable)")                                    \
      for (const T *last = end - BLOCK; p <= last; p += BLOCK)                 \
        for (int k = 0; k < ACCUMULATORS; k++)                                 \
          bests[k] = MIN(bests[k], *(Vector *)(p + k * LANES));                \
      for (int half = ACCUMULATORS / 2; half; half /= 2)                       \
        for (int k = 0; k < half; k++)                                         \
          bests[k] = MIN(bests[k], bests[k + half]);                           \
      best = bests[0];                                                         \
    }                                                                          \
    _Pragma("clang loop unroll(disable)")                                      \
    for (; end - p > LANES; p += LANES) best = MIN(best, *(Vector *)p);        \
    *out = __builtin_reduce_min(best);                                         \
    return 0;                                                                  \
  }
FOR_EACH_KEY(LIMIT)

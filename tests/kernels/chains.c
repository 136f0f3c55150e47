// Straight-line runs of adjacent loads and stores. Each kernel applies one to n records.
#include <stdint.h>

#define X4(f, i) f(i) f(i + 1) f(i + 2) f(i + 3)
#define X8(f, i) X4(f, i) X4(f, i + 4)
#define X16(f, i) X8(f, i) X8(f, i + 8)

// `from` and `to` may overlap, which is why stock compilers leave these scalar.
#define CHAIN(name, T, per, ...)                                               \
  __attribute__((noinline)) void name##_one(const T *from, T *to) { __VA_ARGS__ } \
  int64_t name(const T *a, T *b, int64_t n, void *out) {                       \
    for (int64_t i = 0; i < n; i++) name##_one(a + per * i, b + per * i);      \
    return 0;                                                                  \
  }
#define COPY(i) to[i] = from[i];
#define MIX(i) to[i] ^= from[i];
#define HALVE(i) to[i] = from[i] * 0.5f;
#define AVERAGE(i) to[i] = (to[i] + from[i] + 1) >> 1;

CHAIN(copy_16_bytes, uint8_t, 16, X16(COPY, 0))
CHAIN(xor_16_bytes, uint8_t, 16, X16(MIX, 0))
CHAIN(average_16_samples, uint16_t, 16, X16(AVERAGE, 0))
CHAIN(halve_16_floats, float, 16, X16(HALVE, 0))
CHAIN(copy_8_words, uint32_t, 8, X8(COPY, 0))
CHAIN(copy_2_words, uint32_t, 2, COPY(0) COPY(1))
CHAIN(constants, uint8_t, 8, to[0] = 1; to[1] = 2; to[2] = 3; to[3] = 4; to[4] = from[0]; to[5] = 6; to[6] = 7; to[7] = 8;)
CHAIN(leaves_a_gap, uint16_t, 8, COPY(0) COPY(1) COPY(2) COPY(4) COPY(5) COPY(6) COPY(7))

// A fixed-length scan is fully unrolled before any loop pass sees it.
#define FIXED(name, T, per, op)                                                \
  __attribute__((noinline)) int name##_one(const T *a) {                       \
    T best = a[0];                                                             \
    int at = 0;                                                                \
    for (int i = 1; i < per; i++)                                              \
      if (a[i] op best) best = a[i], at = i;                                   \
    return at;                                                                 \
  }                                                                            \
  int64_t name(const T *a, uint8_t *b, int64_t n, void *out) {                 \
    for (int64_t i = 0; i < n; i++) b[i] = name##_one(a + per * i);            \
    return 0;                                                                  \
  }
FIXED(best_of_8_u16, uint16_t, 8, <)
FIXED(best_of_16_i32, int32_t, 16, >)
FIXED(best_of_32_u8, uint8_t, 32, <=)
FIXED(best_of_24_f32, float, 24, >)
FIXED(best_of_3_f64, double, 3, <)

// LLVM vectorizes this loop itself, unless its body is merged first.
int64_t chain_inside_a_loop(const uint8_t *from, uint8_t *to, int64_t n, void *out) {
  for (int64_t i = 0; i < n; i++, from += 4, to += 4) { X4(MIX, 0) }
  return 0;
}

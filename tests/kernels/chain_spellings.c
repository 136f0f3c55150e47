// More spellings of chains. Each kernel applies one to n records.
#include <math.h>
#include <stdint.h>
#include <stdlib.h>

#define X4(f, i) f(i) f(i + 1) f(i + 2) f(i + 3)
#define X8(f, i) X4(f, i) X4(f, i + 4)
#define X16(f, i) X8(f, i) X8(f, i + 8)
#define X32(f, i) X16(f, i) X16(f, i + 16)

#define CHAIN(name, A, B, per, ...)                                            \
  __attribute__((noinline)) void name##_one(A *from, B *to) { __VA_ARGS__ }    \
  int64_t name(A *a, B *b, int64_t n, void *out) {                             \
    for (int64_t i = 0; i < n; i++) name##_one(a + per * i, b + per * i);      \
    return 0;                                                                  \
  }
#define ADD(i) to[i] += from[i];
#define ADD_DOWN(i) to[15 - (i)] += from[15 - (i)];
#define SATURATE(i) { int sum = to[i] + from[i]; to[i] = sum > 255 ? 255 : sum; }
#define LARGER(i) to[i] = from[i] > to[i] ? from[i] : to[i];
#define REVERSE(i) to[i] = from[15 - (i)];
#define SWAP(i) { uint8_t held = to[i]; to[i] = from[i]; from[i] = held; }
#define AXPY(i) to[i] += from[i] * 3.0;
#define SCALE(i) to[i] *= (unsigned)from[0];
#define WIDEN(i) to[i] = from[i] * 257;
#define WEIGH(i) to[i] = from[i] * (i + 1) + (i);
#define DELTA(i) to[i] = from[i + 1] - from[i];
#define BLEND(i) to[i] = (to[i] * 3 + from[i] * 5 + 4) >> 3;
#define ROTATE(i) to[i] ^= from[i] << 7 | from[i] >> 25;
#define DISTANCE(i) to[i] = abs(to[i] - from[i]);
#define SWIZZLE(i) to[i] = from[(i) ^ 2];
#define EVEN(i) to[i] = from[2 * (i)];
#define PREFIX(i) to[i + 1] = to[i] + from[i];

CHAIN(add_32_bytes, uint8_t, uint8_t, 32, X32(ADD, 0))
CHAIN(add_13_shorts, uint16_t, uint16_t, 13, X8(ADD, 0) X4(ADD, 8) ADD(12))
CHAIN(add_descending, uint32_t, uint32_t, 16, X16(ADD_DOWN, 0))
CHAIN(add_8_longs, uint64_t, uint64_t, 8, X8(ADD, 0))
CHAIN(add_saturating, uint8_t, uint8_t, 16, X16(SATURATE, 0))
CHAIN(larger_shorts, int16_t, int16_t, 16, X16(LARGER, 0))
CHAIN(larger_floats, float, float, 16, X16(LARGER, 0))
CHAIN(reverse_bytes, uint8_t, uint8_t, 16, X16(REVERSE, 0))
CHAIN(swap_bytes, uint8_t, uint8_t, 16, X16(SWAP, 0))
CHAIN(axpy_doubles, double, double, 8, X8(AXPY, 0))
CHAIN(scale_by_memory, uint16_t, uint16_t, 16, X16(SCALE, 0))
CHAIN(widen_bytes, uint8_t, uint16_t, 16, X16(WIDEN, 0))
CHAIN(weigh_by_position, uint32_t, uint32_t, 16, X16(WEIGH, 0))
CHAIN(differences, uint8_t, uint8_t, 17, X16(DELTA, 0))
CHAIN(blend_bytes, uint8_t, uint8_t, 16, X16(BLEND, 0))
CHAIN(rotate_words, uint32_t, uint32_t, 16, X16(ROTATE, 0))
CHAIN(distance_bytes, uint8_t, uint8_t, 16, X16(DISTANCE, 0))
CHAIN(swizzle_bytes, uint8_t, uint8_t, 16, X16(SWIZZLE, 0))
CHAIN(even_bytes, uint8_t, uint8_t, 32, X16(EVEN, 0))
CHAIN(add_by_loop, uint16_t, uint16_t, 24, for (int i = 0; i < 24; i++) ADD(i))
CHAIN(prefix_sums, uint32_t, uint32_t, 9, X8(PREFIX, 0))

#define SCAN(name, T, per, ...)                                                \
  __attribute__((noinline)) int64_t name##_one(const T *a, const T *b, T *out) { __VA_ARGS__ } \
  int64_t name(const T *a, const T *b, int64_t n, void *out) {                 \
    uint64_t sum = 0;                                                          \
    for (int64_t i = 0; i < n; i++) sum = sum * 3 + name##_one(a + per * i, b + per * i, (T *)out + i % 16); \
    return sum;                                                                \
  }
#define FROM_FIRST(name, T, per, op)                                           \
  SCAN(name, T, per, T best = a[0]; int at = 0;                                \
       for (int i = 1; i < per; i++) if (a[i] op best) best = a[i], at = i;    \
       *out = best; return at;)
#define FROM(name, T, K, per, start, op, key)                                  \
  SCAN(name, T, per, K best = start; int at = -1;                              \
       for (int i = 0; i < per; i++) { K k = key; if (k op best) best = k, at = i; } \
       *out = best; return at;)

FROM_FIRST(first_max_8_i8, int8_t, 8, >)
FROM_FIRST(last_max_8_i16, int16_t, 8, >=)
FROM_FIRST(first_min_8_u32, uint32_t, 8, <)
FROM_FIRST(first_min_8_f32, float, 8, <)
FROM_FIRST(last_min_10_f32, float, 10, <=)
FROM_FIRST(first_min_12_i16, int16_t, 12, <)
FROM_FIRST(first_max_16_u8, uint8_t, 16, >)
FROM_FIRST(first_max_8_f64, double, 8, >)
FROM_FIRST(first_max_16_f64, double, 16, >)
FROM_FIRST(first_min_8_i64, int64_t, 8, <)
FROM_FIRST(first_min_16_i64, int64_t, 16, <)
FROM_FIRST(last_min_32_u64, uint64_t, 32, <=)
FROM_FIRST(last_min_40_u16, uint16_t, 40, <=)
FROM_FIRST(first_max_48_i8, int8_t, 48, >)
FROM(from_limit, int32_t, int32_t, 16, INT32_MAX, <, a[i])
FROM(from_zero, uint16_t, uint16_t, 8, 0, >, a[i])
FROM(from_constant, uint8_t, int, 16, 100, <=, a[i])
FROM(from_infinity, float, float, 16, -INFINITY, >, a[i])
FROM(from_infinity_last, float, float, 8, INFINITY, <=, a[i])
FROM(from_elsewhere, int16_t, int, 16, b[0] * 2, >=, a[i])
FROM(from_elsewhere_float, float, float, 16, b[0], <, a[i])
SCAN(nan_replaces, float, 16, float best = a[0]; int at = 0;
     for (int i = 1; i < 16; i++) if (!(a[i] <= best)) best = a[i], at = i;
     *out = best; return at;)
FROM(magnitude, float, float, 16, 0, >, fabsf(a[i]))
FROM(nearest_byte, uint8_t, int, 16, 256, <, abs(a[i] - b[0]))
FROM(nearest_float, float, float, 16, 1e30f, <, (a[i] - b[0]) * (a[i] - b[0]))
FROM(least_sum, uint32_t, uint32_t, 16, UINT32_MAX, <, a[i] + b[i])
FROM(with_penalty, uint16_t, int, 16, 1 << 20, <, a[i] + 3 * i)
SCAN(record_field, int32_t, 32, int best = INT32_MIN, at = -1;
     for (int i = 0; i < 16; i++) if (a[2 * i + 1] > best) best = a[2 * i + 1], at = i;
     return at;)
SCAN(downwards, int32_t, 16, int best = a[15], at = 15;
     for (int i = 14; i >= 0; i--) if (a[i] < best) best = a[i], at = i;
     return at;)
SCAN(read_again, int32_t, 16, int at = 0;
     for (int i = 1; i < 16; i++) if (a[i] > a[at]) at = i;
     return at;)
SCAN(read_again_float, float, 12, int at = 0;
     for (int i = 1; i < 12; i++) if (fabsf(a[i]) > fabsf(a[at])) at = i;
     *out = a[at]; return at;)
SCAN(by_pointer, uint16_t, 16, const uint16_t *best = a;
     for (const uint16_t *p = a + 1; p < a + 16; p++) if (*p < *best) best = p;
     return best - a;)
SCAN(value_only, float, 16, float best = a[0];
     for (int i = 1; i < 16; i++) if (a[i] > best) best = a[i];
     *out = best; return 0;)
SCAN(other_column, int32_t, 16, int best = a[0], payload = b[0];
     for (int i = 1; i < 16; i++) if (a[i] < best) best = a[i], payload = b[i];
     return payload;)
SCAN(both_ends, int16_t, 16, int16_t low = a[0], high = a[0]; int lowest = 0, highest = 0;
     for (int i = 1; i < 16; i++) { if (a[i] < low) low = a[i], lowest = i; if (a[i] > high) high = a[i], highest = i; }
     return lowest * 256 + highest;)
SCAN(row_and_column, uint8_t, 16, int best = -1, row = 0, column = 0;
     for (int y = 0; y < 4; y++) for (int x = 0; x < 4; x++) if (a[4 * y + x] > best) best = a[4 * y + x], row = y, column = x;
     *out = row; return column;)
SCAN(over_a_threshold, float, 16, float best = a[0]; int at = 0;
     for (int i = 1; i < 16; i++) if (a[i] > best) best = a[i], at = i;
     if (best < b[0]) return -1;
     *out = best; return at;)

// The pieces of one integer.
#define PIECES(name, Whole, Piece, count, place, shift)                                          \
  CHAIN(name, Whole, Piece, count, Whole x = *from;                                              \
        for (int j = 0, k; k = (3 * j + 1) % count, j < count; j++) to[place] = x >> (shift + 8 * sizeof *to * k);)
PIECES(big_endian_2, uint16_t, uint8_t, 2, 1 - k, 0)
PIECES(big_endian_8, uint64_t, uint8_t, 8, 7 - k, 0)
PIECES(little_endian_8, int64_t, uint8_t, 8, k, 0)
PIECES(high_half_big_endian, int64_t, uint8_t, 4, 3 - k, 32)
PIECES(swapped_halves, uint64_t, uint32_t, 2, 1 - k, 0)
PIECES(reversed_quarters, uint64_t, uint16_t, 4, 3 - k, 0)

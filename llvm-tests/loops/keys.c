// What a key may be.
// RUN: %remarks-x86 -fno-unroll-loops %s 2>&1 | FileCheck %s --implicit-check-not=remark:
// RUN: %remarks-arm -fno-unroll-loops %s 2>&1 | FileCheck %s --implicit-check-not=remark:
// RUN: %remarks-arm -fno-unroll-loops -mcpu=neoverse-v1 -msve-vector-bits=256 %s 2>&1 | FileCheck %s --check-prefix=SVE
// SVE: first {{.*}} of f32 (scan, 4 lanes)

struct Small { int id; float key, weight; };
struct Large { float key, rest[15]; };

long widened(const short *a, long n) {
  int best = -1; long at = 0;
  // CHECK: :[[@LINE+1]]:3: remark: loop rewritten: first maximum of u16 (scan
  for (long i = 0; i < n; i++)
    if (__builtin_abs(a[i]) > best) best = __builtin_abs(a[i]), at = i;
  return at;
}

// Near miss: what is kept is narrower than what is compared.
long kept_narrower(const int *a, long n) {
  short best = 0; long at = 0;
  // CHECK: :[[@LINE+1]]:3: remark: loop rewritten: a selection whose state rarely changes (screen
  for (long i = 0; i < n; i++)
    if (a[i] > best) best = a[i], at = i;
  return at;
}

long difference(const unsigned char *a, const unsigned char *b, long n) {
  int best = -1; long at = 0;
  // CHECK: :[[@LINE+1]]:3: remark: loop rewritten: first maximum of u8 (scan
  for (long i = 0; i < n; i++)
    if (__builtin_abs(a[i] - b[i]) > best) best = __builtin_abs(a[i] - b[i]), at = i;
  return at;
}

// Near miss: with its sign, the difference needs more than a byte.
long signed_difference(const unsigned char *a, const unsigned char *b, long n) {
  int best = -999; long at = 0;
  // CHECK: :[[@LINE+1]]:3: remark: loop rewritten: first maximum of i16 (scan
  for (long i = 0; i < n; i++)
    if (a[i] - b[i] > best) best = a[i] - b[i], at = i;
  return at;
}

long sum_of_two(const float *a, const float *b, long n) {
  float best = 1e9f; long at = 0;
  // CHECK: :[[@LINE+1]]:3: remark: loop rewritten: last minimum of f32 (scan
  for (long i = 0; i < n; i++)
    if (a[i] + b[i] <= best) best = a[i] + b[i], at = i;
  return at;
}

long by_a_constant(const unsigned *a, long n) {
  unsigned best = -1; long at = 0;
  // CHECK: :[[@LINE+1]]:3: remark: loop rewritten: first minimum of u32 (scan
  for (long i = 0; i < n; i++)
    if (a[i] / 7 < best) best = a[i] / 7, at = i;
  return at;
}

// Near miss: the division may trap in a lane that the original skips.
long by_an_element(const unsigned *a, const unsigned *b, long n) {
  unsigned best = -1; long at = 0;
  // CHECK: :[[@LINE+1]]:3: remark: loop not rewritten: the key needs `udiv`
  for (long i = 0; i < n; i++)
    if (b[i] && a[i] / b[i] < best) best = a[i] / b[i], at = i;
  return at;
}

long fused_by_rule(const float *a, long n) {
  float best = 1e9f; long at = 0;
  // CHECK: :[[@LINE+1]]:3: remark: loop rewritten: first minimum of f32 (scan
  for (long i = 0; i < n; i++) {
    float key = a[i] * a[i] + 1;
    if (key < best) best = key, at = i;
  }
  return at;
}

// Near miss: the back end may or may not fuse.
long fused_at_will(const float *a, const float *b, long n) {
  float best = 1e9f; long at = 0;
  // CHECK: :[[@LINE+1]]:3: remark: loop not rewritten: fast-math flags let
  for (long i = 0; i < n; i++) {
  #pragma clang fp contract(fast)
    float key = a[i] * a[i] + b[i] * b[i];
    if (key < best) best = key, at = i;
  }
  return at;
}

// Near miss: the same, in a key that is taken apart by cases.
long fused_in_one_case(const float *a, const float *w, long n, float c, float m, float other) {
  long at = 0;
  // CHECK: :[[@LINE+1]]:3: remark: loop not rewritten: fast-math flags let
  for (long i = 0; i < n; i++) {
#pragma clang fp contract(fast)
    int positive = w[i] > 0;
    float key = (positive ? w[i] : c) * a[i] + 1;
    if (key > (positive ? m : other)) other = m, m = key, at = i;
  }
  return at;
}

long field(const struct Small *a, long n) {
  float best = 1e9f; long at = 0;
  // CHECK: :[[@LINE+1]]:3: remark: loop rewritten: first minimum of f32 (scan
  for (long i = 0; i < n; i++)
    if (a[i].key < best) best = a[i].key, at = i;
  return at;
}

// Near miss: too far apart.
long distant_field(const struct Large *a, long n) {
  float best = 1e9f; long at = 0;
  // CHECK: :[[@LINE+1]]:3: remark: loop not rewritten: the keys lie 64 bytes apart
  for (long i = 0; i < n; i++)
    if (a[i].key < best) best = a[i].key, at = i;
  return at;
}

long strided(const double *a, long n, long stride) {
  double best = 1e9; long at = 0;
  // CHECK: :[[@LINE+1]]:3: remark: loop rewritten: first minimum of f64, with a stride that is tested at run time to be that of a packed array (scan
  for (long i = 0; i < n; i++)
    if (a[i * stride] < best) best = a[i * stride], at = i;
  return at;
}

// Near miss: a gather.
long gathered(const double *a, const int *order, long n) {
  double best = 1e9; long at = 0;
  // CHECK: :[[@LINE+1]]:3: remark: loop not rewritten: the key is loaded through a computed address
  for (long i = 0; i < n; i++)
    if (a[order[i]] < best) best = a[order[i]], at = i;
  return at;
}

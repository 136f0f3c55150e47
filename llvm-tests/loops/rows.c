// Keys that are sums over rows, and near misses of them.
// RUN: %remarks-x86 %s 2>&1 | FileCheck %s --implicit-check-not=rewritten:
// RUN: %remarks-x86 -Rpass-analysis=argvec %s 2>&1 | FileCheck %s --check-prefix=PLAN
// RUN: %remarks-arm %s 2>&1 | FileCheck %s --check-prefix=ARM

#define SEARCH(start, steps, rest)                                                                                     \
  float best = start; long at = -1;                                                                                    \
  for (long k = 0; k < n; k++) { float sum = 0; steps; rest; }                                                         \
  return at
#define DOT for (int j = 0; j < dims; j++) sum += a[k * dims + j] * b[j]
#define KEEP if (sum < best) best = sum, at = k

// CHECK: :[[@LINE+5]]:{{.*}} loop rewritten: {{.*}} a sum over a row
// PLAN: Estimate of row 0
// PLAN: assumes Given
// PLAN: Plan {{.*}} lanes: 8
// ARM: :[[@LINE+1]]:{{.*}} not rewritten: later passes decide whether a product is fused
long plain(const float *a, const float *b, long n, int dims) { SEARCH(1e30f, DOT, KEEP); }

// CHECK: :[[@LINE+1]]:{{.*}} loop rewritten: {{.*}} a sum over a row
long unrolled(const float *a, const float *b, long n) { enum { dims = 12 }; SEARCH(1e30f, DOT, KEEP); }

// CHECK: :[[@LINE+2]]:{{.*}} loop rewritten: {{.*}} a sum over a row
long walks(const float *a, const float *b, long n, int dims) {
  SEARCH(1e30f, for (int j = 0; j < dims; j++) sum += *a++ * b[j], KEEP);
}

// CHECK: :[[@LINE+1]]:{{.*}} loop rewritten: first minimum of f32 under a guard, with a key that is a sum over a row
long guarded(const float *a, const float *b, long n, int dims, const char *live) { SEARCH(1e30f, if (!live[k]) continue; DOT, KEEP); }

// CHECK: :[[@LINE+1]]:{{.*}} loop rewritten: {{.*}} a sum over a row, with an early exit
long exits(const float *a, const float *b, long n, int dims) { SEARCH(1e30f, DOT, KEEP; if (sum < 0) break); }

// A row behind both may not be there.
// CHECK: :[[@LINE+2]]:{{.*}} not rewritten: the key is loaded only under a condition
long guarded_exits(const float *a, const float *b, long n, int dims, const char *live) {
  SEARCH(1e30f, if (!live[k]) continue; DOT, KEEP; if (sum < 0) break);
}

#define GIVEN_UP(test) for (int j = 0; j < dims; j++) { sum += a[k * dims + j] * b[j]; if (test) break; }
// CHECK: :[[@LINE+2]]:{{.*}} loop rewritten: {{.*}} a sum over a row (screen
// ARM: :[[@LINE+1]]:{{.*}} loop rewritten
long abandons(const float *a, const float *b, long n, int dims) { SEARCH(1e30f, GIVEN_UP(sum > best), KEEP); }

// A sum that is given up here may still win.
// CHECK: :[[@LINE+1]]:{{.*}} not rewritten:
long truncates(const float *a, const float *b, long n, int dims) { SEARCH(1e30f, GIVEN_UP(sum > 5), KEEP); }

// CHECK: :[[@LINE+2]]:{{.*}} loop rewritten: first minimum of i32, with a key that is the extreme of a row
long chebyshev(const int *a, const int *b, long n, int dims, int best, long at) {
  for (long k = 0; k < n; k++) {
    int sum = 0;
    for (int j = 0; j < dims; j++) sum = __builtin_elementwise_max(sum, __builtin_abs(a[k * dims + j] - b[j]));
    KEEP;
  }
  return at;
}

// No bound gives the bits of every sum.
// CHECK: :[[@LINE+1]]:{{.*}} not rewritten:
long stores(const float *a, const float *b, long n, int dims, float *restrict all) { SEARCH(1e30f, DOT, all[k] = sum; KEEP); }

// The square of an interval is not between the squares of its ends.
// CHECK: :[[@LINE+1]]:{{.*}} not rewritten:
long squared(const float *a, const float *b, long n, int dims) { SEARCH(1e30f, DOT, sum *= sum; KEEP); }

// LLVM may reorder this sum, and then vectorizes it well.
long reordered(const float *a, const float *b, long n) {
#pragma clang fp reassociate(on)
  enum { dims = 500 };
  // CHECK: :[[@LINE+1]]:{{.*}} not rewritten: its rows have one element, or are too long
  SEARCH(1e30f, DOT, KEEP);
}

long hashed(const int *a, const int *table, long n, int dims) {
  int best = 1 << 30; long at = -1;
  // CHECK: :[[@LINE+1]]:{{.*}} not rewritten: the key comes from an inner loop
  for (long k = 0; k < n; k++) {
    int hash = 0, sum = 0;
    for (int j = 0; j < dims; j++) hash += a[k * dims + j];
    for (int j = 0; j < dims; j++) sum += table[(hash & 15) * (long)dims + j];
    KEEP;
  }
  return at;
}

long bytes(const unsigned char *a, const unsigned char *b, long n) {
  int best = 1 << 30; long at = -1;
  // CHECK: :[[@LINE+1]]:{{.*}} not rewritten: its rows have one element, or are too long
  for (long k = 0; k < n; k++) {
    int sum = 0;
    for (int j = 0; j < 256; j++) sum += __builtin_abs(a[k * 256 + j] - b[j]);
    KEEP;
  }
  return at;
}

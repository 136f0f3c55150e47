// Guards, NaN rules and exits.
// RUN: %remarks-x86 -fno-unroll-loops %s 2>&1 | FileCheck %s --implicit-check-not=remark:
// RUN: %remarks-arm -fno-unroll-loops %s 2>&1 | FileCheck %s --implicit-check-not=remark:
// RUN: %remarks-x86 -fsanitize=address %s 2>&1 | FileCheck %s --check-prefix=ASAN

void report(long);

long masked(const int *a, const char *keep, long n) {
  int best = 0; long at = -1;
  // CHECK: :[[@LINE+1]]:3: remark: loop rewritten: first minimum of i32 under a guard (scan
  for (long i = 0; i < n; i++)
    if (keep[i] && (at < 0 || a[i] < best)) best = a[i], at = i;
  return at;
}

// Near miss: the guard depends on the state.
long guarded_by_state(const int *a, const char *keep, long n) {
  int best = 0; long at = 0;
  // CHECK: :[[@LINE+1]]:3: remark: loop not rewritten: the key is loaded only under a condition
  for (long i = 0; i < n; i++)
    if (keep[i] != (char)at && a[i] < best) best = a[i], at = i;
  return at;
}

long nan_replaces(const float *a, long n) {
  float best = 0; long at = 0;
  // CHECK: :[[@LINE+1]]:3: remark: loop rewritten: first maximum of f32 (scan
  for (long i = 0; i < n; i++)
    if (!(a[i] <= best)) best = a[i], at = i;
  return at;
}

// Near miss: the value keeps the first zero and the position takes the last.
long two_tie_rules(const float *a, long n, float *out) {
  float best = 0; long at = 0;
  // CHECK: :[[@LINE+1]]:3: remark: loop rewritten: a selection whose state rarely changes
  for (long i = 0; i < n; i++) {
    if (a[i] >= best) at = i;
    if (a[i] > best) best = a[i];
  }
  *out = best;
  return at;
}

long until_zero(const unsigned char *a) {
  unsigned char best = 0; long at = 0;
  // ASAN: :[[@LINE+2]]:3: remark: loop not rewritten: it needs reads that the original does not make
  // CHECK: :[[@LINE+1]]:3: remark: loop rewritten: first maximum of u8, with an early exit (scan
  for (long i = 0; a[i]; i++)
    if (a[i] > best) best = a[i], at = i;
  return at;
}

// Near miss: a call.
long reports(const int *a, long n) {
  int best = 0; long at = 0;
  // CHECK: :[[@LINE+1]]:3: remark: loop not rewritten: it calls `report`
  for (long i = 0; i < n; i++)
    if (report(i), a[i] > best) best = a[i], at = i;
  return at;
}

// Near miss: volatile.
long from_a_device(const volatile int *a, long n) {
  int best = 0; long at = 0;
  // CHECK: :[[@LINE+1]]:3: remark: loop not rewritten: it has a volatile or atomic access
  for (long i = 0; i < n; i++) {
    int key = a[i];
    if (key > best) best = key, at = i;
  }
  return at;
}

// Near miss: size matters more.
__attribute__((minsize)) long small(const int *a, long n) {
  int best = 0; long at = 0;
  // CHECK: :[[@LINE+1]]:3: remark: loop not rewritten: the function is marked minsize
  for (long i = 0; i < n; i++)
    if (a[i] > best) best = a[i], at = i;
  return at;
}

// What may be carried, and where.
// RUN: %remarks-x86 -fno-unroll-loops %s 2>&1 | FileCheck %s --implicit-check-not=remark:
// RUN: %remarks-arm -fno-unroll-loops %s 2>&1 | FileCheck %s --implicit-check-not=remark:

long reread(const int *a, long n) {
  long at = 0;
  // CHECK: :[[@LINE+1]]:3: remark: loop rewritten: first maximum of i32 (scan
  for (long i = 0; i < n; i++)
    if (a[i] > a[at]) at = i;
  return at;
}

// Near miss: another array is read again.
long rereads_another(const int *a, const int *b, long n) {
  long at = 0;
  // CHECK: :[[@LINE+1]]:3: remark: loop rewritten: a selection whose state rarely changes (screen
  for (long i = 0; i < n; i++)
    if (a[i] > b[at]) at = i;
  return at;
}

void in_memory(const int *a, long n, int *best, int *at) {
  // CHECK: :[[@LINE+1]]:3: remark: loop rewritten: first maximum of i32, with an overlap test (scan
  for (long i = 0; i < n; i++)
    if (a[i] > *best) *best = a[i], *at = i;
}

// Near miss: every win leaves a mark.
void marks(const int *a, long n, char *mark) {
  int best = 0;
  // CHECK: :[[@LINE+1]]:3: remark: loop rewritten: a selection whose state rarely changes (screen
  for (long i = 0; i < n; i++)
    if (a[i] > best) best = a[i], mark[i] = 1;
}

long payload(const float *a, const long *id, long n) {
  float best = 1e9f; long chosen = 0;
  // CHECK: :[[@LINE+1]]:3: remark: loop rewritten: first minimum of f32 (scan
  for (long i = 0; i < n; i++)
    if (a[i] < best) best = a[i], chosen = id[i];
  return chosen;
}

// Near miss: the payload depends on earlier winners.
long adds_winners(const float *a, const long *id, long n) {
  float best = 1e9f; long chosen = 0;
  // CHECK: :[[@LINE+1]]:3: remark: loop rewritten: a selection whose state rarely changes (screen
  for (long i = 0; i < n; i++)
    if (a[i] < best) best = a[i], chosen += id[i];
  return chosen;
}

long both_ends(const short *a, long n) {
  short low = 0, high = 0; long low_at = 0, high_at = 0;
  // CHECK: :[[@LINE+1]]:3: remark: loop rewritten: first m{{..}}imum of i16 and first m{{..}}imum of i16 (scan
  for (long i = 0; i < n; i++) {
    if (a[i] < low) low = a[i], low_at = i;
    if (a[i] > high) high = a[i], high_at = i;
  }
  return high_at - low_at;
}

// The `else` decides nothing once low < high, which is tested.
long one_end_or_the_other(const short *a, long n, short low, short high) {
  long low_at = 0, high_at = 0;
  // CHECK: :[[@LINE+1]]:3: remark: loop rewritten: first m{{..}}imum of i16 and first m{{..}}imum of i16 (scan
  for (long i = 0; i < n; i++)
    if (a[i] < low) low = a[i], low_at = i;
    else if (a[i] > high) high = a[i], high_at = i;
  return high_at - low_at;
}

// Near miss: both want the minimum, so one hides the other.
long one_end_hides_the_other(const short *a, long n, short low, short high) {
  long low_at = 0, high_at = 0;
  // CHECK: :[[@LINE+1]]:3: remark: loop rewritten: a selection whose state rarely changes (screen
  for (long i = 0; i < n; i++)
    if (a[i] < low) low = a[i], low_at = i;
    else if (a[i] < high) high = a[i], high_at = i;
  return high_at - low_at;
}

float value_only(const float *a, long n) {
  float best = 0;
  // CHECK: :[[@LINE+1]]:3: remark: loop rewritten: first maximum of f32 (scan
  for (long i = 0; i < n; i++)
    if (a[i] > best) best = a[i];
  return best;
}

// Near miss: LLVM does this one.
int integer_value_only(const int *a, long n) {
  int best = 0;
  // CHECK: :[[@LINE+1]]:3: remark: loop not rewritten: LLVM's own vectorizer
  for (long i = 0; i < n; i++)
    if (a[i] > best) best = a[i];
  return best;
}

long with_sum(const int *a, long n, unsigned *out) {
  int best = 0; long at = 0; unsigned sum = 0;
  // CHECK: :[[@LINE+1]]:3: remark: loop rewritten: first maximum of i32, with a sum (scan
  for (long i = 0; i < n; i++) {
    sum += a[i];
    if (a[i] > best) best = a[i], at = i;
  }
  *out = sum;
  return at;
}

// Near miss: a float sum cannot be reordered.
long with_float_sum(const float *a, long n, float *out) {
  float best = 0, sum = 0; long at = 0;
  // CHECK: :[[@LINE+1]]:3: remark: loop not rewritten: every iteration changes
  for (long i = 0; i < n; i++) {
    sum += a[i];
    if (a[i] > best) best = a[i], at = i;
  }
  *out = sum;
  return at;
}

long with_stores(const int *a, int *b, long n) {
  int best = 0; long at = 0;
  // CHECK: :[[@LINE+1]]:3: remark: loop rewritten: first maximum of i32, with element-wise stores, with an overlap test (scan
  for (long i = 0; i < n; i++) {
    b[i] += a[i];
    if (b[i] > best) best = b[i], at = i;
  }
  return at;
}

// Near miss: the store feeds a later iteration.
long stores_ahead(int *a, long n) {
  int best = 0; long at = 0;
  // CHECK: :[[@LINE+1]]:3: remark: loop not rewritten: one iteration stores what another may read
  for (long i = 0; i < n; i++) {
    a[i + 3] = a[i] + 1;
    if (a[i] > best) best = a[i], at = i;
  }
  return at;
}

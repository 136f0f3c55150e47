// Loops in which a good key starts work, and near misses of them.
// RUN: %remarks-x86 %s 2>&1 | FileCheck %s --implicit-check-not=rewritten:
// RUN: %remarks-arm %s 2>&1 | FileCheck %s --check-prefix=ARM
// RUN: clang -O2 --target=x86_64-linux-gnu -fpass-plugin=%plugin -S -emit-llvm %s -o - | FileCheck %s --check-prefix=IR

void push(float *heap, float key, long *at);
float score(float);
struct Array { float *keys; long length; };

// The work stays in the function, and vector code calls nothing.
// IR-LABEL: define {{.*}} @heap(
// IR: call {{.*}} @heap.argvec
// IR-LABEL: define {{.*}} @heap.argvec
// IR-NOT: call {{.*}} @push
// IR-LABEL: define {{.*}} @by_reference(
void heap(const float *a, long n, float *top) {
  // CHECK: :[[@LINE+2]]:3: remark: loop rewritten: a selection with rare work (screen
  // ARM: :[[@LINE+1]]:3: remark: loop rewritten
  for (long i = 0; i < n; i++)
    if (a[i] < top[0]) push(top, a[i], 0);
}

void by_reference(const float *a, long n, float *top) {
  // CHECK: :[[@LINE+1]]:3: remark: loop rewritten: a selection with rare work
  for (long i = 0; i < n; i++)
    if (a[i] < top[0]) push(top, a[i], &i);
}

void growing(struct Array *array, float *top) {
  // CHECK: :[[@LINE+1]]:3: remark: loop rewritten: a selection with rare work
  for (long i = 0; i < array->length; i++)
    if (array->keys[i] < top[0]) push(top, array->keys[i], 0);
}

void fills_first(const float *a, int n, int k, float *top) {
  // CHECK: :[[@LINE+1]]:3: remark: loop rewritten: a selection with rare work
  for (int i = 0; i < n; i++)
    if (i < k || a[i] < top[k - 1]) push(top, a[i], 0);
}

void looks_through_the_list(const int *restrict a, long n, int k, int *top) {
  // CHECK: :[[@LINE+1]]:3: remark: loop rewritten: a selection with rare work
  for (long i = 0; i < n; i++)
    for (int slot = 0; slot < k; slot++)
      if (a[i] < top[slot]) {
        __builtin_memmove(top + slot + 1, top + slot, (k - 1 - slot) * sizeof *top);
        top[slot] = a[i];
        break;
      }
}

void two_arrays(const float *a, const float *b, long n, float *top) {
  // CHECK: :[[@LINE+2]]:3: remark: loop rewritten: a selection with rare work
  // ARM: :[[@LINE+1]]:3: remark: loop not rewritten: {{.*}} may have tagged the memory
  for (long i = 0; i < n; i++)
    if (a[i] + b[i] < top[0]) push(top, a[i], 0);
}

// The work need not depend on the best.
long warns(const float *a, long n, float *top) {
  float best = 0; long at = -1;
  // CHECK: :[[@LINE+1]]:3: remark: loop rewritten: a selection with rare work
  for (long i = 0; i < n; i++) {
    float key = a[i];
    if (key != key) push(top, key, 0);
    if (key > best) best = key, at = i;
  }
  return at;
}

// Near miss: the call computes the key.
long scored(const float *a, const char *live, long n) {
  float best = 0; long at = -1;
  // CHECK: :[[@LINE+1]]:3: remark: loop not rewritten: it calls `score`
  for (long i = 0; i < n; i++)
    if (live[i]) { float key = a[i] + score(a[i]); if (key > best) best = key, at = i; }
  return at;
}

// Near miss: the threshold never changes, so this is a filter.
void filter(const float *a, long n, float limit, float *top) {
  for (long i = 0; i < n; i++)
    if (a[i] < limit) push(top, a[i], 0);
}

// Near miss: work may end the program before a later index is valid.
void gathered(const float *a, const float *b, const int *order, long n, float *top) {
  // CHECK: :[[@LINE+1]]:3: remark: loop not rewritten: the key is loaded through a computed address
  for (long i = 0; i < n; i++)
    if (a[order[i]] / b[order[i]] < top[0]) push(top, a[i], 0);
}

// The long path is a function of its own, and what is left is as it would have been.
// DEFINE: %{ir} = clang -O2 -g -ffreestanding --target=x86_64-linux-gnu -S -emit-llvm -o - %s
// RUN: %{ir} -fno-unroll-loops -fno-vectorize -ffinite-math-only | %argvec -passes=argvec -S | FileCheck %s
// RUN: %{ir} | %argvec -passes='cgscc(function(argvec))' -S | FileCheck %s --check-prefix=WALK
// RUN: %remarks-x86 -ffast-math %s 2>&1 | FileCheck %s --check-prefix=FAST
// RUN: %remarks-arm %s 2>&1 | FileCheck %s --check-prefix=ARM

// CHECK-LABEL: define {{.*}} @argmax(
// CHECK-NOT: x float>
// CHECK: call { i64 } @argmax.argvec({{.*}}, !dbg
// CHECK-NOT: x float>
// CHECK: {{^}$}}
// CHECK: define internal { i64 } @argmax.argvec({{.*}} #[[APART:[0-9]+]] !dbg
// CHECK: <4 x float>
// A walk over the call graph must not meet a new function.
// WALK-LABEL: define {{.*}} @argmax(
// WALK: <4 x float>
// WALK-NOT: define {{.*}}.argvec
long argmax(const float *a, long n) {
  float best = 0; long at = -1;
  for (long i = 0; i < n; i++)
    if (a[i] > best) best = a[i], at = i;
  return at;
}

float minimum(const float *a, long n) {
  float best = a[0];
  // FAST: :[[@LINE+1]]:3: remark: loop not rewritten: LLVM's own vectorizer
  for (long i = 1; i < n; i++)
    if (a[i] < best) best = a[i];
  return best;
}

long until_equal(const int *a, const int *b) {
  int best = 0; long at = -1;
  // ARM: :[[@LINE+1]]:3: remark: loop not rewritten: its early exit depends on more than one
  for (long i = 0; a[i] != b[i]; i++)
    if (a[i] > best) best = a[i], at = i;
  return at;
}

long merge_eight(const int *step, long n, int *head) {
  long sum = 0;
  for (long r = 0; r < n; r++) {
    int best = head[0], at = 0;
    // FAST: remark: chain not rewritten: its elements have just been stored one by one
    for (int i = 1; i < 8; i++)
      if (head[i] < best) best = head[i], at = i;
    head[at] = best + step[r], sum += at;
  }
  return sum;
}

// CHECK: attributes #[[APART]] = { noinline {{.*}}memory(read)
// CHECK-NOT: no-nans-fp-math
// CHECK-SAME: "target-cpu"

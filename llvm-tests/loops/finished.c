// Loops that are already unrolled, and loops that are not optimized at all.
// DEFINE: %{ir} = clang -ffreestanding -S -emit-llvm -o - %s
// DEFINE: %{pass} = %argvec -passes=argvec -pass-remarks=argvec -S 2>&1
// RUN: %{ir} -O3 --target=x86_64-linux-gnu -march=x86-64-v3 | %{pass} | FileCheck %s --check-prefix=O3
// RUN: %{ir} -O3 --target=aarch64-linux-gnu | %{pass} | FileCheck %s --check-prefix=O3
// RUN: %{ir} -Xclang -disable-O0-optnone --target=x86_64-linux-gnu | %{pass} | FileCheck %s --check-prefix=O0
// RUN: %{ir} -Xclang -disable-O0-optnone --target=aarch64-linux-gnu | %{pass} | FileCheck %s --check-prefix=O0

// O3: loop rewritten: first minimum of f32, unrolled by 3 (scan
// O0: loop rewritten: first minimum of f32 (scan
long by_three(const float *a, long n) {
  float best = 1e9f;
  long at = 0;
#pragma clang loop unroll_count(3)
  for (long i = 0; i < n; i++)
    if (a[i] < best) best = a[i], at = i;
  return at;
}

// The first turn's compare is signed, and LLVM makes the later ones unsigned.
// O3: loop rewritten: first maximum of u8, unrolled by 4 (scan
long from_below(const unsigned char *a, long n) {
  int best = -1;
  long at = 0;
#pragma clang loop unroll_count(4)
  for (long i = 0; i < n; i++)
    if (a[i] > best) best = a[i], at = i;
  return at;
}

// Near miss: the second half of the body has another tie rule.
// O3: loop rewritten: a selection whose state rarely changes{{.*}} (screen
long uneven(const float *a, long n) {
  float best = 1e9f;
  long at = 0;
#pragma clang loop unroll(disable)
  for (long i = 0; i < n; i += 2) {
    if (a[i] < best) best = a[i], at = i;
    if (a[i + 1] <= best) best = a[i + 1], at = i + 1;
  }
  return at;
}

// Slots are promoted only in functions that are rewritten.
// O0-LABEL: @by_three(
// O0-NOT: alloca
// O0-LABEL: @uneven(
// O0-LABEL: @no_selection(
// O0: alloca
long no_selection(const long *a, long n) {
  long sum = 0;
  for (long i = 0; i < n; i++) sum += a[i];
  return sum;
}

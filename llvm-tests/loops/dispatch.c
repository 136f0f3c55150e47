// A loop gets a version for each wider level of CPU, unless something rules that level out.
// DEFINE: %{clang} = clang -O2 --target=x86_64-linux-gnu -fverify-intermediate-code -fpass-plugin=%plugin %s
// DEFINE: %{remarks} = %{clang} -Rpass=argvec -fno-caret-diagnostics -c -o %t.o
// RUN: %{remarks} 2>&1 | FileCheck %s --check-prefixes=ALL,EACH --implicit-check-not=remark:
// RUN: %{remarks} -DONE --target=x86_64-apple-macos11 2>&1 | FileCheck %s --check-prefix=ALL
// RUN: %{remarks} -DONE --target=x86_64-windows-msvc 2>&1 | FileCheck %s --check-prefix=ALL
// RUN: %{remarks} -DONE -march=x86-64-v3 2>&1 | FileCheck %s --check-prefix=V3
//
// RUN: %{remarks} -DONE -mno-avx512f 2>&1 | FileCheck %s --check-prefix=AVX2
// RUN: %{remarks} -DONE -mno-fma 2>&1 | FileCheck %s --check-prefix=AVX2
// RUN: %{remarks} -DONE -mprefer-vector-width=256 2>&1 | FileCheck %s --check-prefix=AVX2
//
// RUN: %{remarks} -DONE -mllvm -opt-disable=argvec-dispatch 2>&1 | FileCheck %s --check-prefix=NONE
// RUN: %{remarks} -DONE -mno-avx 2>&1 | FileCheck %s --check-prefix=NONE
// RUN: %{remarks} -DONE -march=x86-64-v4 2>&1 | FileCheck %s --check-prefix=NONE
// RUN: %{remarks} -DONE -ffreestanding 2>&1 | FileCheck %s --check-prefix=NONE
// RUN: %{remarks} -DONE -mno-red-zone 2>&1 | FileCheck %s --check-prefix=NONE
// RUN: %{remarks} -DONE -mcmodel=kernel -fno-pic 2>&1 | FileCheck %s --check-prefix=NONE
// RUN: %{remarks} -DONE --target=x86_64-unknown-none 2>&1 | FileCheck %s --check-prefix=NONE
// RUN: %{remarks} -DONE -fsanitize=thread 2>&1 | FileCheck %s --check-prefix=NONE
//
// RUN: %{clang} -S -o - | FileCheck %s --check-prefix=CODE --implicit-check-not=vfm --implicit-check-not=vfnm
// RUN: %{clang} -S -o - -ffp-contract=fast | FileCheck %s --check-prefix=CODE --implicit-check-not=vfm
// RUN: %{clang} -S -o - -emit-llvm | FileCheck %s --check-prefix=IR

#define SEARCH(type, key, update)                                                                                      \
  type best = 0;                                                                                                       \
  long long at = -1;                                                                                                   \
  for (long long i = 0; i < n; i++)                                                                                    \
    if ((key) > best) best = (key), at = i, update;                                                                    \
  return at

// ALL: :[[@LINE+12]]:{{.*}}(scan, 4 lanes); chosen at run time: baseline with 4, avx2 with 8, avx512 with 16 [
// V3: (scan, 8 lanes); chosen at run time: baseline with 8, avx512 with 16 [
// AVX2: chosen at run time: baseline with 4, avx2 with 8 [
// NONE: lanes) [
// A short run sets up no stack frame, and does not look at the CPU.
// CODE-LABEL: {{^}}plain:
// CODE-NOT: {{push|rsp|cpu_rank|[yz]mm}}
// CODE: ucomiss
// CODE-NOT: {{[yz]mm}}
// CODE-LABEL: {{^}}plain.argvec.avx2:
// CODE-NOT: zmm
// CODE: vzeroupper
long long plain(const float *a, long long n) { SEARCH(float, a[i], (void)0); }
// CODE-LABEL: {{^}}plain.argvec.avx512:
// CODE: zmm
// CODE: vzeroupper

#ifndef ONE
// An equal loop shares the versions, and one that differs in a constant does not.
// IR-LABEL: define {{.*}} @twin(
// IR: call {{.*}} @plain.argvec.avx2(
// IR-NOT: define {{.*}} @twin.argvec
// EACH: :[[@LINE+1]]:{{.*}}avx512
long long twin(const float *b, long long n) { SEARCH(float, b[i], (void)0); }
// IR: define {{.*}} @plus_one.argvec.avx2(
// EACH: :[[@LINE+1]]:{{.*}}avx512
long long plus_one(const float *a, long long n) { SEARCH(float, a[i] + 1, (void)0); }
// IR: define {{.*}} @plus_two.argvec.avx2(
// EACH: :[[@LINE+1]]:{{.*}}avx512
long long plus_two(const float *a, long long n) { SEARCH(float, a[i] + 2, (void)0); }

// CODE-LABEL: {{^}}payload.argvec.avx512:
// CODE: vmulss
// EACH: :[[@LINE+1]]:{{.*}}avx512
long long payload(const int *a, long long n, float *restrict out) { SEARCH(int, a[i], *out = i * 0.1f + 3); }

// SSE2 would call the C library for each key, so only the wider levels gain.
// EACH: :[[@LINE+1]]:{{.*}}chosen at run time: avx2 with 8
long long rounded(const float *a, long long n) { SEARCH(float, __builtin_floorf(a[i]), (void)0); }

// EACH: :[[@LINE+1]]:{{.*}}lanes) [
__attribute__((target("no-avx2"))) long long turned_off(const short *a, long long n) { SEARCH(short, a[i], (void)0); }

// EACH-COUNT-2: :[[@LINE+2]]:{{.*}}lanes) [
__attribute__((target_clones("default", "avx2"))) long long cloned(const short *a, long long n) {
  SEARCH(short, a[i], (void)0);
}

// Each level has its own estimate of a reciprocal.
long long estimated(const int *a, long long n, float *restrict out) {
#pragma clang fp reciprocal(on)
  // EACH: :[[@LINE+1]]:{{.*}}lanes) [
  SEARCH(int, a[i], *out = 3.0f / i);
}

// A wider CPU would expect this vector in another register.
typedef float Wide __attribute__((vector_size(32)));
long long wide_payload(const int *a, const Wide *b, long long n, Wide *restrict out) {
  // EACH: :[[@LINE+1]]:{{.*}}lanes) [
  SEARCH(int, a[i], *out = b[i]);
}
#endif

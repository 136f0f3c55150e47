// A plain reduction is left to LLVM only where that vectorizes it.
// DEFINE: %{clang} = clang --target=x86_64-linux-gnu -fpass-plugin=%plugin '-Rpass=argvec|loop-vectorize' -Rpass-missed=argvec -c %s -o %t.o
// RUN: %{clang} -O2 2>&1 | FileCheck %s --check-prefixes=LEFT,ALL
// RUN: %{clang} -O1 2>&1 | FileCheck %s --check-prefixes=TAKEN,ALL
// RUN: %{clang} -O2 -fno-vectorize 2>&1 | FileCheck %s --check-prefixes=TAKEN,ALL

int plain(const int *a, long n, int best) {
  // LEFT: :[[@LINE+3]]:3: remark: loop not rewritten: LLVM's own vectorizer
  // LEFT: :[[@LINE+2]]:3: remark: vectorized loop
  // TAKEN: :[[@LINE+1]]:3: remark: loop rewritten
  for (long i = 0; i < n; i++) best = a[i] < best ? a[i] : best;
  return best;
}

long fields(const long *a, long n, long best) {
  // ALL: :[[@LINE+1]]:3: remark: loop rewritten
  for (long i = 0; i < n; i++) best = a[2 * i] < best ? a[2 * i] : best;
  return best;
}

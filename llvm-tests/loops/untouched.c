// Functions with nothing to rewrite, refused or no candidates, compile to the same machine code as without the plugin.
// RUN: %remarks-x86 %s -o %t.with && clang -O2 -ffreestanding --target=x86_64-linux-gnu -march=x86-64-v3 -S %s -o - | diff %t.with -
// RUN: %remarks-arm %s -o %t.with && clang -O2 -ffreestanding --target=aarch64-linux-gnu -S %s -o - | diff %t.with -

int reduction(const int *a, long n) {
  int best = 0;
  for (long i = 0; i < n; i++) best = a[i] > best ? a[i] : best;
  return best;
}

long gathered(const float *a, const int *order, long n) {
  long at = 0;
  for (long i = 0; i < n; i++)
    if (a[order[i]] < a[at]) at = order[i];
  return at;
}

void scaled(float *a, long n) {
  for (long i = 0; i < n; i++) a[i] *= 2;
}

// Functions with a second size, and loops whose good keys start a call.
#include <math.h>

int dims = 24;

int padded_rows(const float *a, const float *point, int n, int pitch) {
  float best = INFINITY;
  int at = -1, length = dims;
  for (int k = 0; k < n; k++) {
    float sum = 0;
    for (int j = 0; j < length; j++) sum += fabsf(a[k * pitch + j] - point[j]);
    if (sum < best) best = sum, at = k;
  }
  return at;
}

void padded_planes(int planes, const float *a, int *label, long n, long pitch) {
  for (long p = 0; p < n; p++) {
    float best = a[p];
    int top = 0;
    for (int c = 1; c < planes; c++)
      if (a[c * pitch + p] > best) best = a[c * pitch + p], top = c;
    label[p] = top;
  }
}

__attribute__((noinline)) void insert(float *top, int *label, int k, float key, int at) {
  while (--k > 0 && key < top[k - 1]) top[k] = top[k - 1], label[k] = label[k - 1];
  top[k] = key, label[k] = at;
}

// The labels lie behind the keys, which does not limit the length of `a`.
void calls_directly(const float *a, int n, int k, float *top) {
  if (k < 1) return;
  for (int j = 0; j < k; j++) top[j] = INFINITY;
  for (int i = 0; i < n; i++)
    if (a[i] < top[k - 1]) insert(top, (int *)(top + 32), k, a[i], i);
}

static void spoil(int *a, long i, long n) { a[(i + 3) % n] ^= 1 << 30; }
void (*on_record)(int *, long, long) = spoil;

long calls_back(int *a, long n) {
  int best = -0x7fffffff;
  long at = -1;
  for (long i = 0; i < n; i++)
    if (a[i] > best) best = a[i], at = i, on_record(a, i, n);
  return at;
}

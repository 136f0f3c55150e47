// One loop in three places. A training run shows the compiler that it is hot in only one of them.
#define FIND(a, n, at)                                                         \
  for (int i = 1, best = a[0]; i < n; i++)                                     \
    if (a[i] < best) best = a[i], at = i

__attribute__((noinline)) int hot_loop(const int *a, int n) {
  int at = 0;
  FIND(a, n, at);
  return at;
}

__attribute__((noinline)) int cold_function(const int *a, int n) {
  int at = 0;
  FIND(a, n, at);
  return at;
}

__attribute__((noinline)) int cold_branch(const int *a, int n, int at) {
  if (a[at] < 0) FIND(a, n, at);
  return at;
}

int main(int argc, char **argv) {
  static int a[4096];
  int n = 4096 / argc, sum = 0;
  for (int i = 0; i < n; i++) a[i] = i * 7919 % 4093;
  for (int i = 0; i < 1000; i++) sum += hot_loop(a, n - i);
  for (int i = 0; i < 1000000; i++) sum += cold_branch(a, n, i % n);
  return sum < 0 && cold_function(a, n);
}

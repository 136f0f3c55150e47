// Keys and payloads that round in more than one way. The output must be that of a build without the plugin.
#include <stdio.h>

#define KERNEL __attribute__((noinline)) static void
static float a[1000], b[1000], c[1000];

// In a copy of the last turn the counter is a constant.
KERNEL with_a_bonus(void) {
  float top = -1e30f;
  int at = -1;
  for (int i = 0; i < 1000; i++)
    if (a[i] + 0.1f * i > top) top = a[i] + 0.1f * i, at = i;
  printf("%d %a\n", at, top);
}

// So is it in the first vector of a pair, and in a short original that is known to be short.
KERNEL with_a_bonus_up_to(int n) {
  float top = -1e30f;
  int at = -1;
  for (int i = 0; i < n; i++)
    if (b[i] + 0.1f * i > top) top = b[i] + 0.1f * i, at = i;
  printf("%d %a\n", at, top);
}

#define TEN(x) x, x + 0.1f, x + 0.2f, x + 0.3f, x + 0.4f, x + 0.5f, x + 0.6f, x + 0.7f, x + 0.8f, x + 0.9f
#define HUNDRED(x) TEN(x), TEN(x + 1), TEN(x + 2), TEN(x + 3), TEN(x + 4), TEN(x + 5), TEN(x + 6), TEN(x + 7), TEN(x + 8), TEN(x + 9)
static const float table[200] = {HUNDRED(1), HUNDRED(11)};

// A constant table, in a payload.
KERNEL keeps_a_price(void) {
  float top = -1e30f, kept = 0;
  for (int i = 0; i < 200; i++)
    if (table[i] + b[0] > top) top = table[i] + b[0], kept = table[i] * 1.7f + c[i];
  printf("%a %a\n", top, kept);
}

// LLVM folds a power otherwise than the library computes it.
KERNEL keeps_a_power(void) {
  float top = -1e30f, kept = 0;
  for (int i = 0; i < 100; i++)
    if (a[i] > top) top = a[i], kept = __builtin_powif(0.99f, i);
  printf("%a\n", kept);
}

// The first turn runs by itself, so that vectors can start at the records' first field.
static struct { int id, key; } records[500];
KERNEL keeps_a_bonus(long n, float start) {
  int top = -1;
  float kept = 0;
  for (long i = 3; i < n; i++)
    if (records[i].key > top) top = records[i].key, kept = 0.1f * i + start;
  printf("%a\n", kept);
}

// With -ffp-contract=fast the back end fuses whatever the pragma says, unless the product has another use.
#pragma STDC FP_CONTRACT OFF
KERNEL keeps_the_product(long n) {
  float best = 1e30f, kept = 0;
  long at = -1;
  for (long i = 0; i < n; i++) {
    float product = a[i] * b[i], key = product + c[i];
    if (key < best) best = key, at = i, kept = product;
  }
  printf("%ld %a %a\n", at, best, kept);
}

// Some CPUs fuse it even then.
KERNEL adds_to_the_key(long n) {
  float top = -1, kept = 0;
  for (long i = 0; i < n; i++) {
    float product = a[i] * b[i];
    if (product > top) top = product, kept = product + c[i];
  }
  printf("%a %a\n", top, kept);
}

KERNEL adds_two_products(long n) {
  float best = 1e30f;
  long at = -1;
  for (long i = 0; i < n; i++) {
    float key = a[i] * b[i] + c[i] * b[0] / 1.1f;
    if (key < best) best = key, at = i;
  }
  printf("%ld %a\n", at, best);
}

int main(int count, char **words) {
  for (int i = 0; i < 1000; i++) a[i] = -200, c[i] = -35.5f;
  a[999] = -99, with_a_bonus();
  a[0] = 0x1.ccccfep-1f, with_a_bonus();
  keeps_a_price();
  for (int n = count; n < 80; n++) {
    for (int i = 0; i < n; i++) b[i] = -(0.1f * i);
    with_a_bonus_up_to(n);
  }
  for (int i = 0; i < 1000; i++) a[i] = 1 + (i + 1) * 0x1.357p-12f, b[i] = 1.1f, c[i] = -(float)((double)a[i] * b[i]);
  keeps_the_product(1000 * count);
  adds_two_products(1000 * count);
  adds_to_the_key(900 * count);
  keeps_a_power();
  records[2 + count].key = 9, keeps_a_bonus(500 * count, -0.3f * count);
}

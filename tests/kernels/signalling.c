// Payloads that outnumber the registers for results. A signalling NaN must come back as it was. Exits with 0.
#include <assert.h>
#include <string.h>

#define KERNEL __attribute__((noinline)) void
typedef float Wide __attribute__((vector_size(32)));
int keys[500];
float values[2000], kept[8];
Wide rows[500], row;

KERNEL four_floats(long n) {
  int best = 0;
  float x = 0, y = 0, z = 0, w = 0;
  for (long i = 0; i < n; i++)
    if (keys[i] > best) best = keys[i], x = values[i], y = values[n - i], z = values[2 * i], w = values[3 * i];
  kept[0] = x, kept[2] = y, kept[4] = z, kept[6] = w;
}

KERNEL a_vector_and_a_float(long n) {
  int best = 0;
  Wide wide = {0};
  float x = 0;
  for (long i = 0; i < n; i++)
    if (keys[i] > best) best = keys[i], wide = rows[i], x = values[i];
  row = wide, kept[1] = x;
}

int main(int one, char **words) {
  unsigned signalling = 0x7fa00000 + one;
  for (int i = 0; i < 2000; i++) memcpy(values + i, &signalling, sizeof signalling);
  keys[76 + one] = 5;
  four_floats(500 * one), a_vector_and_a_float(500 * one);
  for (int i = 0; i < 8; i += i < 2 ? 1 : 2) assert(!memcmp(kept + i, &signalling, sizeof signalling));
}

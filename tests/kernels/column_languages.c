// Compares the named functions of two libraries, `void (table, place, n, m)`, with many pairs of sizes.
#include <assert.h>
#include <dlfcn.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

int main(int count, char **names) {
  static float table[70 * 140], places[2][2 * 70];
  void *libraries[] = {dlopen("./stock.so", RTLD_NOW), dlopen("./new.so", RTLD_NOW)};
  while (*++names)
    for (long n = 1; n <= 70; n++)
      for (long m = 1; m <= 140; m += m < 20 ? 1 : 19) {
        float edges[] = {NAN, -0.0f, 0, INFINITY, -INFINITY};
        int rarity = 1 << rand() % 12;
        for (long i = 0; i < n * m; i++) table[i] = rand() % rarity ? rand() % 9 - 7 : edges[rand() % 5];
        memset(places, 7, sizeof places);
        for (int build = 0; build < 2; build++)
          ((void (*)(void *, void *, long, long))dlsym(libraries[build], *names))(table, places[build], n, m);
        assert(!memcmp(places[0], places[1], sizeof *places));
      }
}

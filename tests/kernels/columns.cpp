// One search for each output, as C++ spells it.
#include <algorithm>
#include <cmath>
#include <cstdint>

struct Hit {
  float value;
  int at;
};

extern "C" {
void max_element_of_rows(const float *table, int *place, long n, long m) {
  for (long i = 0; i < n; i++) place[i] = std::max_element(table + i * m, table + (i + 1) * m) - (table + i * m);
}

void least_of_columns(const int32_t *table, int32_t *place, long n, long m) {
  for (long i = 0; i < n; i++) {
    int32_t best = table[i];
    for (long k = 1; k < m; k++) best = std::min(best, table[k * n + i]);
    place[i] = best;
  }
}

void fmax_of_columns(const float *table, float *place, long n, long m) {
  for (long i = 0; i < n; i++) {
    float best = table[i];
    for (long k = 1; k < m; k++) best = std::fmax(best, table[k * n + i]);
    place[i] = best;
  }
}

void pairs(const float *table, Hit *place, long n, long m) {
  for (long i = 0; i < n; i++) {
    Hit best = {table[i], 0};
    for (int k = 1; k < m; k++)
      if (table[k * n + i] > best.value) best = {table[k * n + i], k};
    place[i] = best;
  }
}

void first_nan_or_greatest(const float *table, int64_t *place, long n, long m) {
  for (long i = 0; i < n; i++) {
    float best = table[i];
    int64_t at = 0;
    for (long k = 0; k < m; k++) {
      float key = table[k * n + i];
      if (!(key <= best)) {
        best = key, at = k;
        if (std::isnan(key)) break;
      }
    }
    place[i] = at;
  }
}
}

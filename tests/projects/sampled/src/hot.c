#include "peak.h"

long warm(const float *values, long count) { return peak(values, count); }

long hot(const int *values, long count, volatile int *waste) {
  long at = 0;
  int least = values[0];
  for (long i = 1; i < count; i++) {
    if (values[i] < least) {
      least = values[i];
      at = i;
    }
  }
  while (*waste > 0)
    --*waste;
  return at;
}

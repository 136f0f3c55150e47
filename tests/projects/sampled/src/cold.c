#include "peak.h"

long cold(const float *values, long count) { return peak(values + 1, count - 1); }

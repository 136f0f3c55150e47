static inline long peak(const float *values, long count) {
  long at = 0;
  float top = values[0];
  for (long i = 1; i < count; i++)
    if (values[i] > top)
      top = values[i], at = i;
  return at;
}

// Pointers that pass through integers.
#include <algorithm>
#include <cstdint>
#include <iterator>

extern "C" {

// The calling convention makes an integer of a reverse iterator.
long last_maximum(const int *keys, long n) {
  const std::reverse_iterator<const int *> first(keys + n), last(keys);
  return std::max_element(first, last) - first;
}

long lowest_address(const uintptr_t *keys, long n) {
  const char *best = (const char *)UINTPTR_MAX;
  long at = 0;
  for (long i = 0; i < n; i++)
    if ((const char *)keys[i] < best) best = (const char *)keys[i], at = i;
  return at;
}
}

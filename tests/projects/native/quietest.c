#include <stddef.h>

size_t quietest(const short *levels, size_t count) {
  size_t at = 0;
  short least = levels[0];
#ifdef SCALAR
#pragma clang loop vectorize(disable)
#endif
  for (size_t i = 1; i < count; i++) {
    if (levels[i] < least) {
      least = levels[i];
      at = i;
    }
  }
  return at;
}

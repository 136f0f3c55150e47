// Asks for the quietest of many recordings. Each has an allocation of its own, so that a sanitizer sees its ends.
#include <stdio.h>
#include <stdlib.h>

size_t quietest(const short *levels, size_t count);

int main(void) {
  size_t right = 0;
  for (size_t count = 1; count <= 2000; count++) {
    short *levels = malloc(count * sizeof *levels);
    size_t planted = count * 7 / 11;
    for (size_t i = 0; i < count; i++)
      levels[i] = (short)(i * 7919 % 1000);
    levels[planted] = levels[count - 1] = -5;
    right += quietest(levels, count) == planted;
    free(levels);
  }
  printf("%zu right\n", right);
}

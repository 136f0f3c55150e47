// Greedy sampling, as a language model does it once for every token: pick the largest logit.
#include <stddef.h>

size_t argmax(const float *logits, size_t count) {
  size_t best = 0;
  float top = logits[0];
  for (size_t i = 1; i < count; i++) {
    if (logits[i] > top) {
      top = logits[i];
      best = i;
    }
  }
  return best;
}

// The standard library's algorithms.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>
#include <utility>

struct Move { uint32_t code; int32_t score; };

extern "C" {
int64_t min_element_f32(const float *a, void *, int64_t n, void *) { return std::min_element(a, a + n) - a; }

int64_t max_element_u8(const uint8_t *a, void *, int64_t n, void *) { return std::max_element(a, a + n) - a; }

int64_t ranges_min_i32(const int32_t *a, void *, int64_t n, void *) {
  std::span values(a, n);
  return std::ranges::min_element(values) - values.begin();
}

int64_t by_magnitude(const double *a, void *, int64_t n, void *) {
  return std::max_element(a, a + n, [](double x, double y) { return std::abs(x) < std::abs(y); }) - a;
}

int64_t by_member(const Move *a, void *, int64_t n, void *) {
  return std::ranges::max_element(a, a + n, {}, &Move::score) - a;
}

int64_t minmax_element_i16(const int16_t *a, void *, int64_t n, int64_t *out) {
  auto [low, high] = std::minmax_element(a, a + n);
  *out = high - a;
  return low - a;
}

int64_t max_of_pairs(const double *a, void *, int64_t n, void *) {
  std::pair<double, int> best(-INFINITY, 0);
  for (int i = 0; i < int(n); i++) best = std::max(best, {a[i], i});
  return best.second;
}
}

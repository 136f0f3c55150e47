// Chains as C++ spells them.
#include <algorithm>
#include <array>
#include <cstdint>

struct Hit {
  float distance;
  int32_t id;
};

extern "C" {
long least_one(const std::array<int16_t, 16> &a) { return std::min_element(a.begin(), a.end()) - a.begin(); }
long greatest_one(const float *a) { return std::max_element(a, a + 12) - a; }
[[gnu::flatten]] long ranges_one(const std::array<uint8_t, 16> &a) { return std::ranges::max_element(a) - a.begin(); }
int32_t nearest_one(const std::array<Hit, 16> &a) { return std::ranges::min_element(a, {}, &Hit::distance)->id; }

void transform_one(const uint8_t *from, uint8_t *to) {
  std::transform(from, from + 16, to, to, [](uint8_t a, uint8_t b) { return std::clamp(a - b, 16, 235); });
}
}

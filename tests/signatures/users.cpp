// Containers, views and members.
#include <algorithm>
#include <array>
#include <optional>
#include <span>
#include <utility>
#include <vector>

long of_a_vector(const std::vector<float> &v) { return std::min_element(v.begin(), v.end()) - v.begin(); }
long of_a_span(std::span<const int> v) { return std::max_element(v.begin(), v.end()) - v.begin(); }
long of_an_array(const std::array<short, 700> &v) { return std::max_element(v.begin(), v.end()) - v.begin(); }

std::optional<std::pair<size_t, double>> by_index(const std::vector<double> &v) {
  if (v.empty()) return {};
  std::pair<size_t, double> best{0, v[0]};
  for (size_t i = 1; i < v.size(); i++)
    if (v[i] > best.second) best = {i, v[i]};
  return best;
}

struct Graph {
  std::vector<int> distance;
  std::vector<char> done;
  int nearest() const;
};

int Graph::nearest() const {
  int best = 1 << 30, at = -1;
  for (size_t i = 0; i < distance.size(); i++)
    if (!done[i] && distance[i] < best) best = distance[i], at = int(i);
  return at;
}

long of_a_copy(const float *a, size_t n) {
  std::vector<float> copy(a, a + n);
  return std::min_element(copy.begin(), copy.end()) - copy.begin();
}

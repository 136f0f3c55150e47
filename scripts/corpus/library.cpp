// Instantiates the C++ library's containers and algorithms.
#include <algorithm>
#include <deque>
#include <list>
#include <map>
#include <numeric>
#include <regex>
#include <unordered_map>
#include <valarray>

template <class T> struct Uses {
  using Vector = std::vector<T>;
  static auto least(const Vector &V) { return std::min_element(V.begin(), V.end()); }
  static auto largest(const Vector &V) { return std::ranges::max_element(V); }
  static auto extremes(const Vector &V) { return std::minmax_element(V.begin(), V.end()); }
  static auto queued(const std::deque<T> &Q) { return std::max_element(Q.begin(), Q.end()); }
  static void sort(Vector &V) { std::stable_sort(V.begin(), V.end()); }
  static void select(Vector &V) { std::nth_element(V.begin(), V.begin() + V.size() / 2, V.end()); }
  static bool permute(Vector &V) { return std::next_permutation(V.begin(), V.end()); }
  static void scan(Vector &V) { std::partial_sum(V.begin(), V.end(), V.begin()); }
};

#define INSTANTIATE(T)                                                                                                 \
  template struct Uses<T>;                                                                                             \
  template class std::vector<T>;                                                                                       \
  template class std::deque<T>;                                                                                        \
  template class std::list<T>;                                                                                         \
  template class std::map<T, std::string>;                                                                             \
  template class std::unordered_map<T, std::string>;
INSTANTIATE(unsigned char)
INSTANTIATE(short)
INSTANTIATE(int)
INSTANTIATE(unsigned long)
INSTANTIATE(float)
INSTANTIATE(double)
INSTANTIATE(std::string)

double spread(const std::valarray<double> &V) { return V.max() - V.min(); }
std::string replace(const std::string &Text, const char *Pattern) {
  return regex_replace(Text, std::regex(Pattern), "");
}

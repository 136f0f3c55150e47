// Searches as C++ libraries spell them. It prints a digest of each one's results.
#include <algorithm>
#include <bitset>
#include <complex>
#include <cstdio>
#include <cstring>
#include <queue>
#include <random>
#include <ranges>
#include <stdexcept>
#include <vector>

using Keys = std::vector<float>;
#define SEARCH [[gnu::noinline]] long

SEARCH queued(const Keys &a) {
  std::priority_queue<std::pair<float, int>> worst_first;
  for (int i = 0; i < (int)a.size(); i++) {
    if (worst_first.size() == 8 && !(a[i] < worst_first.top().first)) continue;
    worst_first.emplace(a[i] == a[i] ? a[i] : 0, i);
    if (worst_first.size() > 8) worst_first.pop();
  }
  return worst_first.top().second;
}

[[gnu::noinline]] void record(std::vector<long> &records, long at) {
  if (records.size() % 5 == 4 && at % 2) throw std::length_error("enough");
  records.push_back(at);
}

SEARCH thrown_out(const Keys &a) {
  std::vector<long> records;
  float best = -1;
  long i = 0, n = a.size();
  try {
    for (const float *keys = a.data(); i < n; i++)
      if (keys[i] > best) best = keys[i], record(records, i);
  } catch (const std::length_error &) { return -i - (long)best; }
  return records.size();
}

SEARCH caught_inside(const Keys &a) {
  std::vector<long> records;
  float best = -1;
  long caught = 0, i = 0;
  for (float key : a) {
    if (key > best) try { record(records, i), best = key; } catch (const std::length_error &) { caught += i; }
    i++;
  }
  return caught * 100 + records.size();
}

[[gnu::noinline]] long unvisited(const Keys &a, const std::vector<bool> &is_done) {
  float best = 1e30f;
  long at = -1;
  for (size_t i = 0; i < a.size(); i++)
    if (!is_done[i] && a[i] < best) best = a[i], at = i;
  return at;
}

SEARCH under_bits(const Keys &a) {
  std::vector<bool> is_done;
  for (size_t i = 0; i < a.size(); i++) is_done.push_back(i * i % 7 < 2);
  return unvisited(a, is_done);
}

SEARCH loudest(const Keys &a) {
  std::vector<std::complex<float>> z(a.size() / 2);
  std::memcpy((void *)z.data(), a.data(), z.size() * sizeof z[0]);
  auto is_quieter = [](std::complex<float> left, std::complex<float> right) { return std::norm(left) < std::norm(right); };
  return std::max_element(z.begin(), z.end(), is_quieter) - z.begin();
}

SEARCH extent(const Keys &a) { return std::bit_cast<long>(std::ranges::minmax(a)); }

int main() {
  std::mt19937 random(1);
  for (auto search : {queued, thrown_out, caught_inside, under_bits, loudest, extent}) {
    unsigned long digest = 0;
    for (int round = 0; round < 300; round++) {
      Keys a(1 + random() % 3000);
      for (size_t i = 0; i < a.size(); i++) a[i] = random() % (round % 3 ? 5000 : 3) + (round % 4 ? 0 : i) - 1.0f;
      if (round % 5 == 0) a[random() % a.size()] = round % 2 ? NAN : -0.0f;
      digest = digest * 1000003 + search(a);
    }
    std::printf("%lx\n", digest);
  }
}

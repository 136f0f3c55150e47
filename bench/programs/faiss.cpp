// faiss WHAT SIZE OUTPUT: times one job, writes its results to OUTPUT, and prints its seconds.
#include <faiss/utils/Heap.h>
#include <faiss/utils/distances.h>

#include <chrono>
#include <cmath>
#include <fstream>
#include <iostream>
#include <random>
#include <string>
#include <vector>

namespace {

constexpr size_t Rows = 256, Queries = 4096, Kept = 10;

// The plain loop, as a user would write it.
[[gnu::noinline]] size_t nearest(const float *Query, const float *Row, size_t Dims, size_t Count) {
  float Best = INFINITY;
  size_t At = 0;
  for (size_t K = 0; K < Count; K++) {
    float Sum = 0;
    for (size_t J = 0; J < Dims; J++)
      Sum += (Query[J] - Row[K * Dims + J]) * (Query[J] - Row[K * Dims + J]);
    if (Sum < Best)
      Best = Sum, At = K;
  }
  return At;
}

[[gnu::noinline]] int64_t smallest(const float *Keys, size_t Count, size_t K) {
  using Order = faiss::CMax<float, int64_t>;
  float Values[Kept];
  int64_t Labels[Kept], Digest = 0;
  faiss::heap_heapify<Order>(K, Values, Labels);
  faiss::heap_addn<Order>(K, Values, Labels, Keys, nullptr, Count);
  for (int64_t Label : Labels)
    Digest = (Digest * 31 + Label) % 1000000007;
  return Digest;
}

// Whole numbers below `Bound`. With those below 256 no distance rounds, so that any order of a sum finds the same row.
std::vector<float> numbers(size_t Count, unsigned Bound) {
  static std::mt19937 Random;
  std::vector<float> All(Count);
  for (float &Number : All)
    Number = float(Random() % Bound);
  return All;
}

template <class Job> void measure(size_t Calls, const char *Output, Job Call) {
  std::vector<int64_t> Results(Calls);
  auto Start = std::chrono::steady_clock::now();
  for (size_t I = 0; I < Calls; I++)
    Results[I] = Call(I);
  std::cout << std::chrono::duration<double>(std::chrono::steady_clock::now() - Start).count() << '\n';
  std::ofstream File(Output);
  for (int64_t Result : Results)
    File << Result << '\n';
}

} // namespace

int main(int Count, char **Arguments) {
  if (Count != 4) {
    std::cerr << "usage: faiss plain|library|heap SIZE OUTPUT\n";
    return 2;
  }
  const std::string What = Arguments[1];
  const size_t Size = std::stoul(Arguments[2]);
  // A caller learns these at run time.
  volatile size_t RowCount = Rows, K = Kept;
  if (What == "heap") {
    constexpr size_t Starts = 1 << 16;
    auto Keys = numbers(Size + Starts, 1 << 24);
    measure((1 << 26) / Size, Arguments[3], [&](size_t I) { return smallest(&Keys[I * 4099 % Starts], Size, K); });
    return 0;
  }
  auto Book = numbers(Rows * Size, 256), Points = numbers(Queries * Size, 256), Scratch = numbers(Rows, 1);
  const bool IsPlain = What == "plain";
  measure((1 << 20) / Size, Arguments[3], [&](size_t I) {
    const float *Query = &Points[I % Queries * Size];
    return IsPlain ? nearest(Query, Book.data(), Size, RowCount)
                   : faiss::fvec_L2sqr_ny_nearest(Scratch.data(), Query, Book.data(), Size, RowCount);
  });
}

#include <algorithm>
#include <cstddef>

extern "C" std::size_t quietest(const short *levels, std::size_t count) {
  return std::min_element(levels, levels + count) - levels;
}

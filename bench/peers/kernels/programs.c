// Three small programs, timed whole. Each returns a digest of its answer.
// Their arithmetic is exact or unfusable, so that every compiler must give the same answer.
#include <math.h>
#include <stdint.h>
#include <string.h>

// Generates 16 tokens. The model is a stand-in: a bias plus a row of `weights` that the last token picks.
int64_t greedy_sampling(const float *weights, void *b, int64_t n, void *out) {
  enum { VOCABULARY = 128 * 1024, TOKENS = 16 };
  static float logits[VOCABULARY];
  int tokens[TOKENS + 1] = {1};
  uint64_t digest = 0;
  for (int step = 0; step < TOKENS; step++) {
    const float *row = weights + tokens[step] % (n - VOCABULARY);
    for (int i = 0; i < VOCABULARY; i++) logits[i] = weights[i] + row[i];
    for (int seen = 0; seen <= step; seen++) logits[tokens[seen]] -= 1;
    int token = 0;
    float best = logits[0];
    for (int i = 1; i < VOCABULARY; i++)
      if (logits[i] > best) best = logits[i], token = i;
    tokens[step + 1] = token;
    digest = digest * 31 + token;
  }
  return digest;
}

// Reduces n / 3 pixels to 256 colours by four rounds of Lloyd's algorithm.
int64_t k_means(const uint8_t *pixels, void *b, int64_t n, void *out) {
  enum { COLOURS = 256, ROUNDS = 4 };
  float centres[3][COLOURS];
  for (int c = 0; c < COLOURS; c++)
    for (int k = 0; k < 3; k++) centres[k][c] = pixels[3 * c + k];
  uint64_t digest = 0;
  for (int round = 0; round < ROUNDS; round++) {
    int sums[COLOURS][3] = {{0}}, counts[COLOURS] = {0};
    for (const uint8_t *pixel = pixels; pixel + 3 <= pixels + n; pixel += 3) {
      int nearest = 0;
      float best = INFINITY;
      for (int c = 0; c < COLOURS; c++) {
        float red = centres[0][c] - pixel[0], green = centres[1][c] - pixel[1], blue = centres[2][c] - pixel[2];
        float distance = red * red + green * green + blue * blue;
        if (distance < best) best = distance, nearest = c;
      }
      for (int k = 0; k < 3; k++) sums[nearest][k] += pixel[k];
      counts[nearest]++;
      digest = digest * 31 + nearest;
    }
    for (int c = 0; c < COLOURS; c++)
      for (int k = 0; k < 3 && counts[c]; k++) centres[k][c] = sums[c][k] / counts[c];
  }
  return digest;
}

// Fills the adjacency matrix of n / 2 points in the plane, at most 1024, and finds its minimum spanning tree.
int64_t prim(const uint16_t *points, void *b, int64_t n, void *out) {
  enum { MOST = 1024 };
  static int weights[MOST][MOST];
  int count = n / 2, cost[MOST], parent[MOST] = {0};
  const uint16_t *x = points, *y = points + count;
  for (int u = 0; u < count; u++)
    for (int v = 0; v < count; v++) weights[u][v] = __builtin_abs(x[u] - x[v]) + __builtin_abs(y[u] - y[v]);
  _Bool in_tree[MOST] = {1};
  memcpy(cost, weights[0], sizeof cost);
  uint64_t digest = 0;
  for (int edge = 1; edge < count; edge++) {
    int next = -1, best = INT32_MAX;
    for (int v = 0; v < count; v++)
      if (!in_tree[v] && cost[v] < best) best = cost[v], next = v;
    in_tree[next] = 1;
    digest = digest * 31 + best + parent[next];
    for (int v = 0; v < count; v++)
      if (weights[next][v] < cost[v]) cost[v] = weights[next][v], parent[v] = next;
  }
  return digest;
}

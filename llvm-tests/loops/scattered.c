// Bitmaps, gathers, conditional stores and counters that may wrap, and near misses of them.
// RUN: %remarks-x86 %s 2>&1 | FileCheck %s --implicit-check-not='remark: loop'
// RUN: %remarks-arm %s 2>&1 | FileCheck %s --implicit-check-not='remark: loop'

#define SEARCH(counter, guard, key)                                                                                    \
  float best = 0; long at = -1;                                                                                        \
  for (counter i = 0; i < n; i++) if (guard) if ((key) > best) best = (key), at = i;                                   \
  return at
typedef unsigned char Byte;

// CHECK: :[[@LINE+1]]:{{.*}} loop rewritten: first maximum of f32 under a guard, with a bitmap
long bytes(const float *a, const Byte *bits, long from, long n) { SEARCH(long, bits[(from + i) >> 3] >> ((from + i) & 7) & 1, a[i]); }

// CHECK: :[[@LINE+1]]:{{.*}} loop rewritten: first maximum of f32 under a guard, with a bitmap
long words(const float *a, const unsigned long *bits, int n) { SEARCH(int, !(bits[i / 64] & 1ul << i % 64), a[i]); }

// Near misses: the place belongs to another counter, or the word to another width.
// CHECK: :[[@LINE+1]]:{{.*}} not rewritten: the key is loaded through a computed address
long shifted(const float *a, const Byte *bits, long n) { SEARCH(long, bits[i >> 3] >> ((i + 1) & 7) & 1, a[i]); }

// CHECK: :[[@LINE+1]]:{{.*}} not rewritten: the key is loaded through a computed address
long sparse(const float *a, const unsigned *bits, long n) { SEARCH(long, bits[i >> 3] >> (i & 31) & 1, a[i]); }

// CHECK: :[[@LINE+1]]:{{.*}} loop rewritten: first maximum of f32, with a gather
long divided(const float *a, const float *b, const int *order, long n) { SEARCH(long, 1, a[order[i]] / b[order[i]]); }

// Near misses: nothing but the loads is left to do.
// CHECK: :[[@LINE+1]]:{{.*}} not rewritten: the key is loaded through a computed address
long looked_up(const float *a, const int *order, long n) { SEARCH(long, 1, a[order[i]]); }

// CHECK: :[[@LINE+1]]:{{.*}} not rewritten: the keys lie 400 bytes apart
long column(const float *a, long n) { SEARCH(long, 1, a[100 * i]); }

// CHECK: :[[@LINE+1]]:{{.*}} loop rewritten: first maximum of f32 (scan
long wrapping(const float *a, unsigned long n) { SEARCH(unsigned, 1, a[i]); }

long relax(float *distance, const float *edge, int *parent, int from, long n) {
  float best = 1e30f; long at = -1;
  // CHECK: :[[@LINE+1]]:3: remark: loop rewritten: first minimum of f32, with element-wise stores
  for (long i = 0; i < n; i++) {
    if (edge[i] < distance[i]) distance[i] = edge[i], parent[i] = from;
    if (distance[i] < best) best = distance[i], at = i;
  }
  return at;
}

struct Link { float key; struct Link *next; };
float linked(const struct Link *link) {
  float best = 0;
  // CHECK: :[[@LINE+1]]:3: remark: loop not rewritten: its keys do not follow each other at a fixed distance
  for (; link; link = link->next)
    if (link->key > best) best = link->key;
  return best;
}

// Near miss: what is stored depends on the state, so a store is an event.
long records(const float *a, float *restrict before, long n) {
  float best = 0; long at = -1;
  // CHECK: :[[@LINE+1]]:3: remark: loop rewritten: a selection whose state rarely changes (screen
  for (long i = 0; i < n; i++)
    if (a[i] > best) before[i] = best, best = a[i], at = i;
  return at;
}

// Nests whose searches run side by side, each with near misses that must not.
// RUN: %remarks-x86 %s 2>&1 | FileCheck %s '--implicit-check-not=(side by side'
// RUN: %remarks-x86 -Rpass-analysis=argvec %s 2>&1 | FileCheck %s --check-prefix=PLAN
// RUN: %remarks-arm %s 2>&1 | FileCheck %s --check-prefix=ARM
// RUN: %remarks-x86 -Os %s 2>&1 | FileCheck %s --check-prefix=NONE
// RUN: %remarks-x86 -fsanitize=memory %s 2>&1 | FileCheck %s --check-prefix=NONE
// RUN: %remarks-x86 -ffast-math %s 2>&1 | FileCheck %s --check-prefix=FAST
// NONE-NOT: (side by side

#define NEST(before, turns, step, after)                                                                               \
  for (long i = 0; i < n; i++) {                                                                                       \
    before;                                                                                                            \
    float best = -1e30f;                                                                                               \
    int at = 0;                                                                                                        \
    for (long k = 0; k < (turns); k++) { step; }                                                                       \
    after;                                                                                                             \
  }
#define KEEP(key) if ((key) > best) best = (key), at = k
#define COLUMN KEEP(a[k * n + i])
#define ARGUMENTS float *a, float *b, int *place, long n, long m

// CHECK: :[[@LINE+6]]:{{.*}} loop rewritten: a search of 32-bit floats for each iteration (side by side, 8 lanes)
// PLAN: Contiguous
// PLAN: demands Apart
// PLAN: tiles of 4 x 8
// ARM: :[[@LINE+2]]:{{.*}} (side by side, 4 lanes)
// FAST: :[[@LINE+1]]:{{.*}} (side by side
void plain(ARGUMENTS) { NEST(, m, COLUMN, place[i] = at); }

// CHECK: :[[@LINE+1]]:{{.*}} not rewritten: {{.*}} the length of an inner loop is not the same for all
void triangle(ARGUMENTS) { NEST(, i + 1, COLUMN, place[i] = at); }

// CHECK: :[[@LINE+1]]:{{.*}} not rewritten: {{.*}} only some of them are made
void masked(ARGUMENTS) { NEST(if (b[i] < 0) continue, m, COLUMN, place[i] = at); }

// CHECK: :[[@LINE+1]]:{{.*}} not rewritten: {{.*}} their number is not known before the first
void stops(ARGUMENTS) { NEST(, m, COLUMN, place[i] = at; if (best > 9) return); }

// CHECK: :[[@LINE+1]]:{{.*}} (side by side
void breaks_on_nan(ARGUMENTS) { NEST(, m, float x = a[k * n + i]; if (!(x <= best)) { best = x; at = k; if (x != x) break; }, place[i] = at); }

// CHECK: :[[@LINE+1]]:{{.*}} not rewritten: {{.*}} a loop may end early
void returns_on_nan(ARGUMENTS) { NEST(, m, float x = a[k * n + i]; if (x != x) return; KEEP(x), place[i] = at); }

// Where the next row starts depends on where this one has ended.
// CHECK: :[[@LINE+1]]:{{.*}} not rewritten: {{.*}} a loop may end early
void walks_to_nan(ARGUMENTS) { NEST(, m, float x = *a++; if (x != x) break; KEEP(x), place[i] = at); }

// CHECK: :[[@LINE+1]]:{{.*}} (side by side
void updates(ARGUMENTS) { NEST(, m, KEEP(a[k * n + i] + b[i]), b[i] = best); }

// CHECK: :[[@LINE+1]]:{{.*}} not rewritten: one iteration stores what another may read
void feeds_the_next(ARGUMENTS) { NEST(, m, KEEP(a[k * n + i] + b[i + k]), b[i + m] = best); }

// CHECK: :[[@LINE+1]]:{{.*}} and then scalar code (side by side
void counts(ARGUMENTS) { NEST(, m, COLUMN, b[at] += 1); }

// Nothing bounds the address of the store.
// CHECK: :[[@LINE+1]]:{{.*}} not rewritten: one iteration stores what another may read
void scatters(ARGUMENTS) { NEST(, m, COLUMN, b[place[i]] = best); }

// CHECK: :[[@LINE+2]]:{{.*}} not rewritten: it calls `report`
void report(int);
void calls(ARGUMENTS) { NEST(, m, COLUMN, report(at)); }

// CHECK: :[[@LINE+1]]:{{.*}} not rewritten: it has a volatile or atomic access
void is_volatile(ARGUMENTS) { NEST(, m, COLUMN, ((volatile int *)place)[i] = at); }

// CHECK: :[[@LINE+1]]:{{.*}} not rewritten: the key is loaded through a computed address
void gathers(ARGUMENTS) { NEST(, m, KEEP(a[place[k * n + i]]), b[i] = best); }

// The loop around a search that carries its best is one search, and gets no remark of this kind.
void carries(ARGUMENTS, float last) { NEST(, m, KEEP(a[k * n + i] + last), last = b[i] = best); }

// CHECK: :[[@LINE+3]]:{{.*}} (side by side
// ARM: :[[@LINE+2]]:{{.*}} not rewritten: later passes decide whether a product is fused
// FAST: :[[@LINE+1]]:{{.*}} not rewritten: fast-math flags
void sums(ARGUMENTS, long d) { NEST(, m, float s = 0; for (long j = 0; j < d; j++) s += a[i * d + j] * b[k * d + j]; KEEP(s), place[i] = at); }

// CHECK: :[[@LINE+2]]:{{.*}} not rewritten: vectorization is turned off for it
void turned_off(ARGUMENTS) {
  _Pragma("clang loop vectorize(disable)") NEST(, m, COLUMN, place[i] = at);
}

// Long rows are scanned.
void long_rows(ARGUMENTS) { NEST(, 1000, KEEP(a[i * 1000 + k]), place[i] = at); }

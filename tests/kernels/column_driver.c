// Runs two builds of the generated nests with many pairs of sizes, between unmapped pages. Prints the nests that differ.
#include "column_driver.h"
#include <float.h>
#include <math.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

extern const struct Nest traced[], stock[], rewritten[];

enum Data { RANDOM, TIES, EDGES, RISING, RARE_EDGES, KINDS };
enum Area { A, WEIGHT, VALUE, PLACE, LIVE, LIST, ROWS, AREAS };
enum { ROOM = 1 << 20, FENCE = 1 << 16, MOST_ELEMENTS = 20000 };

static uint64_t seed = 1;
static unsigned below(unsigned limit) { return ((seed = seed * 6364136223846793005u + 1442695040888963407u) >> 33) % limit; }

static char *areas[AREAS], before[AREAS][ROOM], after[2][AREAS][ROOM], current[200];
static const char *lowest, *highest;

void *trace(const void *address) {
  if (!lowest || (char *)address < lowest) lowest = address;
  if (!highest || (char *)address > highest) highest = address;
  return (void *)address;
}

static void on_fault(int signal) { dprintf(1, "%s: a fault\n", current), _exit(1); }

static void fill(const struct Nest *nest, char *to, long count, enum Data data) {
  for (long i = 0; i < count; i++, to += nest->bytes) {
    double most = nest->bytes == 4 ? FLT_MAX : DBL_MAX, edges[] = {NAN, INFINITY, -INFINITY, -0.0, 0, most, -most, 1};
    uint64_t sign = 1ull << (8 * nest->bytes - 1), ends[] = {0, -1, sign, sign - 1};
    int is_edge = data == EDGES || (data == RARE_EDGES && !below(30));
    double real = is_edge ? edges[below(8)] : data == TIES ? below(3) : data == RISING ? i : below(1 << 26) / 0x1p25 - 1;
    uint64_t whole = is_edge ? ends[below(4)] : data == TIES || data == RISING ? real : (below(2), seed ^ seed >> 32);
    float narrow = real;
    memcpy(to, !nest->is_float ? (void *)&whole : nest->bytes == 4 ? (void *)&narrow : &real, nest->bytes);
  }
}

// Which NaN a sum gives is up to the order of its operands, and so to the back end.
static void forget_payloads(const struct Nest *nest, char *at, long bytes) {
  for (char *end = at + bytes; nest->is_float && at < end; at += nest->bytes)
    if (nest->bytes == 4 ? isnan(*(float *)at) : isnan(*(double *)at)) memset(at, -1, nest->bytes);
}

static int agree(int index, int round) {
  const struct Nest *nest = stock + index;
  enum Data data = round % KINDS;
  struct Call call = {.dims = nest->dims ? nest->dims : below(9) ? below(7) : 17 + below(120), .step = 1 + below(5)};
  call.m = nest->m ? nest->m : below(8) ? below(20) : 90 + below(200);
  do call.n = below(3) ? below(70) : below(300);
  while (call.n * (call.m + 3) * (call.dims + 1) > 8 * MOST_ELEMENTS || call.n * call.m > MOST_ELEMENTS);
  call.stride = below(8) ? call.n + below(3) : below(3);
  call.limit = below(3) ? 1 << 20 : below(call.n * call.m + 1);
  long n = call.n, size = nest->bytes, elements = (call.m + call.dims + 6) * (n + 3) + 140;
  long bytes[AREAS] = {elements * size,           (call.m + 1) * (call.dims + 1) * size, 2 * n * size,
                       n * nest->place_bytes,     n + call.m,                            (n + 500) * sizeof(int),
                       call.m * sizeof(void *)};
  char *at[AREAS];
  for (int area = 0; area < AREAS; area++) at[area] = areas[area] + ROOM - bytes[area], memset(before[area], 0, bytes[area]);
  fill(nest, before[A], elements, data), fill(nest, before[WEIGHT], bytes[WEIGHT] / size, below(2) ? data : TIES);
  fill(nest, before[VALUE], 2 * n, data);
  for (long i = 0, dense = below(3); i < n + call.m; i++) before[LIVE][i] = dense == 2 || (dense ? below(2) : i < n / 2);
  long rows[300], overlap = below(4) ? -1L : below(elements - 2 * n), sharer = below(3);
  for (long k = 0; k < call.m; k++) rows[k] = below(call.m) * n * size;

  long result[2];
  double total[2];
  char *a = at[A];
  for (int build = -1; build < 2; build++) {
    for (long k = 0; k < call.m; k++) ((char **)before[ROWS])[k] = a + rows[k];
    for (int area = 0; area < AREAS; area++) memcpy(at[area], before[area] + (area == A ? at[A] - a : 0), bytes[area]);
    struct Call own = call;
    own.a = a, own.weight = at[WEIGHT], own.rows = (void **)at[ROWS], own.value = at[VALUE], own.place = at[PLACE];
    own.live = (unsigned char *)at[LIVE], own.list = (int *)at[LIST];
    if (overlap >= 0 && sharer) own.value = a + overlap * size;
    if (overlap >= 0 && !sharer && n > 2 && bytes[WEIGHT] < n * size) own.weight = at[VALUE] + overlap % (n - 2) * size;
    sprintf(current, "nest %d, build %d, round %d, n %ld, m %ld, dims %d", index, build, round, n, call.m, call.dims);
    lowest = highest = 0;
    long returned = (build < 0 ? traced : build ? rewritten : stock)[index].search(&own);
    if (build >= 0) {
      result[build] = returned, total[build] = isnan(own.total) ? 0 : own.total;
      forget_payloads(nest, at[A], bytes[A]), forget_payloads(nest, at[VALUE], bytes[VALUE]);
      for (int area = 0; area < AREAS; area++) memcpy(after[build][area], at[area], bytes[area]);
    } else if (overlap < 0 && lowest) {
      long skipped = lowest - a;
      bytes[A] = highest + size - lowest;
      at[A] = below(3) ? areas[A] + ROOM - bytes[A] : areas[A], a = at[A] - skipped;
    }
  }
  int differs = result[0] != result[1] || memcmp(total, total + 1, sizeof *total) ? AREAS : -1;
  for (int area = 0; area < AREAS; area++) differs = memcmp(after[0][area], after[1][area], bytes[area]) ? area : differs;
  if (differs >= 0) printf("%s: area %d differs\n", current, differs);
  return differs < 0;
}

int main(void) {
  for (int area = 0; area < AREAS; area++) {
    areas[area] = (char *)mmap(0, ROOM + 2 * FENCE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) + FENCE;
    mprotect(areas[area], ROOM, PROT_READ | PROT_WRITE);
  }
  signal(SIGSEGV, on_fault), setbuf(stdout, 0);
  for (int index = 0; stock[index].search; index++)
    for (int round = 0; round < ROUNDS && agree(index, round); round++) {}
}

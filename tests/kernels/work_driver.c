// Runs two builds of the generated loops, with work that does its worst. Prints the loops that differ.
#include "work_driver.h"
#include <math.h>
#include <setjmp.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>

extern const struct Entry stock[], rewritten[];

enum Data { RANDOM, TIES, RISING, FALLING, SPECIAL, KINDS };
enum Mischief { NONE, LOOSENS, SPOILS, SHORTENS, MOVES, SKIPS, ESCAPES, MISCHIEFS };
enum Area { KEYS, MOVED_KEYS, TOP, MOVED_TOP, OTHER, PARENT, ORDER, BITS, AREAS };
enum { MOST = 3000, MOST_K = 9, PAGE = 4096, ROOM = 1 << 15, FENCE = 1 << 16 };

static uint64_t seed = 1;
static unsigned below(unsigned limit) { return ((seed = seed * 6364136223846793005u + 1442695040888963407u) >> 33) % limit; }

static char *areas[AREAS];
static void allow(enum Area area, int access) { mprotect(areas[area], ROOM, access); }

// A copy of `bytes` that ends at unmapped memory.
static void *fenced(enum Area area, const void *from, long bytes) {
  if (!areas[area]) areas[area] = mmap(0, ROOM + FENCE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  allow(area, PROT_READ | PROT_WRITE);
  return memcpy(areas[area] + ROOM - bytes, from, bytes);
}

static struct Trial {
  const struct Entry *entry;
  enum Mischief mischief;
  long length, from, mapped;
  int k;
  char keys[MOST * 8], other[MOST * 8], top[MOST_K * 8], bits[MOST / 8 + 32];
  int parent[MOST];
  unsigned order[MOST];
} trial;

static struct Outcome {
  long result, calls, last_call, progress;
  uint64_t history;
  char keys[MOST * 8], other[MOST * 8], top[MOST_K * 8];
  int parent[MOST];
} outcomes[2], *now;
static jmp_buf escape;

void work(struct Job *job, const void *key, long at, long *counter) {
  int bytes = trial.entry->bytes;
  char *top = job->top;
  now->history = now->history * 1000003 + at * 31 + job->progress, now->last_call = at;
  memmove(top + bytes, top, (job->k - 1) * bytes), memcpy(top, key, bytes);
  if (++now->calls % 7 != 6) return;
  switch (trial.mischief) {
  case LOOSENS: memcpy(top, trial.top, job->k * bytes); break;
  case SPOILS: memcpy((char *)job->keys + (at + now->calls) % trial.length * bytes, trial.other + at * bytes, bytes); break;
  case SHORTENS: job->length -= job->length / 4; break;
  case SKIPS: if (counter && !trial.entry->descends) *counter += 3; break;
  case ESCAPES: if (now->calls > 12) longjmp(escape, 1); break;
  case MOVES:
    if (!trial.entry->reloads) break;
    int is_back = now->calls / 7 % 2;
    job->keys = fenced(is_back ? KEYS : MOVED_KEYS, job->keys, trial.length * bytes), allow(is_back ? MOVED_KEYS : KEYS, PROT_NONE);
    job->top = fenced(is_back ? TOP : MOVED_TOP, top, job->k * bytes), allow(is_back ? MOVED_TOP : TOP, PROT_NONE);
  default: break;
  }
}

static void put(void *array, long at, double value) {
  float narrow = value;
  int64_t whole = fabs(value) < 1e9 ? value : 0;
  const void *bits = !trial.entry->is_float ? (void *)&whole : trial.entry->bytes == 4 ? (void *)&narrow : &value;
  memcpy((char *)array + at * trial.entry->bytes, bits, trial.entry->bytes);
}

static double element(enum Data data, long at) {
  double specials[] = {NAN, INFINITY, -INFINITY, -0.0, 0};
  switch (data) {
  case TIES: return below(3);
  case RISING: return at / 3;
  case FALLING: return (MOST - at) / 3;
  default: return data == SPECIAL && !below(200) ? specials[below(5)] : below(20000) - 10000.0;
  }
}

// With `stock_parent`, the pages of parents that the original leaves alone cannot be written.
static void run(const struct Entry *entry, struct Outcome *outcome, const int *stock_parent) {
  long bytes = trial.mapped * entry->bytes, parent_bytes = trial.mapped * sizeof(int);
  static struct Job job;
  job = (struct Job){fenced(KEYS, trial.keys, bytes), fenced(OTHER, trial.other, trial.length * entry->bytes),
                     fenced(TOP, trial.top, trial.k * entry->bytes), trial.length, trial.from, -1, trial.k,
                     fenced(PARENT, trial.parent, parent_bytes), fenced(ORDER, trial.order, trial.mapped * sizeof(int)),
                     fenced(BITS, trial.bits, (trial.from + trial.mapped + 63) / 64 * 8)};
  for (long end = parent_bytes; stock_parent && end >= PAGE; end -= PAGE)
    if (!memcmp((char *)stock_parent + end - PAGE, (char *)trial.parent + end - PAGE, PAGE))
      mprotect((char *)job.parent + end - PAGE, PAGE, PROT_READ);
  now = memset(outcome, 0, sizeof *outcome);
  if (!setjmp(escape)) now->result = entry->search(&job);
  else now->result = -7;
  now->progress = job.progress;
  memcpy(now->keys, job.keys, bytes), memcpy(now->other, job.other, trial.length * entry->bytes);
  memcpy(now->top, job.top, trial.k * entry->bytes), memcpy(now->parent, job.parent, parent_bytes);
}

static int agree(int index, enum Data data, enum Mischief mischief) {
  trial.entry = stock + index, trial.mischief = mischief, trial.k = 1 + below(MOST_K), trial.from = below(70);
  trial.mapped = trial.length = below(4) ? 500 + below(MOST - 500) : 1 + below(600);
  for (long at = 0, sparse = below(3); at < trial.length; at++) {
    put(trial.keys, at, element(data, at)), put(trial.other, at, element(RANDOM, at) + (at < 1500 ? 0 : 20000));
    trial.parent[at] = below(sparse ? 2 : 40), trial.order[at] = below(trial.length);
  }
  for (unsigned at = 0, sparse = below(3); at < sizeof trial.bits; at++) trial.bits[at] = sparse || !below(9) ? below(256) : 0;
  for (int at = 0, first = below(trial.length); at < trial.k; at++) put(trial.top, at, element(data, first));
  run(stock + index, outcomes, 0);
  if (outcomes->result == -7 && !trial.entry->descends) {
    // The length promises more than is there, which the original never finds out.
    trial.mapped = outcomes->last_call + 1;
    run(stock + index, outcomes, 0);
  }
  run(rewritten + index, outcomes + 1, outcomes->parent);
  if (!memcmp(outcomes, outcomes + 1, sizeof *outcomes)) return 1;
  printf("loop %d, data %d, mischief %d, %ld keys: %ld after %ld calls, but %ld after %ld\n", index, data, mischief,
         trial.length, outcomes[0].result, outcomes[0].calls, outcomes[1].result, outcomes[1].calls);
  return 0;
}

int main(void) {
  for (int index = 0; stock[index].search; index++)
    for (int round = 0; round < 2 * KINDS * MISCHIEFS && agree(index, round % KINDS, round % MISCHIEFS); round++) {}
}

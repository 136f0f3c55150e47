// Samples itself and writes a perf.data to standard output, because `perf record` needs privileges.
// Of the samples, 20% are in `warm`, 50% in the search of `hot`, and 30% in the other loop of `hot`.
#define _GNU_SOURCE
#include <linux/perf_event.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/time.h>
#include <unistd.h>

long warm(const float *values, long count);
long hot(const int *values, long count, volatile int *waste);

enum { SAMPLES = 1000, COUNT = 1 << 16, HEADER_ATTR = 64 };
extern char __executable_start[], etext[];
static float floats[COUNT];
static int integers[COUNT];
static uint64_t addresses[SAMPLES];
static volatile int taken;

static void take(int signal, siginfo_t *info, void *context) {
  mcontext_t *registers = &((ucontext_t *)context)->uc_mcontext;
  if (taken < SAMPLES)
#ifdef __x86_64__
    addresses[taken++] = registers->gregs[REG_RIP];
#else
    addresses[taken++] = registers->pc;
#endif
}

static void put(uint32_t type, const void *body, size_t size) {
  struct perf_event_header header = {type, PERF_RECORD_MISC_USER, sizeof header + size};
  fwrite(&header, sizeof header, 1, stdout);
  fwrite(body, size, 1, stdout);
}

int main(void) {
  sigaction(SIGALRM, &(struct sigaction){.sa_sigaction = take, .sa_flags = SA_SIGINFO | SA_RESTART}, NULL);
  setitimer(ITIMER_REAL, &(struct itimerval){{0, 200}, {0, 200}}, NULL);
  while (taken < 200)
    warm(floats, COUNT);
  while (taken < 700)
    hot(integers, COUNT, &(int){0});
  while (taken < SAMPLES)
    hot(integers, 1, &(int){COUNT});

  fwrite("PERFILE2\20\0\0\0\0\0\0\0", 16, 1, stdout);
  struct perf_event_attr event = {.type = PERF_TYPE_SOFTWARE, .size = PERF_ATTR_SIZE_VER0};
  event.sample_type = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_PERIOD;
  put(HEADER_ATTR, &event, event.size);
  struct {
    uint32_t process, thread;
    uint64_t start, size, offset;
    char path[1024];
  } mapping = {1, 1, (uint64_t)__executable_start, etext - __executable_start};
  readlink("/proc/self/exe", mapping.path, sizeof mapping.path - 1);
  put(PERF_RECORD_MMAP, &mapping, sizeof mapping);
  for (int i = 0; i < SAMPLES; i++)
    put(PERF_RECORD_SAMPLE, (uint64_t[]){addresses[i], 1ull << 32 | 1, 1}, 24);
}

// The child process of `argvec check` and `argvec bench`. It places inputs in memory, calls the compiled code and says
// what happened; `runner.rs` makes the inputs and draws the conclusions. It is C so that a cross compiler can build it
// for an emulator.
//
// A buffer arrives as a tape that repeats for ever in both directions. The traced original first runs on the tapes
// alone, and shows which span of each it touches. Only that span is then put against a guard page, for both versions.
#define _GNU_SOURCE
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <time.h>
#include <unistd.h>

// These types mirror those of `protocol.rs`.
typedef int64_t Word;
enum Command { COMPARE, LOAD, TIME };
enum Side { TRACED, AFTER, BEFORE };
enum End { RETURNED, ABORTED, ESCAPED, UNDEFINED, FAULTED, ENDLESS, ILLEGAL, TIMED_OUT, STRAYED };
enum Phase { IDLE, TRACING, RECORDING, WATCHING };
enum Use { TOUCHED = 1, WRITTEN = 2 };
enum Placement { AT_END, AT_START };
typedef struct {
  Word command, function, first_site, sites, count, size;
} Request;
typedef struct {
  Word tape_size, least, floor, ceiling, alignment, placement, unshared;
} Buffer;
typedef struct {
  Word buffer, offset, target, target_offset;
} Pointer;
typedef struct {
  Word fuel, hollow, buffers, pointers;
} Input;
typedef struct {
  Word before, after, steps, poisoned, strayed, differs;
} Outcome;
typedef void (*Entry)(char *frame);

enum {
  GUARD = 1 << 16,
  MARGIN = 64,
  CHUNK = 256,
  MOST_BUFFERS = 64,
  MOST_STACK = 1 << 26,
  TICK_MICROSECONDS = 100000,
  MINUTE = 600
};

// One buffer of the current input. Offsets count from the origin, which is where its pointer points.
typedef struct {
  const Buffer *buffer;
  const char *tape;
  char *origin;
  Word low, high;               // what the original touched
  Word filled_low, filled_high; // what holds the tape
} Slot;

// What the compiled code refers to.
unsigned char argvec_marks[1 << 20];
unsigned char argvec_undefined[256];
unsigned char argvec_poisoned;

static char *arena;
static Word slot_bits, slot_count;
static Slot slots[MOST_BUFFERS];
static const Input *input;
static const Pointer *pointers;
static Word fuel, strayed;
static enum Phase phase;
static struct {
  char *bytes;
  Word capacity;
} uses[MOST_BUFFERS]; // for each filled byte, what the original did with it
static volatile Word ticks_left;
static volatile sig_atomic_t running;
static sigjmp_buf recovery;
static FILE *replies;

_Noreturn void argvec_stop(Word end) { siglongjmp(recovery, (int)end); }

void argvec_require(Word holds) {
  if (!holds)
    argvec_stop(UNDEFINED);
}

static void on_signal(int signal) {
  if (signal == SIGPROF && (!running || --ticks_left > 0))
    return;
  if (!running)
    _exit(1);
  argvec_stop(signal == SIGPROF ? TIMED_OUT : signal == SIGILL ? ILLEGAL : FAULTED);
}

static char *slot_start(Word index) { return arena + (index << slot_bits) + GUARD; }
static char *slot_end(Word index) { return arena + ((index + 1) << slot_bits) - GUARD; }
static Word smaller(Word a, Word b) { return a < b ? a : b; }
static Word larger(Word a, Word b) { return a > b ? a : b; }
static char *align_down(char *address, Word alignment) { return address - ((uintptr_t)address & (alignment - 1)); }

static void *resize(void *memory, Word size) {
  if (!(memory = realloc(memory, size + 1)))
    _exit(1);
  return memory;
}

static void unroll_tape(const Slot *slot, Word from, Word to) {
  Word size = slot->buffer->tape_size;
  for (Word start = (from % size + size) % size; from < to; from += size - start, start = 0)
    memcpy(slot->origin + from, slot->tape + start, smaller(size - start, to - from));
}

// Gives every buffer its first contents.
static void fill(void) {
  for (Word at = 0; at < input->buffers; at++)
    unroll_tape(&slots[at], slots[at].filled_low, slots[at].filled_high);
  for (const Pointer *pointer = pointers; pointer < pointers + input->pointers; pointer++) {
    const Slot *slot = &slots[pointer->buffer];
    char *target = slots[pointer->target].origin + pointer->target_offset;
    if (pointer->offset >= slot->filled_low && pointer->offset + (Word)sizeof target <= slot->filled_high)
      memcpy(slot->origin + pointer->offset, &target, sizeof target);
  }
}

// Records a use of bytes that are in place, or looks whether the original made it too.
static void use(char *address, uint64_t size, enum Use kind) {
  uint64_t index = (uint64_t)(address - arena) >> slot_bits;
  if (index >= (uint64_t)input->buffers || size == 0 || (kind == WRITTEN && slots[index].buffer->unshared))
    return;
  const Slot *slot = &slots[index];
  uint64_t from = address - slot->origin - slot->filled_low, filled = slot->filled_high - slot->filled_low;
  if (from > filled || size > filled - from)
    argvec_stop(phase == RECORDING ? FAULTED : STRAYED);
  for (char *byte = uses[index].bytes + from; size > 0; size--, byte++)
    if (phase == RECORDING)
      *byte |= kind;
    else
      strayed |= !(*byte & kind);
}

// The traced original calls this in front of every access.
void argvec_touch(char *address, uint64_t size, uint64_t alignment) {
  if (phase == RECORDING && input->hollow)
    use(address, size, TOUCHED);
  if (phase != TRACING)
    return;
  if (--fuel < 0)
    argvec_stop(ENDLESS);
  uint64_t index = (uint64_t)(address - arena) >> slot_bits;
  if (index >= (uint64_t)slot_count || size == 0)
    return;
  if (index >= (uint64_t)input->buffers || size >> slot_bits)
    argvec_stop(FAULTED);
  if ((uintptr_t)address & (alignment - 1))
    argvec_stop(UNDEFINED);
  Slot *slot = &slots[index];
  Word from = address - slot->origin, to = from + (Word)size;
  slot->low = smaller(slot->low, from);
  slot->high = larger(slot->high, to);
  if (from < slot->buffer->floor || to > slot->buffer->ceiling)
    argvec_stop(FAULTED);
  if (from < slot->filled_low) {
    unroll_tape(slot, from - CHUNK, slot->filled_low);
    slot->filled_low = from - CHUNK;
  }
  if (to > slot->filled_high) {
    unroll_tape(slot, slot->filled_high, to + CHUNK);
    slot->filled_high = to + CHUNK;
  }
}

// Both versions call this in front of every write. Writing a byte's own value back can still undo another thread's
// work.
void argvec_write(char *address, uint64_t size) {
  if (phase >= RECORDING)
    use(address, size, WRITTEN);
}

// Sets every bit that the original did not touch, which makes NaNs, and unmaps every such page. Says whether any is.
static int hollow_out(const Slot *slot, const char *used) {
  Word page = sysconf(_SC_PAGESIZE), unused = 0, has_holes = 0;
  for (Word at = slot->filled_low; at < slot->filled_high; at++) {
    int exists = (*used++ & TOUCHED) || (at >= 0 && at < slot->buffer->least);
    unused = exists ? 0 : unused + 1;
    if (!exists)
      slot->origin[at] = -1;
    if (unused >= page && ((uintptr_t)(slot->origin + at + 1) & (page - 1)) == 0)
      has_holes |= !mprotect(slot->origin + at + 1 - page, page, PROT_NONE);
  }
  return (int)has_holes;
}

// Calls `entry` on each of `count` frames in turn from `first`, `calls` times in all.
static Word run(Entry entry, char **frames, Word count, Word first, Word calls, Word ticks) {
  ticks_left = ticks;
  int end = sigsetjmp(recovery, 0);
  if (end == RETURNED) {
    running = 1;
    for (Word left = calls, at = first; left > 0; left--, at = at + 1 < count ? at + 1 : 0)
      entry(frames[at]);
  }
  running = 0;
  return end;
}

static Word run_input(Entry entry, Word hollow) {
  fill();
  int has_holes = 0;
  for (Word at = 0; at < input->buffers && hollow; at++)
    has_holes |= hollow_out(&slots[at], uses[at].bytes);
  // A second, and a microsecond for each step that the original may take.
  Word end = run(entry, &slots[0].origin, 1, 0, 1, 10 + input->fuel / TICK_MICROSECONDS);
  for (Word at = 0; at < input->buffers && has_holes; at++)
    mprotect(slot_start(at), slot_end(at) - slot_start(at), PROT_READ | PROT_WRITE);
  return end;
}

// Makes the input at `bytes` the current one, and returns what follows it.
static const char *select_input(const char *bytes) {
  input = (const Input *)bytes;
  pointers = (const Pointer *)(input + 1);
  bytes = (const char *)(pointers + input->pointers);
  for (Word at = 0; at < input->buffers; at++) {
    slots[at].buffer = (const Buffer *)bytes;
    slots[at].tape = bytes + sizeof(Buffer);
    bytes = slots[at].tape + ((slots[at].buffer->tape_size + 7) & ~7);
  }
  return bytes;
}

// Finds the span of each buffer that the original touches.
static Outcome trace(Entry traced) {
  for (Word at = 0; at < input->buffers; at++) {
    Slot *slot = &slots[at];
    slot->origin = slot_start(at) + ((Word)1 << (slot_bits - 2));
    slot->low = slot->buffer->least ? 0 : INT64_MAX;
    slot->high = slot->buffer->least ? slot->buffer->least : INT64_MIN;
    slot->filled_low = 0;
    slot->filled_high = larger(slot->buffer->tape_size, slot->buffer->least);
  }
  fuel = input->fuel;
  phase = TRACING;
  argvec_poisoned = 0;
  Word end = run_input(traced, 0);
  phase = IDLE;
  for (Word at = 0; at < input->buffers; at++)
    if (slots[at].low > slots[at].high)
      slots[at].low = slots[at].high = 0;
  return (Outcome){.before = end, .after = end, .steps = input->fuel - fuel, .poisoned = argvec_poisoned};
}

// Moves each span against a guard page, or to some distance from one.
static void place(void) {
  for (Word at = 0; at < input->buffers; at++) {
    Slot *slot = &slots[at];
    Word placement = slot->buffer->placement, alignment = slot->buffer->alignment;
    char *origin = placement == AT_END ? slot_end(at) - slot->high
                                       : slot_start(at) + placement - AT_START - slot->low + alignment - 1;
    slot->origin = align_down(origin, alignment);
    slot->filled_low = larger(slot->low - MARGIN, slot_start(at) - slot->origin);
    slot->filled_high = smaller(slot->high + MARGIN, slot_end(at) - slot->origin);
    Word size = slot->filled_high - slot->filled_low;
    if (size >= uses[at].capacity)
      uses[at].bytes = resize(uses[at].bytes, uses[at].capacity = 2 * size + 1);
    memset(uses[at].bytes, 0, size);
  }
}

static void reply(const void *bytes, Word size) { fwrite(bytes, 1, size, replies); }

static void reply_spans(void) {
  for (const Slot *slot = slots; slot < slots + input->buffers; slot++)
    reply((Word[]){(Word)slot->origin, slot->low, slot->high, slot->filled_low, slot->filled_high}, 5 * sizeof(Word));
}

// The contents of all buffers, end to end.
typedef struct {
  char *bytes;
  Word size, capacity;
} Image;

static void capture(Image *image) {
  image->size = 0;
  for (const Slot *slot = slots; slot < slots + input->buffers; slot++) {
    Word size = slot->filled_high - slot->filled_low;
    if (image->size + size >= image->capacity)
      image->bytes = resize(image->bytes, image->capacity = 2 * (image->size + size));
    memcpy(image->bytes + image->size, slot->origin + slot->filled_low, size);
    image->size += size;
  }
}

static __attribute__((noinline)) void scribble_on_stack(void) {
  char below[1 << 15];
  memset(below, 0xa5, sizeof below);
  __asm__ volatile("" : : "r"(below) : "memory");
}

// Runs both versions on the current input. Returns whether to go on to the next.
static int compare(const Request *request, Entry traced, Entry stock, Entry rewritten) {
  static Image before, after, plain, again;
  Outcome outcome = trace(traced);
  unsigned char *marks = memset(argvec_marks + request->first_site, 0, request->sites);
  if (outcome.before <= ABORTED) {
    place();
    phase = RECORDING;
    outcome.before = outcome.after = run_input(traced, 0);
  }
  if (outcome.before <= ABORTED && (stock || input->hollow))
    outcome.before = outcome.after = run_input(stock ? stock : traced, input->hollow);
  if (outcome.before <= ABORTED) {
    capture(&before);
    memset(marks, 0, request->sites);
    phase = WATCHING;
    strayed = 0;
    outcome.after = run_input(rewritten, input->hollow);
    capture(&after);
    outcome.differs =
        outcome.before == RETURNED && outcome.after == RETURNED && memcmp(before.bytes, after.bytes, after.size);
    outcome.strayed = strayed;
  }
  phase = IDLE;
  reply(&outcome, sizeof outcome);
  reply(marks, request->sites);
  reply_spans();
  if (outcome.differs) {
    // Bytes that change with the value of `undef` are no result.
    run_input(traced, input->hollow);
    capture(&plain);
    memset(argvec_undefined, 0xa5, sizeof argvec_undefined);
    scribble_on_stack();
    run_input(traced, input->hollow);
    capture(&again);
    for (Word at = 0; at < again.size; at++)
      again.bytes[at] ^= plain.bytes[at] ^ before.bytes[at];
    memset(argvec_undefined, 0, sizeof argvec_undefined);
    reply(before.bytes, before.size);
    reply(after.bytes, after.size);
    reply(again.bytes, again.size);
  }
  return outcome.after != TIMED_OUT;
}

// The inputs that are being timed, packed as an allocator would, and a copy to restore them from.
static struct {
  char *memory, *copy, **frames;
  Word size, count, next;
} loaded;

static void load(const Request *request, const char *bytes, Entry traced) {
  Word copies = *(const Word *)bytes;
  bytes += sizeof copies;
  Slot *traces = resize(NULL, request->count * slot_count * (Word)sizeof(Slot));
  const char **starts = resize(NULL, request->count * (Word)sizeof *starts);
  Word size = 0, kept = 0;
  for (Word left = request->count; left > 0; left--) {
    starts[kept] = bytes;
    bytes = select_input(bytes);
    if (trace(traced).before != RETURNED)
      continue;
    for (Word at = 0; at < input->buffers; at++)
      size += slots[at].high - slots[at].low + slots[at].buffer->alignment + MARGIN;
    memcpy(traces + kept++ * slot_count, slots, slot_count * sizeof(Slot));
  }
  loaded.count = kept * copies;
  loaded.next = 0;
  // Code that stops early may read to the end of a page.
  char *next = loaded.memory = resize(loaded.memory, size * copies + GUARD);
  loaded.frames = resize(loaded.frames, loaded.count * (Word)sizeof(char *));
  for (Word index = 0; index < loaded.count; index++) {
    memcpy(slots, traces + index % kept * slot_count, slot_count * sizeof(Slot));
    select_input(starts[index % kept]);
    for (Slot *slot = slots; slot < slots + input->buffers; slot++) {
      Word alignment = larger(slot->buffer->alignment, 16);
      slot->origin = align_down(next - slot->low + alignment - 1, alignment);
      slot->filled_low = slot->low;
      slot->filled_high = slot->high;
      next = slot->origin + slot->high;
    }
    fill();
    loaded.frames[index] = slots[0].origin;
  }
  loaded.size = next - loaded.memory;
  free(loaded.copy);
  loaded.copy = NULL;
  reply(&loaded.count, sizeof loaded.count);
  free(traces);
  free((void *)starts);
}

static Word nanoseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000000000 + now.tv_nsec;
}

static void time_calls(Entry entry, Word calls, Word warm_up, Word restore) {
  if (restore && !loaded.copy)
    loaded.copy = memcpy(resize(NULL, loaded.size), loaded.memory, loaded.size);
  if (warm_up)
    run(entry, loaded.frames, loaded.count, 0, loaded.count, MINUTE);
  if (restore)
    memcpy(loaded.memory, loaded.copy, loaded.size);
  Word start = nanoseconds();
  Word end = run(entry, loaded.frames, loaded.count, loaded.next, calls, MINUTE);
  reply((Word[]){end, nanoseconds() - start}, 2 * sizeof(Word));
  loaded.next = (loaded.next + calls) % loaded.count;
}

// The code can allocate nothing, so the arena and the stack bound its memory.
static int set_up(void) {
  static char signal_stack[1 << 16];
  arena = mmap(NULL, slot_count << slot_bits, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  int failed = arena == MAP_FAILED;
  for (Word at = 0; at < slot_count && !failed; at++)
    failed = mprotect(slot_start(at), slot_end(at) - slot_start(at), PROT_READ | PROT_WRITE);
  failed |= sigaltstack(&(stack_t){.ss_sp = signal_stack, .ss_size = sizeof signal_stack}, NULL);
  struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_ONSTACK | SA_NODEFER | SA_RESTART};
  const int signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT, SIGPROF};
  for (size_t at = 0; at < sizeof signals / sizeof *signals; at++)
    failed |= sigaction(signals[at], &action, NULL);
  struct timeval tick = {.tv_usec = TICK_MICROSECONDS};
  failed |= setitimer(ITIMER_PROF, &(struct itimerval){tick, tick}, NULL);
  struct rlimit stack;
  failed |= getrlimit(RLIMIT_STACK, &stack);
  stack.rlim_cur = stack.rlim_cur < MOST_STACK ? stack.rlim_cur : MOST_STACK;
  return !(failed | setrlimit(RLIMIT_STACK, &stack) | setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}));
}

// Answers the requests on standard input until it ends. `tables` holds the entries of each side.
_Noreturn void argvec_serve(const Entry *const *tables) {
  FILE *requests = fdopen(STDIN_FILENO, "r");
  replies = fdopen(STDOUT_FILENO, "w");
  if (!requests || !replies || setvbuf(replies, resize(NULL, GUARD), _IOFBF, GUARD) ||
      !fread(&slot_bits, sizeof slot_bits, 1, requests) || !fread(&slot_count, sizeof slot_count, 1, requests) ||
      !set_up())
    _exit(1);
  reply(&slot_count, sizeof slot_count);
  char *body = NULL;
  Word capacity = 0;
  for (Request request; !fflush(replies) && fread(&request, sizeof request, 1, requests);) {
    if (request.size >= capacity)
      body = resize(body, capacity = request.size + 1);
    if (fread(body, 1, request.size, requests) != (size_t)request.size)
      break;
    Entry traced = tables[TRACED][request.function], stock = tables[BEFORE] ? tables[BEFORE][request.function] : NULL;
    if (request.command == COMPARE) {
      const char *next = body;
      for (Word left = request.count, going = 1; left > 0 && going; left--) {
        next = select_input(next);
        going = compare(&request, traced, stock, tables[AFTER][request.function]);
      }
    } else if (request.command == LOAD) {
      load(&request, body, traced);
    } else {
      const Word *words = (const Word *)body;
      time_calls(tables[words[0]][request.function], request.count, words[1], words[2]);
    }
  }
  _exit(0);
}

#ifdef ARGVEC_STANDALONE
extern const Entry argvec_traced[], argvec_after[], argvec_before[] __attribute__((weak));
int main(void) { argvec_serve((const Entry *const[]){argvec_traced, argvec_after, argvec_before}); }
#endif

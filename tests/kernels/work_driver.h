// What the generated loops with work and their driver share.
struct Job {
  void *keys, *other, *top;
  long length, from, progress;
  int k, *parent;
  const unsigned *order;
  const void *bits;
};

struct Entry {
  long (*search)(struct Job *);
  int bytes, is_float, reloads, descends;
};

// Takes `key` into the list, and may change whatever the loop loads again, or not come back.
void work(struct Job *job, const void *key, long at, long *counter);

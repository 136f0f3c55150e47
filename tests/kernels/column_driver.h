// What the generated nests share with their driver.
struct Call {
  void *a, *weight, **rows, *value, *place;
  unsigned char *live;
  int *list;
  long n, m, stride, limit;
  int dims, step;
  double total;
};

typedef long Search(struct Call *);
struct Nest {
  Search *search;
  int bytes, is_float, place_bytes, m, dims;
};

// The traced build tells the driver which elements of `a` the source reads, so that all others can be unmapped.
#ifdef TRACED
void *trace(const void *address);
#define READ(element) (*(T *)trace(&(element)))
#else
#define READ(element) (element)
#endif

// What the generated nests and their driver share.
struct Entry {
  void *search;
  int bytes, is_float, dims, padding, slides, has_holes;
};

// Every key type: its name, its C type and NumPy's number for it.
#include <stdint.h>

#define FOR_EACH_KEY(X)                                                        \
  X(u8, uint8_t, NPY_UINT8)                                                    \
  X(i8, int8_t, NPY_INT8)                                                      \
  X(u16, uint16_t, NPY_UINT16)                                                 \
  X(i16, int16_t, NPY_INT16)                                                   \
  X(u32, uint32_t, NPY_UINT32)                                                 \
  X(i32, int32_t, NPY_INT32)                                                   \
  X(u64, uint64_t, NPY_UINT64)                                                 \
  X(i64, int64_t, NPY_INT64)                                                   \
  X(f32, float, NPY_FLOAT32)                                                   \
  X(f64, double, NPY_FLOAT64)

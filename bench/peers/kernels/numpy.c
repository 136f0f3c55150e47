// Calls the C routine behind ndarray.argmin directly, so that none of Python's overhead is timed.
#define NPY_NO_DEPRECATED_API NPY_2_0_API_VERSION
#include <Python.h>
#include <numpy/arrayobject.h>

#include "keys.h"

static PyArray_ArgFunc *routines[NPY_NTYPES_LEGACY];

// Returns the version, or null after printing why NumPy does not load.
const char *start(void) {
  PyConfig config;
  PyConfig_InitIsolatedConfig(&config);
  PyConfig_SetBytesString(&config, &config.home, PREFIX);
  if (PyStatus_Exception(Py_InitializeFromConfig(&config))) return NULL;
  import_array1(NULL);
#define FIND(key, T, number) routines[number] = PyDataType_GetArrFuncs(PyArray_DescrFromType(number))->argmin;
  FOR_EACH_KEY(FIND)
  return PyUnicode_AsUTF8(PyObject_GetAttrString(PyImport_ImportModule("numpy"), "__version__"));
}

#define ARGMIN(key, T, number)                                                 \
  int64_t argmin_##key(T *a, void *b, int64_t n, T *out) {                     \
    npy_intp at;                                                               \
    routines[number](a, n, &at, NULL);                                         \
    *out = a[at];                                                              \
    return at;                                                                 \
  }
FOR_EACH_KEY(ARGMIN)

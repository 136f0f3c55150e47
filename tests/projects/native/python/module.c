#define PY_SSIZE_T_CLEAN
#include <Python.h>

#include "../quietest.c"

static PyObject *find(PyObject *module, PyObject *arguments) {
  const char *levels;
  Py_ssize_t size;
  if (!PyArg_ParseTuple(arguments, "y#", &levels, &size))
    return NULL;
  return PyLong_FromSize_t(quietest((const short *)levels, size / sizeof(short)));
}

static PyMethodDef methods[] = {{"find", find, METH_VARARGS}, {NULL}};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "quietest", NULL, -1, methods};

PyMODINIT_FUNC PyInit_quietest(void) { return PyModule_Create(&definition); }

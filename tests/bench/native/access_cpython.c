/* Properties in CPython dicts, where KBEngine keeps them. The keys are interned beforehand, and
 * KBEngine's own look-up of the property and its change hook are left out. */
#include <Python.h>

#include "access.h"
#include "support.h"

struct dicts {
    PyObject **entities;
    size_t count;
    PyObject *key;
};

/* Takes over the value. */
static void store(PyObject *dict, const char *name, PyObject *value)
{
    if (!value || PyDict_SetItemString(dict, name, value) != 0)
        die("CPython could not store %s", name);
    Py_DECREF(value);
}

#define OBJECT_OF_i32 PyLong_FromLong
#define OBJECT_OF_u16 PyLong_FromLong
#define OBJECT_OF_u8 PyLong_FromLong
#define OBJECT_OF_u64 PyLong_FromUnsignedLongLong
#define OBJECT_OF_f32 PyFloat_FromDouble
#define OBJECT_OF_text PyUnicode_FromString
#define STORE(bit, name, kind) store(dict, #name, OBJECT_OF_##kind(values->name));

static PyObject *dict_of(const unit *values)
{
    PyObject *dict = present(PyDict_New());
    UNIT_PROPERTIES(STORE)
    return dict;
}

void cpython_start()
{
    PyConfig config;
    PyConfig_InitIsolatedConfig(&config);
    config.site_import = 0;
    /* Without a name, it would take the library of whichever python3 is on the PATH. */
    PyConfig_SetString(&config, &config.program_name, L"./entdef-bench");
    if (PyStatus_Exception(Py_InitializeFromConfig(&config)))
        die("CPython did not start");
    PyConfig_Clear(&config);
}

dicts *dicts_create(const unit *units, size_t count)
{
    cpython_start();
    dicts *self = allocate(1, sizeof *self);
    *self = (dicts){allocate(count, sizeof(PyObject *)), count,
                    present(PyUnicode_InternFromString("i5"))};
    for (size_t i = 0; i < count; i++)
        self->entities[i] = dict_of(&units[i]);
    return self;
}

void dicts_destroy(dicts *self)
{
    for (size_t i = 0; i < self->count; i++)
        Py_DECREF(self->entities[i]);
    Py_DECREF(self->key);
    Py_Finalize();
    free(self->entities);
    free(self);
}

void dicts_set_all(dicts *self, const int32_t *values)
{
    for (size_t i = 0; i < self->count; i++) {
        PyObject *value = PyLong_FromLong(values[i]);
        if (!value || PyDict_SetItem(self->entities[i], self->key, value) != 0)
            die("CPython could not store a value");
        Py_DECREF(value);
    }
}

int32_t dicts_get(const dicts *self, size_t entity)
{
    return (int32_t)PyLong_AsLong(PyDict_GetItem(self->entities[entity], self->key));
}

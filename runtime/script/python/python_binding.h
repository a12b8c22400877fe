/* The Python binding's own parts. A binding is counted by a capsule, which every proxy and every
 * function of the module holds. Closing lets go of all that the binding holds in turn, which breaks
 * each cycle through it; so its objects need not take part in garbage collection. */
#ifndef ENT_PYTHON_BINDING_H
#define ENT_PYTHON_BINDING_H

#define PY_SSIZE_T_CLEAN
#include <entdef/python.h>

#include "script/quick.h"

/* A slot holds a function as a `void *`, which ISO C does not provide for. */
#define ENT_PYTHON_FUNCTION(function) __extension__(void *)(function)

/* What a binding holds. The classes from ENTITY on are the prelude's. */
typedef enum ent_python_held {
    ENT_PYTHON_FUNCTIONS, /* a list of the callbacks */
    ENT_PYTHON_CLASSES,   /* a list of those for declared names */
    ENT_PYTHON_PRELUDE,   /* its globals */
    ENT_PYTHON_LOOP,
    ENT_PYTHON_PROXY,
    ENT_PYTHON_ENTITY,
    ENT_PYTHON_ARRAY,
    ENT_PYTHON_LIST,
    ENT_PYTHON_MAP,
    ENT_PYTHON_VECTOR,
    ENT_PYTHON_HELD_COUNT
} ent_python_held;

typedef struct ent_python_binding {
    ent_script script; /* first */
    PyObject *capsule; /* which owns this */
    PyObject *held[ENT_PYTHON_HELD_COUNT];
    ent_table class_numbers; /* in CLASSES, from one, by the address of a type or a component */
} ent_python_binding;

typedef struct ent_python_proxy {
    PyObject_HEAD ent_proxy proxy;
    PyObject *parent, *key;
} ent_python_proxy;

static inline ent_python_binding *ent_python_binding_of(const ent_script *script)
{
    return (ent_python_binding *)script;
}

static inline const ent_proxy *ent_python_proxy_of(PyObject *object)
{
    return &((ent_python_proxy *)object)->proxy;
}

/* values.c */
const ent_language *ent_python_language();
bool ent_python_take_any(ent_run *run, PyObject *object, ent_datum *datum);
/* Sets the run's fault as an exception, and returns NULL. */
PyObject *ent_python_raise(const ent_run *run);

/* False, for an exception that is set. */
static inline bool ent_python_raised(ent_run *run)
{
    run->fault = ENT_FAULT_RAISED;
    return false;
}

static inline bool ent_python_is_ascii(PyObject *object)
{
    return PyUnicode_CheckExact(object) && PyUnicode_IS_COMPACT_ASCII(object);
}

/* The datum borrows from the object. This may run the script's code. */
static inline bool ent_python_take(ent_run *run, PyObject *object, ent_datum *datum)
{
    datum->object = object;
    datum->type_name = Py_TYPE(object)->tp_name;
    if (ent_python_is_ascii(object)) {
        datum->form = ENT_FORM_TEXT;
        datum->text.chars = PyUnicode_DATA(object);
        datum->text.size = (size_t)PyUnicode_GET_LENGTH(object);
        return true;
    }
    return ent_python_take_any(run, object, datum);
}

/* ent_script_give, with no call of its own for the usual numbers. */
ENT_INLINE PyObject *ent_python_give(ent_run *run, const ent_datum *datum)
{
    run->fault = ENT_FAULT_RAISED;
    if (datum->form == ENT_FORM_INTEGER && (datum->is_negative || datum->bits <= INT64_MAX))
        return PyLong_FromLongLong((int64_t)datum->bits);
    if (datum->form == ENT_FORM_FLOAT)
        return PyFloat_FromDouble(datum->real);
    return ent_script_give(run, datum);
}

/* proxies.c */
/* A new class of proxies: the first with `base` NULL, and then those below it. */
PyObject *ent_python_new_class(const char *name, PyObject *base);
/* The proxy that an object is, of any binding; or NULL. */
const ent_proxy *ent_python_to_proxy(PyObject *object);
/* `holder` and any `key` are kept if the proxy has a parent. */
PyObject *ent_python_wrap(ent_run *run, const ent_proxy *proxy, PyObject *holder, PyObject *key);

/* The object for what ent_proxy_read found by a step with no text key. */
ENT_INLINE PyObject *ent_python_give_inside(ent_run *run, PyObject *holder,
                                            const ent_script_step *step, const ent_datum *value)
{
    if (value->form != ENT_FORM_HELD)
        return ent_python_give(run, value);
    ent_proxy child = ent_proxy_inside(ent_python_proxy_of(holder), step, value->held.type);
    return ent_python_wrap(run, &child, holder, nullptr);
}

/* loops.c */
PyObject *ent_python_new_loop_class();
/* Puts methods among the prelude's globals, for its classes to take. */
bool ent_python_add_loop_methods(const ent_python_binding *binding);

/* classes.c */
/* Makes a class for each name that the schema declares, for the prelude to put in the module. */
bool ent_python_add_classes(ent_python_binding *binding, PyObject *module);
/* Borrowed. The binding must be open. */
PyObject *ent_python_class_of(const ent_proxy *proxy);
/* Likewise for an entity type, a component or a type; NULL if it has none yet. */
static inline PyObject *ent_python_class_at(const ent_python_binding *binding,
                                            const void *declaration)
{
    uint32_t number = ent_table_get(&binding->class_numbers, (uintptr_t)declaration);
    return number ? PyList_GET_ITEM(binding->held[ENT_PYTHON_CLASSES], number - 1) : nullptr;
}

/* module.c */
bool ent_python_invoke(ent_script *script, const ent_invocation *invocation);
void ent_python_release(ent_script *script);

#endif

/* Iterators over a proxy's items, and the look-ups of a map that raise nothing for a missing key.
 */
#include "python_binding.h"

enum {
    GIVES_KEYS = 1,
    GIVES_VALUES = 2
};

typedef struct iterator {
    PyObject_HEAD PyObject *holder;
    ent_loop *loop;
    int gives;
} iterator;

static void dealloc(PyObject *object)
{
    iterator *self = (iterator *)object;
    PyTypeObject *class = Py_TYPE(object);
    Py_DECREF(self->holder);
    PyMem_Free(self->loop);
    class->tp_free(object);
    Py_DECREF(class);
}

/* A text key must last as long as the proxy, so it is taken from the key's object. */
static PyObject *wrap_entry(ent_run *run, PyObject *holder, ent_proxy *child, PyObject *key)
{
    if (child->key && !(child->key = PyUnicode_AsUTF8(key)))
        return nullptr;
    return ent_python_wrap(run, child, holder, key);
}

/* Takes over both. */
static PyObject *pair_of(PyObject *key, PyObject *value)
{
    PyObject *pair = PyTuple_New(2);
    if (!pair) {
        Py_DECREF(key);
        Py_DECREF(value);
        return nullptr;
    }
    PyTuple_SET_ITEM(pair, 0, key);
    PyTuple_SET_ITEM(pair, 1, value);
    return pair;
}

static PyObject *give_entry(ent_run *run, const iterator *self, const ent_script_step *step,
                            const ent_datum *key, const ent_datum *value)
{
    if (self->gives == GIVES_KEYS)
        return ent_python_give(run, key);
    ent_proxy child;
    PyObject *item = nullptr;
    bool is_held = value->form == ENT_FORM_HELD;
    if (is_held)
        child = ent_proxy_inside(ent_python_proxy_of(self->holder), step, value->held.type);
    else if (!(item = ent_python_give(run, value)))
        return nullptr;
    PyObject *name = ent_python_give(run, key);
    if (name && is_held)
        item = wrap_entry(run, self->holder, &child, name);
    if (name && item && self->gives != GIVES_VALUES)
        return pair_of(name, item);
    if (!name)
        Py_CLEAR(item);
    Py_XDECREF(name);
    return item;
}

static PyObject *next(PyObject *object)
{
    const iterator *self = (iterator *)object;
    const ent_proxy *proxy = ent_python_proxy_of(self->holder);
    ent_loop *loop = self->loop;
    ent_run run;
    run.script = proxy->script;
    for (; loop->done < loop->count; ent_loop_miss(loop)) {
        ent_script_step step;
        ent_datum key, value;
        ent_finding found = ENT_FOUND_FAULT;
        if (ent_loop_next(&run, proxy, loop, &step, &key))
            found = ent_proxy_read(&run, proxy, &step, &value);
        if (found == ENT_FOUND_NOTHING)
            continue;
        PyObject *result = nullptr;
        if (found && self->gives == GIVES_VALUES && !step.key)
            result = ent_python_give_inside(&run, self->holder, &step, &value);
        else if (found)
            result = give_entry(&run, self, &step, &key, &value);
        return result ? result : ent_python_raise(&run);
    }
    return nullptr;
}

PyObject *ent_python_new_loop_class()
{
    PyType_Slot slots[] = {
        {Py_tp_iter, ENT_PYTHON_FUNCTION(PyObject_SelfIter)},
        {Py_tp_iternext, ENT_PYTHON_FUNCTION(next)},
        {Py_tp_dealloc, ENT_PYTHON_FUNCTION(dealloc)},
        {0, nullptr},
    };
    PyType_Spec spec = {
        "entdef.Loop", sizeof(iterator), 0,
        Py_TPFLAGS_DEFAULT | Py_TPFLAGS_IMMUTABLETYPE | Py_TPFLAGS_DISALLOW_INSTANTIATION, slots};
    PyObject *class = PyType_FromSpec(&spec);
    return class || PyErr_Occurred() ? class : PyErr_NoMemory();
}

/* ---- Methods ---- */

static ent_loop *new_loop(ent_run *run, const ent_proxy *proxy)
{
    size_t size = ent_loop_start(run, proxy, nullptr, 0);
    if (!size)
        return nullptr;
    ent_loop *loop = PyMem_Malloc(size);
    if (!loop) {
        ent_script_refused(run, proxy, ENT_ERR_MEMORY);
        return nullptr;
    }
    ent_loop_start(run, proxy, loop, size);
    /* As with Python's own lists, it comes to items that are appended on the way. */
    if (!loop->next_key)
        loop->count = UINT32_MAX;
    return loop;
}

static PyObject *new_iterator(PyObject *holder, int gives)
{
    const ent_proxy *proxy = ent_python_proxy_of(holder);
    ent_run run;
    run.script = proxy->script;
    ent_loop *loop = new_loop(&run, proxy);
    if (!loop)
        return ent_python_raise(&run);
    PyObject *class = ent_python_binding_of(proxy->script)->held[ENT_PYTHON_LOOP];
    iterator *self = PyObject_New(iterator, (PyTypeObject *)class);
    if (!self) {
        PyMem_Free(loop);
        return nullptr;
    }
    self->holder = Py_NewRef(holder);
    self->loop = loop;
    self->gives = gives;
    return (PyObject *)self;
}

static PyObject *iterate_keys(PyObject *holder, PyObject *unused)
{
    (void)unused;
    return new_iterator(holder, GIVES_KEYS);
}

static PyObject *iterate_values(PyObject *holder, PyObject *unused)
{
    (void)unused;
    return new_iterator(holder, GIVES_VALUES);
}

static PyObject *iterate_items(PyObject *holder, PyObject *unused)
{
    (void)unused;
    return new_iterator(holder, GIVES_KEYS | GIVES_VALUES);
}

static PyObject *has_key(PyObject *holder, PyObject *key_object)
{
    ent_run run;
    run.script = ent_python_proxy_of(holder)->script;
    ent_datum key, value;
    ent_proxy child;
    ent_finding found = ENT_FOUND_FAULT;
    if (ent_python_take(&run, key_object, &key))
        found = ent_script_get(&run, ent_python_proxy_of(holder), &key, &child, &value);
    return found ? PyBool_FromLong(found == ENT_FOUND_VALUE) : ent_python_raise(&run);
}

bool ent_python_add_loop_methods(const ent_python_binding *binding)
{
    static const PyMethodDef methods[] = {{"iterate_keys", iterate_keys, METH_NOARGS, nullptr},
                                          {"iterate_values", iterate_values, METH_NOARGS, nullptr},
                                          {"iterate_items", iterate_items, METH_NOARGS, nullptr},
                                          {"has_key", has_key, METH_O, nullptr},
                                          {}};
    bool is_added = true;
    for (const PyMethodDef *each = methods; each->ml_name && is_added; each++) {
        PyObject *method =
            PyDescr_NewMethod((PyTypeObject *)binding->held[ENT_PYTHON_PROXY], (PyMethodDef *)each);
        is_added = method && PyDict_SetItemString(binding->held[ENT_PYTHON_PRELUDE], each->ml_name,
                                                  method) == 0;
        Py_XDECREF(method);
    }
    return is_added;
}

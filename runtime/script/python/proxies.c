/* Proxies as Python objects. The slots go by what the proxy is, never by its class. */
#include "python_binding.h"

/* A run's message is large, and is left unset. */
static ent_run *begin(ent_run *run, PyObject *self)
{
    run->script = ent_python_proxy_of(self)->script;
    return run;
}

ENT_INLINE ent_python_proxy *new_object(PyObject *class_object, const ent_proxy *proxy)
{
    PyTypeObject *class = (PyTypeObject *)class_object;
    ent_python_proxy *self = PyType_IS_GC(class) ? (ent_python_proxy *)class->tp_alloc(class, 0)
                                                 : PyObject_New(ent_python_proxy, class);
    if (!self)
        return nullptr;
    self->proxy = *proxy;
    self->parent = self->key = nullptr;
    Py_INCREF(ent_python_binding_of(proxy->script)->capsule);
    return self;
}

PyObject *ent_python_wrap(ent_run *run, const ent_proxy *proxy, PyObject *holder, PyObject *key)
{
    if (!ent_script_is_open(run, proxy->script))
        return nullptr;
    ent_python_proxy *self = new_object(ent_python_class_of(proxy), proxy);
    run->fault = ENT_FAULT_RAISED;
    if (self && proxy->parent) {
        self->parent = Py_NewRef(holder);
        self->key = Py_XNewRef(key);
    }
    return (PyObject *)self;
}

static PyObject *new_part(const ent_proxy *entity, const ent_instance *instance)
{
    PyObject *class =
        ent_python_class_at(ent_python_binding_of(entity->script), instance->component);
    ent_python_proxy *self = new_object(class, entity);
    if (self) {
        self->proxy.role = ENT_PROXY_PART;
        self->proxy.instance = instance;
    }
    return (PyObject *)self;
}

static void dealloc(PyObject *object)
{
    ent_python_proxy *self = (ent_python_proxy *)object;
    PyTypeObject *class = Py_TYPE(object);
    PyObject *capsule = ent_python_binding_of(self->proxy.script)->capsule;
    Py_XDECREF(self->parent);
    Py_XDECREF(self->key);
    class->tp_free(object);
    Py_DECREF(class);
    Py_DECREF(capsule);
}

/* ---- Keys and attributes ---- */

/* `class_` stands for `class`, where there is no `class_`. The prelude knows the keywords. */
static bool retries_bare(const ent_run *run, PyObject *name, ent_datum *key)
{
    if (run->fault != ENT_FAULT_NAME || key->form != ENT_FORM_TEXT || !run->script->def.world)
        return false;
    PyObject *prelude = ent_python_binding_of(run->script)->held[ENT_PYTHON_PRELUDE];
    PyObject *escapes = PyDict_GetItemString(prelude, "ESCAPES");
    if (!escapes || !PyUnicode_CheckExact(name) || PySet_Contains(escapes, name) != 1)
        return false;
    key->text.size--;
    return true;
}

static PyObject *get(ent_run *run, PyObject *self, PyObject *key_object, bool is_attribute)
{
    ent_datum key, value;
    ent_proxy child;
    if (!ent_python_take(run, key_object, &key))
        return nullptr;
    const ent_proxy *proxy = ent_python_proxy_of(self);
    ent_finding found = ent_script_get(run, proxy, &key, &child, &value);
    if (found == ENT_FOUND_FAULT && is_attribute && retries_bare(run, key_object, &key))
        found = ent_script_get(run, proxy, &key, &child, &value);
    if (found == ENT_FOUND_NOTHING)
        ent_proxy_missing(run, &child);
    if (found != ENT_FOUND_VALUE)
        return nullptr;
    return value.form == ENT_FORM_PROXY ? ent_python_wrap(run, &child, self, key_object)
                                        : ent_script_give(run, &value);
}

static bool set(ent_run *run, PyObject *self, PyObject *key_object, PyObject *value_object,
                bool is_attribute)
{
    ent_datum key, value;
    if (!ent_python_take(run, key_object, &key))
        return false;
    if (!value_object)
        return ent_script_remove(run, ent_python_proxy_of(self), &key);
    if (!ent_python_take(run, value_object, &value))
        return false;
    return ent_script_set(run, ent_python_proxy_of(self), &key, &value) ||
           (is_attribute && retries_bare(run, key_object, &key) &&
            ent_script_set(run, ent_python_proxy_of(self), &key, &value));
}

/* Whether its keys are attributes too. Those of an array, a list or a map are not. */
static bool has_fields(const ent_proxy *proxy)
{
    if (proxy->role != ENT_PROXY_VALUE || !proxy->script->def.world)
        return true;
    return proxy->type->kind < ENT_KIND_ARRAY || proxy->type->kind > ENT_KIND_MAP;
}

/* The schema's names come first, and then the class's. */
static PyObject *get_any_attribute(PyObject *self, PyObject *name)
{
    ent_run run;
    if (!has_fields(ent_python_proxy_of(self)))
        return PyObject_GenericGetAttr(self, name);
    PyObject *value = get(begin(&run, self), self, name, true);
    if (value || run.fault == ENT_FAULT_RAISED)
        return value;
    value = PyObject_GenericGetAttr(self, name);
    if (value || !PyErr_ExceptionMatches(PyExc_AttributeError))
        return value;
    PyErr_Clear();
    return ent_python_raise(&run);
}

ENT_INLINE uint32_t quick_index(PyObject *self, PyObject *name)
{
    if (!ent_python_is_ascii(name))
        return ENT_NO_NAME;
    return ent_quick_index(ent_python_proxy_of(self), PyUnicode_DATA(name),
                           (size_t)PyUnicode_GET_LENGTH(name));
}

static PyObject *get_from_value(PyObject *self, PyObject *name)
{
    const ent_proxy *proxy = ent_python_proxy_of(self);
    ent_script_step step;
    ent_datum value;
    ent_run run;
    if (!ent_python_is_ascii(name) ||
        !ent_quick_name_step(proxy, PyUnicode_DATA(name), (size_t)PyUnicode_GET_LENGTH(name),
                             &step) ||
        ent_proxy_read(begin(&run, self), proxy, &step, &value) != ENT_FOUND_VALUE)
        return get_any_attribute(self, name);
    return ent_python_give_inside(&run, self, &step, &value);
}

static PyObject *get_attribute(PyObject *self, PyObject *name)
{
    const ent_proxy *proxy = ent_python_proxy_of(self);
    if (proxy->role == ENT_PROXY_VALUE)
        return get_from_value(self, name);
    uint32_t index = quick_index(self, name);
    const ent_instance *part = ent_quick_part(proxy, index);
    ent_datum value;
    ent_run run;
    if (part)
        return new_part(proxy, part);
    if (!ent_quick_get(proxy, index, &value))
        return get_any_attribute(self, name);
    if (value.form != ENT_FORM_HELD)
        return ent_python_give(begin(&run, self), &value);
    ent_proxy property = ent_quick_proxy(proxy, index, value.held.type);
    return ent_python_wrap(begin(&run, self), &property, nullptr, nullptr);
}

static int status_of(const ent_run *run, bool is_done)
{
    if (!is_done)
        ent_python_raise(run);
    return is_done ? 0 : -1;
}

static int set_attribute(PyObject *self, PyObject *name, PyObject *value)
{
    ent_run run;
    if (value && PyLong_CheckExact(value)) {
        int overflow;
        long long number = PyLong_AsLongLongAndOverflow(value, &overflow);
        if (!overflow &&
            ent_quick_set_integer(ent_python_proxy_of(self), quick_index(self, name), number))
            return 0;
    }
    if (!has_fields(ent_python_proxy_of(self)))
        return PyObject_GenericSetAttr(self, name, value);
    bool is_set = set(begin(&run, self), self, name, value, true);
    return status_of(&run, is_set);
}

/* An overflow gives -1, which has no quick step. */
ENT_INLINE bool quick_step(PyObject *self, PyObject *key, ent_script_step *step)
{
    int overflow;
    return PyLong_CheckExact(key) &&
           ent_quick_integer_step(ent_python_proxy_of(self),
                                  PyLong_AsLongLongAndOverflow(key, &overflow), step);
}

static PyObject *get_item(PyObject *self, PyObject *key)
{
    ent_run run;
    ent_script_step step;
    ent_datum item;
    if (quick_step(self, key, &step) && ent_proxy_read(begin(&run, self), ent_python_proxy_of(self),
                                                       &step, &item) == ENT_FOUND_VALUE)
        return ent_python_give_inside(&run, self, &step, &item);
    if (PySlice_Check(key))
        return PyObject_CallMethod(self, "_slice", "(O)", key);
    PyObject *value = get(begin(&run, self), self, key, false);
    return value ? value : ent_python_raise(&run);
}

static int set_item(PyObject *self, PyObject *key, PyObject *value)
{
    ent_run run;
    if (!PySlice_Check(key)) {
        bool is_set = set(begin(&run, self), self, key, value, false);
        return status_of(&run, is_set);
    }
    PyObject *result = value ? PyObject_CallMethod(self, "_edit", "sOO", "__setitem__", key, value)
                             : PyObject_CallMethod(self, "_edit", "sO", "__delitem__", key);
    int status = result ? 0 : -1;
    Py_XDECREF(result);
    return status;
}

static Py_ssize_t length(PyObject *self)
{
    ent_run run;
    uint32_t count = 0;
    bool is_known = ent_script_length(begin(&run, self), ent_python_proxy_of(self), &count);
    return status_of(&run, is_known) ? -1 : (Py_ssize_t)count;
}

static PyObject *keys(PyObject *self, PyObject *unused)
{
    (void)unused;
    ent_run run;
    PyObject *names = ent_script_keys(begin(&run, self), ent_python_proxy_of(self));
    return names ? names : ent_python_raise(&run);
}

/* ---- The rest ---- */

static PyObject *call(PyObject *self, PyObject *positional, PyObject *named)
{
    ent_run run;
    Py_ssize_t count = PyTuple_GET_SIZE(positional);
    ent_datum *arguments = PyMem_New(ent_datum, (size_t)count);
    if (!arguments)
        return PyErr_NoMemory();
    begin(&run, self);
    bool is_done = !named || !PyDict_GET_SIZE(named) ||
                   ent_script_fail(&run, ent_python_proxy_of(self), ENT_FAULT_TYPE,
                                   "arguments go by position");
    for (Py_ssize_t i = 0; i < count && is_done; i++)
        is_done = ent_python_take(&run, PyTuple_GET_ITEM(positional, i), &arguments[i]);
    is_done = is_done && ent_script_call(&run, ent_python_proxy_of(self), arguments, (size_t)count);
    PyMem_Free(arguments);
    return is_done ? Py_NewRef(Py_None) : ent_python_raise(&run);
}

/* An entity or a component is true while it lives, and a list or a map while it holds something. */
static int is_true(PyObject *self)
{
    const ent_proxy *proxy = ent_python_proxy_of(self);
    if (proxy->role <= ENT_PROXY_PART)
        return ent_proxy_find(proxy) != nullptr;
    Py_ssize_t count = has_fields(proxy) ? 1 : length(self);
    return count < 0 ? -1 : count > 0;
}

/* A value as plain objects, and anything else as it is. */
static PyObject *plain(PyObject *object)
{
    const ent_proxy *proxy = ent_python_to_proxy(object);
    ent_run run;
    if (!proxy || proxy->role != ENT_PROXY_VALUE)
        return Py_NewRef(object);
    PyObject *copy = ent_script_copy(begin(&run, object), proxy);
    return copy ? copy : ent_python_raise(&run);
}

static PyObject *compare(PyObject *self, PyObject *other, int operation)
{
    const ent_proxy *a = ent_python_proxy_of(self), *b = ent_python_to_proxy(other);
    if ((operation != Py_EQ && operation != Py_NE) || (a->role != ENT_PROXY_VALUE && !b))
        Py_RETURN_NOTIMPLEMENTED;
    if (a->role != ENT_PROXY_VALUE)
        return PyBool_FromLong(ent_proxy_equal(a, b) == (operation == Py_EQ));
    PyObject *left = plain(self), *right = left ? plain(other) : nullptr;
    PyObject *result = right ? PyObject_RichCompare(left, right, operation) : nullptr;
    Py_XDECREF(left);
    Py_XDECREF(right);
    return result;
}

static Py_hash_t hash(PyObject *self)
{
    if (ent_python_proxy_of(self)->role == ENT_PROXY_VALUE)
        return PyObject_HashNotImplemented(self);
    return (Py_hash_t)(ent_python_proxy_of(self)->id & PY_SSIZE_T_MAX);
}

static PyObject *represent(PyObject *self)
{
    char place[256];
    ent_script_describe(ent_python_proxy_of(self), place, sizeof place);
    PyObject *value = ent_python_proxy_of(self)->role == ENT_PROXY_VALUE ? plain(self) : nullptr;
    if (!value && PyErr_Occurred() && !PyErr_ExceptionMatches(PyExc_ReferenceError))
        return nullptr;
    PyErr_Clear();
    PyObject *text = value ? PyUnicode_FromFormat("<%s = %R>", place, value)
                           : PyUnicode_FromFormat("<%s>", place);
    Py_XDECREF(value);
    return text;
}

const ent_proxy *ent_python_to_proxy(PyObject *object)
{
    return Py_TYPE(object)->tp_getattro == get_attribute ? ent_python_proxy_of(object) : nullptr;
}

PyObject *ent_python_new_class(const char *name, PyObject *base)
{
    static const PyMethodDef methods[] = {{"__dir__", keys, METH_NOARGS, nullptr}, {}};
    PyType_Slot slots[] = {
        {Py_tp_getattro, ENT_PYTHON_FUNCTION(get_attribute)},
        {Py_tp_setattro, ENT_PYTHON_FUNCTION(set_attribute)},
        {Py_mp_subscript, ENT_PYTHON_FUNCTION(get_item)},
        {Py_mp_ass_subscript, ENT_PYTHON_FUNCTION(set_item)},
        {Py_mp_length, ENT_PYTHON_FUNCTION(length)},
        {Py_nb_bool, ENT_PYTHON_FUNCTION(is_true)},
        {Py_tp_call, ENT_PYTHON_FUNCTION(call)},
        {Py_tp_richcompare, ENT_PYTHON_FUNCTION(compare)},
        {Py_tp_hash, ENT_PYTHON_FUNCTION(hash)},
        {Py_tp_repr, ENT_PYTHON_FUNCTION(represent)},
        {Py_tp_methods, (void *)methods},
        {Py_tp_dealloc, ENT_PYTHON_FUNCTION(dealloc)},
        {0, nullptr},
    };
    /* A class below inherits all but the last, in place of which it would get a slower one. */
    size_t skipped = base ? sizeof slots / sizeof *slots - 2 : 0;
    PyType_Spec spec = {name, sizeof(ent_python_proxy), 0,
                        Py_TPFLAGS_DEFAULT | Py_TPFLAGS_BASETYPE | Py_TPFLAGS_IMMUTABLETYPE |
                            Py_TPFLAGS_DISALLOW_INSTANTIATION,
                        slots + skipped};
    PyObject *class = PyType_FromSpecWithBases(&spec, base);
    /* CPython 3.11 can run out of memory here without saying so. */
    return class || PyErr_Occurred() ? class : PyErr_NoMemory();
}

/* Python's objects as data, and data as Python's objects. */
#include "python_binding.h"

#include <math.h>

PyObject *ent_python_raise(const ent_run *run)
{
    PyObject *const classes[] = {
        [ENT_FAULT_TYPE] = PyExc_TypeError,      [ENT_FAULT_VALUE] = PyExc_ValueError,
        [ENT_FAULT_NAME] = PyExc_AttributeError, [ENT_FAULT_INDEX] = PyExc_IndexError,
        [ENT_FAULT_KEY] = PyExc_KeyError,        [ENT_FAULT_GONE] = PyExc_ReferenceError,
        [ENT_FAULT_STATE] = PyExc_RuntimeError,  [ENT_FAULT_MEMORY] = PyExc_MemoryError};
    if (run->fault == ENT_FAULT_RAISED)
        return nullptr;
    PyObject *text =
        PyUnicode_DecodeUTF8(run->message, (Py_ssize_t)strlen(run->message), "replace");
    if (text)
        PyErr_SetObject(classes[run->fault], text);
    Py_XDECREF(text);
    return nullptr;
}

/* ---- From Python ---- */

/* None of these conversions of an int can fail but by overflow. */
static void take_integer(PyObject *integer, ent_datum *datum)
{
    int overflow;
    long long number = PyLong_AsLongLongAndOverflow(integer, &overflow);
    datum->form = ENT_FORM_INTEGER;
    datum->is_negative = !overflow && number < 0;
    datum->bits = overflow ? PyLong_AsUnsignedLongLong(integer) : (uint64_t)number;
    if (!overflow || !PyErr_Occurred())
        return;
    PyErr_Clear();
    datum->form = ENT_FORM_HUGE;
    datum->real = PyLong_AsDouble(integer);
    if (PyErr_Occurred())
        datum->real = overflow * HUGE_VAL;
    PyErr_Clear();
}

static bool take_chars(ent_datum *datum, ent_datum_form form, const char *chars, size_t size)
{
    datum->form = form;
    datum->text.chars = chars;
    datum->text.size = size;
    return true;
}

/* Text with a lone surrogate is passed as text that is not UTF-8, to be refused in its place. */
static bool take_text(ent_run *run, PyObject *text, ent_datum *datum)
{
    Py_ssize_t size;
    const char *chars = PyUnicode_AsUTF8AndSize(text, &size);
    if (chars)
        return take_chars(datum, ENT_FORM_TEXT, chars, (size_t)size);
    if (!PyErr_ExceptionMatches(PyExc_UnicodeError))
        return ent_python_raised(run);
    PyErr_Clear();
    return take_chars(datum, ENT_FORM_TEXT, "\xff", 1);
}

/* Such as NumPy's, which convert themselves. */
static bool take_other_number(ent_run *run, PyObject *object, ent_datum *datum)
{
    if (!PyIndex_Check(object)) {
        datum->form = ENT_FORM_FLOAT;
        datum->real = PyFloat_AsDouble(object);
        return !PyErr_Occurred() || ent_python_raised(run);
    }
    PyObject *integer = PyNumber_Index(object);
    if (!integer)
        return ent_python_raised(run);
    take_integer(integer, datum);
    Py_DECREF(integer);
    return true;
}

static bool take_other(ent_run *run, PyObject *object, ent_datum *datum)
{
    const PyNumberMethods *number = Py_TYPE(object)->tp_as_number;
    if (PyType_Check(object)) {
        const char *name = ((PyTypeObject *)object)->tp_name, *dot = strrchr(name, '.');
        name = dot ? dot + 1 : name;
        return take_chars(datum, ENT_FORM_CLASS, name, strlen(name));
    }
    if ((datum->proxy = ent_python_to_proxy(object)))
        datum->form = ENT_FORM_PROXY;
    else if (PyType_HasFeature(Py_TYPE(object), Py_TPFLAGS_MAPPING))
        datum->form = ENT_FORM_MAPPING;
    else if (PySequence_Check(object))
        datum->form = ENT_FORM_SEQUENCE;
    else if (number && (number->nb_index || number->nb_float))
        return take_other_number(run, object, datum);
    else
        datum->form = PyCallable_Check(object) ? ENT_FORM_FUNCTION : ENT_FORM_OTHER;
    return true;
}

bool ent_python_take_any(ent_run *run, PyObject *object, ent_datum *datum)
{
    if (PyBool_Check(object)) {
        datum->form = ENT_FORM_BOOL;
        datum->bits = object == Py_True;
    } else if (PyLong_Check(object)) {
        take_integer(object, datum);
    } else if (object == Py_None) {
        datum->form = ENT_FORM_NONE;
        datum->type_name = "None";
    } else if (PyFloat_Check(object)) {
        datum->form = ENT_FORM_FLOAT;
        datum->real = PyFloat_AS_DOUBLE(object);
    } else if (PyUnicode_Check(object)) {
        return take_text(run, object, datum);
    } else if (PyBytes_Check(object)) {
        take_chars(datum, ENT_FORM_BYTES, PyBytes_AS_STRING(object),
                   (size_t)PyBytes_GET_SIZE(object));
    } else {
        return take_other(run, object, datum);
    }
    return true;
}

/* `key` is NULL for an item of a sequence. */
static bool visit_pair(ent_run *run, PyObject *key, PyObject *value, Py_ssize_t index,
                       ent_visitor *visit, void *context)
{
    ent_datum pair[2] = {ent_datum_of_unsigned((uint64_t)index)};
    return (!key || ent_python_take(run, key, &pair[0])) && ent_python_take(run, value, &pair[1]) &&
           visit(run, context, &pair[0], &pair[1]);
}

/* It visits a copy, which the script's code cannot reach. */
static bool each(ent_run *run, const ent_datum *container, ent_datum_form shape, ent_visitor *visit,
                 void *context)
{
    bool is_mapping = shape == ENT_FORM_MAPPING;
    PyObject *copy = is_mapping ? PyDict_New() : PySequence_Tuple(container->object);
    bool goes_on = copy && (!is_mapping || PyDict_Update(copy, container->object) == 0);
    PyObject *key, *value;
    Py_ssize_t at = 0;
    if (!goes_on)
        ent_python_raised(run);
    while (goes_on && is_mapping && PyDict_Next(copy, &at, &key, &value))
        goes_on = visit_pair(run, key, value, 0, visit, context);
    for (; goes_on && !is_mapping && at < PyTuple_GET_SIZE(copy); at++)
        goes_on = visit_pair(run, nullptr, PyTuple_GET_ITEM(copy, at), at, visit, context);
    Py_XDECREF(copy);
    return goes_on;
}

/* ---- To Python ---- */

static PyObject *object_of(const ent_datum *datum)
{
    switch (datum->form) {
    case ENT_FORM_NIL:
    case ENT_FORM_NONE:
        return Py_NewRef(Py_None);
    case ENT_FORM_BOOL:
        return PyBool_FromLong(datum->bits != 0);
    case ENT_FORM_INTEGER:
        return datum->is_negative ? PyLong_FromLongLong((int64_t)datum->bits)
                                  : PyLong_FromUnsignedLongLong(datum->bits);
    case ENT_FORM_FLOAT:
        return PyFloat_FromDouble(datum->real);
    case ENT_FORM_TEXT:
        return PyUnicode_FromStringAndSize(datum->text.chars, (Py_ssize_t)datum->text.size);
    case ENT_FORM_BYTES:
        return PyBytes_FromStringAndSize(datum->text.chars, (Py_ssize_t)datum->text.size);
    case ENT_FORM_SEQUENCE:
        return PyList_New(0);
    case ENT_FORM_MAPPING:
        return PyDict_New();
    default:
        return Py_NewRef(datum->object);
    }
}

static void *give(ent_run *run, const ent_datum *datum)
{
    run->fault = ENT_FAULT_RAISED;
    return datum->form == ENT_FORM_PROXY ? ent_python_wrap(run, datum->proxy, nullptr, nullptr)
                                         : object_of(datum);
}

static void drop(ent_run *run, void *object)
{
    (void)run;
    Py_XDECREF(object);
}

static bool put(ent_run *run, void *container, void *key, void *item)
{
    int status = key ? PyDict_SetItem(container, key, item) : PyList_Append(container, item);
    drop(run, key);
    drop(run, item);
    return status == 0 || ent_python_raised(run);
}

static void *finish_vector(ent_run *run, void *lanes, uint32_t count)
{
    (void)count;
    PyObject *tuple = PyList_AsTuple(lanes);
    drop(run, lanes);
    run->fault = ENT_FAULT_RAISED;
    return tuple;
}

static uint32_t keep(ent_run *run, const ent_datum *function, uint32_t number)
{
    PyObject *functions = ent_python_binding_of(run->script)->held[ENT_PYTHON_FUNCTIONS];
    if (number ? PyList_SetItem(functions, number - 1, Py_NewRef(function->object))
               : PyList_Append(functions, function->object))
        return ent_python_raised(run);
    return number ? number : (uint32_t)PyList_GET_SIZE(functions);
}

const ent_language *ent_python_language()
{
    static const ent_language language = {
        .counts_from_end = true,
        .each = each,
        .give = give,
        .put = put,
        .drop = drop,
        .finish_vector = finish_vector,
        .protect = ent_script_give,
        .keep = keep,
        .invoke = ent_python_invoke,
        .release = ent_python_release,
    };
    return &language;
}

/* A world's Python module, and every way in from the host. None leaves an exception behind it, or
 * disturbs one that was set. */
#include "python_binding.h"

static const unsigned char prelude_py[] = {
#embed "prelude.py" suffix(, 0)
};

typedef struct waiting_error {
    PyObject *type, *value, *traceback;
} waiting_error;

static waiting_error set_aside()
{
    waiting_error error;
    PyErr_Fetch(&error.type, &error.value, &error.traceback);
    return error;
}

/* Replaces any exception that is set now. */
static void put_back(waiting_error error)
{
    PyErr_Restore(error.type, error.value, error.traceback);
}

/* Calls one of the prelude's functions, with an argument unless that is NULL. */
static PyObject *call_prelude(PyObject *prelude, const char *name, PyObject *argument)
{
    PyObject *function = prelude ? PyDict_GetItemString(prelude, name) : nullptr;
    return function ? PyObject_CallFunctionObjArgs(function, argument, nullptr) : nullptr;
}

/* ---- The module's functions ---- */

/* The capsule's memory: the binding, and a definition for each of its functions. */
typedef struct storage {
    ent_python_binding binding;
    PyMethodDef methods[];
} storage;

static ent_script *script_in(PyObject *capsule)
{
    return PyCapsule_GetPointer(capsule, nullptr);
}

/* `self` is the capsule and the function's index. */
static PyObject *apply(PyObject *self, PyObject *const *objects, Py_ssize_t count)
{
    const ent_script_function *function =
        ent_script_functions() + PyLong_AsSize_t(PyTuple_GET_ITEM(self, 1));
    ent_datum arguments[ENT_SCRIPT_MAX_ARGUMENTS];
    ent_run run;
    run.script = script_in(PyTuple_GET_ITEM(self, 0));
    for (Py_ssize_t i = 0; i < count && i < ENT_SCRIPT_MAX_ARGUMENTS; i++) {
        if (!ent_python_take(&run, objects[i], &arguments[i]))
            return ent_python_raise(&run);
    }
    PyObject *result = ent_script_apply(&run, function, arguments, (size_t)count);
    return result ? result : ent_python_raise(&run);
}

static PyObject *close_at_exit(PyObject *capsule, PyObject *unused)
{
    (void)unused;
    ent_script_close(script_in(capsule));
    Py_RETURN_NONE;
}

/* Takes over `value`, which may be NULL. */
static bool store(PyObject *dict, const char *name, PyObject *value)
{
    bool is_stored = value && PyDict_SetItemString(dict, name, value) == 0;
    Py_XDECREF(value);
    return is_stored;
}

static bool add_functions(storage *memory, PyObject *module)
{
    const ent_script_function *functions = ent_script_functions();
    bool is_added = true;
    for (Py_ssize_t i = 0; functions[i].name && is_added; i++) {
        PyMethodDef *method = &memory->methods[i];
        *method = (PyMethodDef){functions[i].name, (PyCFunction)(void (*)())apply, METH_FASTCALL,
                                nullptr};
        PyObject *self = Py_BuildValue("On", memory->binding.capsule, i);
        is_added =
            self && store(PyModule_GetDict(module), method->ml_name, PyCFunction_New(method, self));
        Py_XDECREF(self);
    }
    return is_added;
}

/* ---- Opening and closing ---- */

static void *resize(void *context, void *memory, size_t old_size, size_t new_size)
{
    (void)context, (void)old_size;
    if (new_size)
        return PyMem_Realloc(memory, new_size);
    PyMem_Free(memory);
    return nullptr;
}

static void free_binding(PyObject *capsule)
{
    ent_python_binding *binding = ent_python_binding_of(script_in(capsule));
    ent_table_fini(&binding->class_numbers, &binding->script.heap);
    ent_script_fini(&binding->script);
    PyMem_Free(binding);
}

/* It holds its own capsule until it is released. */
static storage *new_binding()
{
    size_t count = 0;
    while (ent_script_functions()[count].name)
        count++;
    storage *memory = PyMem_Calloc(1, sizeof *memory + count * sizeof(PyMethodDef));
    if (!memory)
        return nullptr;
    ent_script_init(&memory->binding.script, ent_python_language(), nullptr,
                    (ent_allocator){resize, nullptr});
    if ((memory->binding.capsule = PyCapsule_New(memory, nullptr, free_binding)))
        return memory;
    PyMem_Free(memory);
    return nullptr;
}

static bool run_prelude(ent_python_binding *binding, PyObject *module)
{
    static const PyMethodDef closer = {"close", close_at_exit, METH_NOARGS, nullptr};
    static const char *const classes[] = {"Array", "List", "Map", "Vector"};
    PyObject **held = binding->held, *globals = held[ENT_PYTHON_PRELUDE];
    bool is_ready =
        store(globals, "__builtins__", PyImport_ImportModule("builtins")) &&
        store(globals, "__name__", PyModule_GetNameObject(module)) &&
        store(globals, "world", Py_NewRef(module)) &&
        store(globals, "Proxy", Py_NewRef(held[ENT_PYTHON_PROXY])) &&
        store(globals, "Entity", Py_NewRef(held[ENT_PYTHON_ENTITY])) &&
        store(globals, "close", PyCFunction_New((PyMethodDef *)&closer, binding->capsule));
    PyObject *code =
        is_ready ? Py_CompileString((const char *)prelude_py, "<entdef>", Py_file_input) : nullptr;
    PyObject *result = code ? PyEval_EvalCode(code, globals, globals) : nullptr;
    is_ready = result != nullptr;
    Py_XDECREF(code);
    Py_XDECREF(result);
    for (int i = 0; i < ENT_PYTHON_HELD_COUNT - ENT_PYTHON_ARRAY && is_ready; i++) {
        held[ENT_PYTHON_ARRAY + i] = PyMapping_GetItemString(globals, classes[i]);
        is_ready = held[ENT_PYTHON_ARRAY + i] != nullptr;
    }
    return is_ready;
}

static bool fill(storage *memory, const char *name)
{
    ent_python_binding *binding = &memory->binding;
    PyObject **held = binding->held, *module = PyModule_New(name), *result = nullptr;
    if (module && (held[ENT_PYTHON_FUNCTIONS] = PyList_New(0)) &&
        (held[ENT_PYTHON_CLASSES] = PyList_New(0)) && (held[ENT_PYTHON_PRELUDE] = PyDict_New()) &&
        (held[ENT_PYTHON_PROXY] = ent_python_new_class("entdef.Proxy", nullptr)) &&
        (held[ENT_PYTHON_ENTITY] = ent_python_new_class("entdef.Entity", held[ENT_PYTHON_PROXY])) &&
        (held[ENT_PYTHON_LOOP] = ent_python_new_loop_class()) &&
        ent_python_add_loop_methods(binding) && add_functions(memory, module) &&
        run_prelude(binding, module) && ent_python_add_classes(binding, module))
        result = call_prelude(held[ENT_PYTHON_PRELUDE], "install", nullptr);
    bool is_filled = result != nullptr;
    Py_XDECREF(result);
    Py_XDECREF(module);
    return is_filled;
}

static ent_status open_module(const ent_script_def *def, const char *name)
{
    if (PyDict_GetItemString(PyImport_GetModuleDict(), name))
        return ENT_ERR_DUPLICATE;
    storage *memory = new_binding();
    if (!memory)
        return ENT_ERR_MEMORY;
    ent_script_open(&memory->binding.script, def);
    if (fill(memory, name))
        return ENT_OK;
    bool lacks_library = PyErr_Occurred() && PyErr_ExceptionMatches(PyExc_ImportError);
    ent_script_close(&memory->binding.script);
    return lacks_library ? ENT_ERR_NOT_FOUND : ENT_ERR_MEMORY;
}

ent_status ent_python_open(const ent_script_def *def)
{
    const char *name;
    ent_status status = ent_script_vet(def, ent_python_language(), nullptr, &name);
    if (status || !Py_IsInitialized())
        return status ? status : ENT_ERR_STATE;
    waiting_error outer = set_aside();
    status = open_module(def, name);
    put_back(outer);
    return status;
}

void ent_python_release(ent_script *script)
{
    ent_python_binding *binding = ent_python_binding_of(script);
    PyGILState_STATE gil = PyGILState_Ensure();
    waiting_error outer = set_aside();
    Py_XDECREF(call_prelude(binding->held[ENT_PYTHON_PRELUDE], "uninstall", nullptr));
    PyErr_Clear();
    for (size_t i = 0; i < ENT_PYTHON_HELD_COUNT; i++)
        Py_CLEAR(binding->held[i]);
    Py_DECREF(binding->capsule);
    put_back(outer);
    PyGILState_Release(gil);
}

void ent_python_close(ent_world *world)
{
    ent_script_close(ent_script_of(world, ent_python_language(), nullptr));
}

/* ---- Entities ---- */

PyObject *ent_python_from_entity(const ent_entity *entity)
{
    if (!entity)
        Py_RETURN_NONE;
    ent_run run = {.script = ent_script_of(entity->world, ent_python_language(), nullptr)};
    if (!run.script)
        return PyErr_Format(PyExc_ReferenceError, "the entity's world is not open to Python");
    return ent_script_give(&run,
                           &(ent_datum){.form = ENT_FORM_REF, .ref = {entity->id, entity->type}});
}

ent_entity *ent_python_to_entity(PyObject *object)
{
    const ent_proxy *proxy = object ? ent_python_to_proxy(object) : nullptr;
    return proxy && proxy->role == ENT_PROXY_ENTITY ? ent_proxy_find(proxy) : nullptr;
}

/* ---- Callbacks ---- */

static PyObject *call_function(ent_script *script, const ent_invocation *invocation)
{
    PyObject *functions = ent_python_binding_of(script)->held[ENT_PYTHON_FUNCTIONS];
    PyObject *function = Py_NewRef(PyList_GET_ITEM(functions, invocation->function - 1));
    PyObject *arguments = PyTuple_New(invocation->argument_count);
    ent_run run;
    run.script = script;
    for (uint32_t i = 0; arguments && i < invocation->argument_count; i++) {
        PyObject *argument = ent_script_argument(&run, invocation, i);
        PyTuple_SET_ITEM(arguments, i, argument);
        if (!argument) {
            ent_python_raise(&run);
            Py_CLEAR(arguments);
        }
    }
    PyObject *result = arguments ? PyObject_Call(function, arguments, nullptr) : nullptr;
    Py_XDECREF(arguments);
    Py_DECREF(function);
    return result;
}

/* Hands the exception that is set to the host, and clears it. */
static void report(PyObject *prelude, const ent_invocation *invocation)
{
    waiting_error error = set_aside();
    PyErr_NormalizeException(&error.type, &error.value, &error.traceback);
    if (error.value && error.traceback)
        PyException_SetTraceback(error.value, error.traceback);
    PyObject *text = error.value ? call_prelude(prelude, "explain", error.value) : nullptr;
    PyErr_Clear();
    const char *bare = error.type ? PyExceptionClass_Name(error.type) : "an error with no text";
    ent_script_report(invocation, text && PyBytes_Check(text) ? PyBytes_AS_STRING(text) : bare);
    Py_XDECREF(text);
    put_back(error);
    PyErr_Clear();
}

bool ent_python_invoke(ent_script *script, const ent_invocation *invocation)
{
    PyGILState_STATE gil = PyGILState_Ensure();
    waiting_error outer = set_aside();
    /* These stay, should the script close the binding. */
    PyObject *capsule = Py_NewRef(ent_python_binding_of(script)->capsule);
    PyObject *prelude = Py_NewRef(ent_python_binding_of(script)->held[ENT_PYTHON_PRELUDE]);
    ent_handling outer_call = script->handling;
    script->handling = (ent_handling){invocation->call, invocation->witness};
    PyObject *result = call_function(script, invocation);
    script->handling = outer_call;
    bool declines = result == Py_False;
    if (!result)
        report(prelude, invocation);
    Py_XDECREF(result);
    Py_DECREF(prelude);
    Py_DECREF(capsule);
    put_back(outer);
    PyGILState_Release(gil);
    return declines;
}

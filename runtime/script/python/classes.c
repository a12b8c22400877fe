/* A class for each name that a schema declares, for isinstance and for annotations. */
#include "python_binding.h"

typedef struct adding {
    ent_python_binding *binding;
    PyObject *module;
    PyObject *declared; /* the prelude's dict of classes by name */
} adding;

/* A prefab that a reload added has the class of its built type. */
static PyObject *entity_class(const ent_python_binding *binding, const ent_entity_type *type)
{
    const ent_world *world = binding->script.def.world;
    if (!type)
        return binding->held[ENT_PYTHON_ENTITY];
    return ent_python_class_at(binding, world ? ent_world_built_type(world, type) : type);
}

PyObject *ent_python_class_of(const ent_proxy *proxy)
{
    const ent_python_binding *binding = ent_python_binding_of(proxy->script);
    PyObject *class = nullptr;
    if (proxy->role == ENT_PROXY_PART)
        class = ent_python_class_at(binding, proxy->instance->component);
    else if (proxy->role == ENT_PROXY_ENTITY)
        class = entity_class(binding, proxy->entity_type);
    else if (proxy->role == ENT_PROXY_VALUE && proxy->type->kind == ENT_KIND_VECTOR)
        class = binding->held[ENT_PYTHON_VECTOR];
    else if (proxy->role == ENT_PROXY_VALUE && proxy->type->kind <= ENT_KIND_MAP)
        class = binding->held[ENT_PYTHON_ARRAY + proxy->type->kind - ENT_KIND_ARRAY];
    else if (proxy->role == ENT_PROXY_VALUE)
        class = ent_python_class_at(binding, proxy->type);
    return class ? class : binding->held[ENT_PYTHON_PROXY];
}

/* Takes over `class`, which may be NULL. */
static bool keep_class(const adding *self, const void *declaration, const char *name,
                       PyObject *class)
{
    ent_python_binding *binding = self->binding;
    PyObject *classes = binding->held[ENT_PYTHON_CLASSES];
    bool is_kept = class && PyDict_SetItemString(self->declared, name, class) == 0 &&
                   PyList_Append(classes, class) == 0 &&
                   ent_table_reserve(&binding->class_numbers, &binding->script.heap,
                                     (size_t)PyList_GET_SIZE(classes));
    if (is_kept)
        ent_table_put(&binding->class_numbers, (uintptr_t)declaration,
                      (uint32_t)PyList_GET_SIZE(classes));
    Py_XDECREF(class);
    return is_kept;
}

static bool add_class(const adding *self, const void *declaration, const char *name, PyObject *base)
{
    const char *module = PyModule_GetName(self->module);
    PyObject *full_name = module ? PyBytes_FromFormat("%s.%s", module, name) : nullptr;
    PyObject *class =
        full_name ? ent_python_new_class(PyBytes_AS_STRING(full_name), base) : nullptr;
    Py_XDECREF(full_name);
    return keep_class(self, declaration, name, class);
}

/* An enum's members are text. */
static bool add_type(const adding *self, const ent_type *type)
{
    if (!type || ent_python_class_at(self->binding, type))
        return true;
    if (type->kind == ENT_KIND_ENUM)
        return keep_class(self, type, type->name, Py_NewRef(&PyUnicode_Type));
    if (type->kind >= ENT_KIND_STRUCT && type->name &&
        !add_class(self, type, type->name, self->binding->held[ENT_PYTHON_PROXY]))
        return false;
    for (uint32_t i = 0; i < type->member_count; i++) {
        if (!add_type(self, type->members[i].type))
            return false;
    }
    return add_type(self, type->item);
}

static bool add_component(const adding *self, const ent_component *component)
{
    if (!component || ent_python_class_at(self->binding, component))
        return true;
    for (uint32_t i = 0; component->properties && i < component->property_count; i++) {
        if (!add_type(self, component->properties[i].type))
            return false;
    }
    return add_component(self, component->parent) &&
           add_class(self, component, component->name,
                     component->parent ? ent_python_class_at(self->binding, component->parent)
                                       : self->binding->held[ENT_PYTHON_PROXY]);
}

static bool add_layout(const adding *self, const ent_layout *layout)
{
    bool is_added = true;
    for (uint32_t i = 0; i < layout->instance_count && is_added; i++)
        is_added = add_component(self, layout->instances[i].component);
    for (uint32_t i = 0; i < layout->property_count && is_added; i++)
        is_added = add_type(self, layout->properties[i].type);
    for (uint32_t i = 0; i < layout->method_count && is_added; i++)
        is_added = add_type(self, layout->methods[i].arguments) &&
                   add_type(self, layout->methods[i].reply);
    return is_added;
}

static bool add_entity_type(const adding *self, const ent_entity_type *type)
{
    if (!type || ent_python_class_at(self->binding, type))
        return true;
    const ent_entity_type *parent = type->parent;
    return add_entity_type(self, parent) &&
           ((parent && parent->layout == type->layout) || add_layout(self, type->layout)) &&
           add_class(self, type, type->name,
                     parent ? ent_python_class_at(self->binding, parent)
                            : self->binding->held[ENT_PYTHON_ENTITY]);
}

bool ent_python_add_classes(ent_python_binding *binding, PyObject *module)
{
    const ent_schema *schema = binding->script.def.world->def.schema;
    adding self = {binding, module,
                   PyDict_GetItemString(binding->held[ENT_PYTHON_PRELUDE], "DECLARED")};
    bool is_added = self.declared != nullptr;
    for (uint32_t i = 0; i < schema->type_count && is_added; i++)
        is_added = add_entity_type(&self, schema->types[i]);
    for (uint32_t i = 0; i < schema->component_count && is_added; i++)
        is_added = add_component(&self, schema->components[i]);
    return is_added;
}

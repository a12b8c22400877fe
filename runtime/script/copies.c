/* Plain objects of the language, made from values and from a proxy's keys. */
#include "reads.h"

typedef struct filling {
    void *container;
    bool has_keys;
} filling;

static bool fill(ent_run *run, void *context, const ent_datum *key, const ent_datum *value)
{
    const ent_language *language = run->script->language;
    const filling *self = context;
    void *key_object = self->has_keys ? ent_script_give(run, key) : nullptr;
    if (self->has_keys && !key_object)
        return false;
    void *item = ent_script_give(run, value);
    if (!item && key_object)
        language->drop(run, key_object);
    return item && language->put(run, self->container, key_object, item);
}

static void *give_held(ent_run *run, const ent_datum *datum)
{
    const ent_language *language = run->script->language;
    const ent_type *type = datum->held.type;
    if (type->kind == ENT_KIND_VARIANT) {
        const ent_member *arm = &type->members[ent_children_of(type, datum->held.memory).arm];
        ent_datum name = ent_datum_of_text(arm->name);
        if (!arm->type)
            return language->give(run, &name);
    }
    ent_datum_form shape = type->kind >= ENT_KIND_MAP ? ENT_FORM_MAPPING : ENT_FORM_SEQUENCE;
    filling self = {language->give(run, &(ent_datum){.form = shape}), shape == ENT_FORM_MAPPING};
    if (!self.container)
        return nullptr;
    if (!ent_script_each(run, datum, shape, fill, &self)) {
        language->drop(run, self.container);
        return nullptr;
    }
    if (type->kind == ENT_KIND_VECTOR)
        return language->finish_vector(run, self.container, type->count);
    return self.container;
}

void *ent_script_give(ent_run *run, const ent_datum *datum)
{
    if (datum->form == ENT_FORM_HELD)
        return give_held(run, datum);
    if (datum->form != ENT_FORM_REF)
        return run->script->language->give(run, datum);
    ent_proxy entity = ent_script_entity(run->script, datum->ref.id, datum->ref.type);
    return run->script->language->give(run, &(ent_datum){.form = ENT_FORM_PROXY, .proxy = &entity});
}

bool ent_script_append(ent_run *run, void *sequence, const ent_datum *item)
{
    if (fill(run, &(filling){sequence, false}, nullptr, item))
        return true;
    run->script->language->drop(run, sequence);
    return false;
}

/* It gives a snapshot in the script's own memory, where no finalizer can change it. */
void *ent_script_copy(ent_run *run, const ent_proxy *proxy)
{
    ent_heap *heap = &run->script->heap;
    ent_script_held held = ent_proxy_held(proxy);
    if (!held.memory)
        return ent_script_done(run, ent_proxy_gone(run, proxy));
    ent_temporary snapshot;
    ent_status status = ent_temporary_init(&snapshot, heap, held.type);
    if (!status)
        status = ent_value_clone(heap, held.type, snapshot.value, held.memory);
    ent_datum copy = {.form = ENT_FORM_HELD, .held = {held.type, snapshot.value}};
    void *object =
        ent_script_check(run, proxy, status) ? run->script->language->protect(run, &copy) : nullptr;
    ent_temporary_fini(&snapshot, heap);
    return object;
}

/* ---- Keys ---- */

static bool append_name(ent_run *run, void *keys, const char *name)
{
    ent_datum text = ent_datum_of_text(name);
    return ent_script_append(run, keys, &text);
}

static void *keys_of_value(ent_run *run, const ent_proxy *proxy)
{
    const ent_type *type = proxy->type;
    ent_script_held held = ent_proxy_held(proxy);
    if (!held.memory)
        return ent_script_done(run, ent_proxy_gone(run, proxy));
    uint32_t first = 0, end = type->member_count;
    if (type->kind == ENT_KIND_VARIANT) {
        first = ent_children_of(type, held.memory).arm;
        end = first + 1;
    }
    void *keys = ent_script_give(run, &(ent_datum){.form = ENT_FORM_SEQUENCE});
    for (uint32_t i = first; keys && i < end; i++)
        keys = append_name(run, keys, type->members[i].name) ? keys : nullptr;
    return keys;
}

/* The name, if the proxy has it as a key. */
static const char *own_name(const ent_proxy *proxy, const char *name)
{
    const char *dot = strchr(name, '.');
    if (!proxy->instance || !dot)
        return proxy->instance || dot ? nullptr : name;
    ent_datum prefix = {.form = ENT_FORM_TEXT, .text = {name, (size_t)(dot - name)}};
    return ent_datum_says(&prefix, proxy->instance->name) ? dot + 1 : nullptr;
}

static const char *nth_key(const ent_proxy *proxy, const ent_layout *layout, uint32_t nth)
{
    if (proxy->role == ENT_PROXY_CALLS)
        return layout->methods[nth].side == proxy->side ? own_name(proxy, layout->methods[nth].name)
                                                        : nullptr;
    if (nth < layout->instance_count)
        return own_name(proxy, layout->instances[nth].name);
    return own_name(proxy, layout->properties[nth - layout->instance_count].name);
}

void *ent_script_keys(ent_run *run, const ent_proxy *proxy)
{
    if (!ent_script_is_open(run, proxy->script))
        return nullptr;
    if (proxy->role == ENT_PROXY_VALUE)
        return keys_of_value(run, proxy);
    const ent_entity *entity = ent_proxy_find(proxy);
    const ent_entity_type *type = entity ? entity->type : proxy->entity_type;
    void *keys = ent_script_give(run, &(ent_datum){.form = ENT_FORM_SEQUENCE});
    if (!type || proxy->role == ENT_PROXY_METHOD)
        return keys;
    const ent_layout *layout = type->layout;
    uint32_t count = proxy->role == ENT_PROXY_CALLS
                         ? layout->method_count
                         : layout->instance_count + layout->property_count;
    for (uint32_t i = 0; keys && i < count; i++) {
        const char *name = nth_key(proxy, layout, i);
        keys = !name || append_name(run, keys, name) ? keys : nullptr;
    }
    return keys;
}

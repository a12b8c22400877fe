/* Reading: a value in memory as a datum, and what lies under a proxy's key. */
#include "reads.h"

static ent_datum load_ref(const ent_script *script, const ent_type *type, ent_id id)
{
    const ent_world *world = script->def.world;
    const ent_entity *entity = id && world ? ent_world_find(world, id) : nullptr;
    ent_datum datum = {.form = id ? ENT_FORM_REF : ENT_FORM_NIL, .ref = {id, nullptr}};
    if (entity)
        datum.ref.type = entity->type;
    else if (id && world && type->name)
        datum.ref.type = ent_schema_find_type(world->def.schema, type->name);
    return datum;
}

/* A ref that is none, in an optional that is not, is zero: the two must not read alike. */
static ent_datum load_optional(const ent_script *script, const ent_type *type, const void *value)
{
    ent_children held = ent_children_of(type, value);
    if (!held.count)
        return (ent_datum){.form = ENT_FORM_NIL};
    ent_datum datum = ent_script_load(script, type->item, held.memory);
    return datum.form == ENT_FORM_NIL ? ent_datum_of_unsigned(0) : datum;
}

ent_datum ent_script_load_other(const ent_script *script, const ent_type *type, const void *value)
{
    if (type->kind == ENT_KIND_ENUM)
        return ent_datum_of_text(ent_enum_member(type, ent_integer_load(type, value))->name);
    if (type->kind == ENT_KIND_REF)
        return load_ref(script, type, ent_scalar_load(value, 8));
    return load_optional(script, type, value);
}

/* ---- Through a proxy ---- */

static ent_finding read_property(ent_run *run, const ent_proxy *proxy, ent_datum *result)
{
    ent_script_held held = ent_proxy_property(proxy);
    if (!held.memory) {
        ent_proxy_gone(run, proxy);
        return ENT_FOUND_FAULT;
    }
    ent_script_load_into(proxy->script, held.type, held.memory, result);
    return ENT_FOUND_VALUE;
}

ent_finding ent_script_get(ent_run *run, const ent_proxy *proxy, const ent_datum *key,
                           ent_proxy *child, ent_datum *result)
{
    if (!ent_proxy_step(run, proxy, key, child))
        return ENT_FOUND_FAULT;
    if (child->role == ENT_PROXY_VALUE) {
        ent_script_step step = {.index = child->index, .key = child->key};
        ent_finding found = child->parent ? ent_proxy_read(run, proxy, &step, result)
                                          : read_property(run, child, result);
        if (found != ENT_FOUND_VALUE || result->form != ENT_FORM_HELD)
            return found;
        child->type = result->held.type;
    }
    *result = (ent_datum){.form = ENT_FORM_PROXY, .proxy = child};
    return ENT_FOUND_VALUE;
}

bool ent_proxy_items(ent_run *run, const ent_proxy *proxy, ent_script_held *held, uint32_t *count)
{
    if (!ent_script_is_open(run, proxy->script))
        return false;
    if (!ent_proxy_has_items(proxy))
        return ent_script_fail(run, proxy, ENT_FAULT_TYPE, "it has no length");
    *held = ent_proxy_held(proxy);
    if (!held->memory)
        return ent_proxy_gone(run, proxy);
    bool is_fixed = held->type->kind == ENT_KIND_VECTOR || held->type->kind == ENT_KIND_ARRAY;
    *count = is_fixed ? held->type->count : ((const ent_slot *)held->memory)->count;
    return true;
}

bool ent_script_length(ent_run *run, const ent_proxy *proxy, uint32_t *length)
{
    ent_script_held held;
    return ent_proxy_items(run, proxy, &held, length);
}

/* ---- The inside of a value ---- */

/* Whether a struct that is given nothing for the member has none there. */
static bool starts_as_none(const ent_type *type, const ent_member *member)
{
    return !type->defaults || member->type->kind == ENT_KIND_REF ||
           !((const uint8_t *)type->defaults)[member->offset];
}

static void load_pair(const ent_script *script, const ent_type *type, const ent_children *children,
                      uint32_t index, ent_datum pair[2])
{
    const ent_type *child_type = ent_child_type(children, index);
    const uint8_t *child = ent_child(children, index);
    if (type->kind == ENT_KIND_MAP) {
        pair[0] = ent_script_load(script, ent_map_key_type(type), child);
        child += ent_map_value(type)->offset;
        child_type = ent_map_value(type)->type;
    } else if (type->members) {
        pair[0] = ent_datum_of_text(type->members[children->members ? index : children->arm].name);
    } else {
        pair[0] = ent_datum_of_unsigned((uint64_t)index + script->language->first_index);
    }
    pair[1] = ent_script_load(script, child_type, child);
    if (pair[1].form == ENT_FORM_NIL &&
        !(children->members && starts_as_none(type, &children->members[index])))
        pair[1].form = ENT_FORM_NONE;
}

static bool each_lane(ent_run *run, const ent_datum *vector, ent_visitor *visit, void *context)
{
    for (uint32_t lane = 0; lane < vector->held.type->count; lane++) {
        ent_datum key = ent_datum_of_unsigned((uint64_t)lane + run->script->language->first_index);
        ent_datum value = {.form = ENT_FORM_FLOAT,
                           .real = ent_lane_load(vector->held.type, vector->held.memory, lane)};
        if (!visit(run, context, &key, &value))
            return false;
    }
    return true;
}

bool ent_script_each(ent_run *run, const ent_datum *container, ent_datum_form shape,
                     ent_visitor *visit, void *context)
{
    if (container->form != ENT_FORM_HELD)
        return run->script->language->each(run, container, shape, visit, context);
    const ent_type *type = container->held.type;
    if (type->kind == ENT_KIND_VECTOR)
        return each_lane(run, container, visit, context);
    ent_children children = ent_children_of(type, container->held.memory);
    for (uint32_t i = 0; i < children.count; i++) {
        ent_datum pair[2];
        load_pair(run->script, type, &children, i, pair);
        if (!visit(run, context, &pair[0], &pair[1]))
            return false;
    }
    return true;
}

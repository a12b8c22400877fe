/* Reading: a value in memory as a datum, and what lies under a proxy's key. */
#include "binding.h"

static ent_datum load_ref(const ent_script *script, const ent_type *type, ent_id id)
{
    const ent_world *world = script->def.world;
    const ent_entity *entity = id && world ? ent_world_find(world, id) : NULL;
    ent_datum datum = {.form = id ? ENT_FORM_REF : ENT_FORM_NIL, .ref = {id, NULL}};
    if (entity)
        datum.ref.type = entity->type;
    else if (id && world && type->name)
        datum.ref.type = ent_schema_find_type(world->def.schema, type->name);
    return datum;
}

static ent_datum load_string(const ent_type *type, const void *value)
{
    ent_bytes view = ent_string_view(type, value);
    return (ent_datum){.form = type->kind == ENT_KIND_STR ? ENT_FORM_TEXT : ENT_FORM_BYTES,
                       .text = {view.size ? (const char *)view.data : "", view.size}};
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

ent_datum ent_script_load(const ent_script *script, const ent_type *type, const void *value)
{
    if (ent_kind_is_integer(type->kind)) {
        ent_number number = ent_integer_load(type, value);
        return (ent_datum){.form = ENT_FORM_INTEGER,
                           .is_negative = ent_kind_is_signed(type->kind) && number.i < 0,
                           .bits = number.u};
    }
    switch (type->kind) {
    case ENT_KIND_BOOL:
        return (ent_datum){.form = ENT_FORM_BOOL, .bits = *(const uint8_t *)value};
    case ENT_KIND_F32:
    case ENT_KIND_F64:
        return (ent_datum){.form = ENT_FORM_FLOAT, .real = ent_lane_load(type, value, 0)};
    case ENT_KIND_ENUM:
        return ent_datum_of_text(ent_enum_member(type, ent_integer_load(type, value))->name);
    case ENT_KIND_REF:
        return load_ref(script, type, ent_scalar_load(value, 8));
    case ENT_KIND_STR:
    case ENT_KIND_BYTES:
        return load_string(type, value);
    case ENT_KIND_OPTIONAL:
        return load_optional(script, type, value);
    default:
        return (ent_datum){.form = ENT_FORM_HELD, .held = {type, value}};
    }
}

/* ---- Through a proxy ---- */

static bool get_arm(const ent_proxy *child, ent_cursor variant, ent_datum *result)
{
    bool is_held = ent_children_of(variant.type, variant.value).arm == child->index;
    *result = (ent_datum){.form = is_held ? ENT_FORM_BOOL : ENT_FORM_NIL, .bits = 1};
    return true;
}

bool ent_script_get(ent_run *run, const ent_proxy *proxy, const ent_datum *key, ent_proxy *child,
                    ent_datum *result)
{
    ent_cursor at, holder = {0};
    if (!ent_proxy_step(run, proxy, key, child))
        return false;
    *result = (ent_datum){.form = ENT_FORM_PROXY, .proxy = child};
    if (child->role != ENT_PROXY_VALUE)
        return true;
    if (!(child->parent ? ent_proxy_locate(run, proxy, &holder) : ent_proxy_place(run, child, &at)))
        return false;
    if (child->parent && (at = ent_proxy_follow(child, holder)).status)
        return proxy->type->kind == ENT_KIND_VARIANT ? get_arm(child, holder, result)
                                                     : ent_proxy_missing(run, child);
    ent_datum value = ent_script_load(proxy->script, at.type, at.value);
    if (value.form == ENT_FORM_HELD) {
        child->type = value.held.type;
        return true;
    }
    if (value.form == ENT_FORM_NIL && child->parent && proxy->type->kind != ENT_KIND_STRUCT)
        value.form = ENT_FORM_NONE;
    *result = value;
    return true;
}

bool ent_script_length(ent_run *run, const ent_proxy *proxy, uint32_t *length)
{
    ent_cursor at;
    if (!ent_script_is_open(run, proxy->script))
        return false;
    if (proxy->role != ENT_PROXY_VALUE || proxy->type->kind >= ENT_KIND_STRUCT)
        return ent_script_fail(run, proxy, ENT_FAULT_TYPE, "it has no length");
    if (!ent_proxy_locate(run, proxy, &at))
        return false;
    *length = at.type->kind == ENT_KIND_VECTOR ? at.type->count
                                               : ent_children_of(at.type, at.value).count;
    return true;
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

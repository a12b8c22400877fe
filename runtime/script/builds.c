/* A script's value, of any type, built and checked in the binding's own memory. The proxies made on
 * the way down give types and name faults, and are never looked for in a world. */
#include "binding.h"

/* A composite value that is being built. */
typedef struct building {
    const ent_proxy *at;
    const ent_type *type;
    uint8_t *value;
    uint32_t count; /* of what it has been given; for a vector, a mask */
} building;

static bool build_string(ent_run *run, const ent_proxy *at, const ent_type *type,
                         const ent_datum *datum, void *value)
{
    bool is_text = type->kind == ENT_KIND_STR;
    bool is_either = run->script->language->is_loose && datum->form == ENT_FORM_TEXT;
    if (!is_either && datum->form != (is_text ? ENT_FORM_TEXT : ENT_FORM_BYTES))
        return ent_script_expected(run, at, is_text ? "text" : "bytes", datum);
    if (datum->text.size > ent_type_bound(type))
        return ent_script_fail(run, at, ENT_FAULT_VALUE, "%zu bytes are too many; it holds %u",
                               datum->text.size, (unsigned)ent_type_bound(type));
    ent_bytes content = ent_bytes_of(datum->text.chars, datum->text.size);
    return ent_script_check(run, at, ent_string_build(&run->script->heap, type, value, content));
}

static bool add_lane(ent_run *run, void *context, const ent_datum *key, const ent_datum *item)
{
    building *self = context;
    ent_proxy child;
    if (!ent_proxy_step(run, self->at, key, &child))
        return false;
    if (child.index >= self->type->count || self->count >> child.index & 1)
        return ent_script_fail(run, self->at, ENT_FAULT_VALUE, "a %s takes %u numbers",
                               self->type->name, (unsigned)self->type->count);
    self->count |= 1u << child.index;
    return ent_script_build(run, &child, item, self->value + child.index * 4);
}

/* The place of one more item in a list or map, or NULL. */
static uint8_t *extend(ent_run *run, building *self)
{
    ent_slot *slot = (ent_slot *)self->value;
    ent_status status = ent_slot_open(&run->script->heap, self->type, slot, slot->count, 1);
    if (status == ENT_ERR_FULL)
        ent_script_fail(run, self->at, ENT_FAULT_VALUE, "it holds at most %u items",
                        (unsigned)ent_type_bound(self->type));
    else if (status)
        ent_script_refused(run, self->at, status);
    return status ? nullptr : ent_slot_item(self->type, slot, slot->count - 1);
}

static bool add_item(ent_run *run, void *context, const ent_datum *key, const ent_datum *item)
{
    (void)key;
    building *self = context;
    ent_proxy child = ent_proxy_child(self->at, self->count++);
    if (self->type->kind == ENT_KIND_ARRAY)
        return child.index >= self->type->count ||
               ent_script_build(run, &child, item, self->value + child.index * child.type->size);
    uint8_t *value = extend(run, self);
    return value && ent_script_build(run, &child, item, value);
}

static bool add_entry(ent_run *run, void *context, const ent_datum *key, const ent_datum *item)
{
    building *self = context;
    ent_proxy child;
    uint8_t *entry = ent_proxy_step(run, self->at, key, &child) ? extend(run, self) : nullptr;
    if (!entry)
        return false;
    ent_proxy key_place = child;
    key_place.type = ent_map_key_type(self->type);
    return ent_script_build(run, &key_place, key, entry) &&
           ent_script_build(run, &child, item, entry + ent_map_value(self->type)->offset);
}

static bool add_field(ent_run *run, void *context, const ent_datum *key, const ent_datum *item)
{
    building *self = context;
    ent_proxy child;
    if (!ent_proxy_step(run, self->at, key, &child))
        return false;
    uint8_t *value = self->value + self->type->members[child.index].offset;
    ent_value_free(&run->script->heap, child.type, value);
    return ent_script_build(run, &child, item, memset(value, 0, child.type->size));
}

/* With `item` NULL, what the arm holds starts at its default. */
static bool add_arm(ent_run *run, void *context, const ent_datum *key, const ent_datum *item)
{
    building *self = context;
    ent_proxy child;
    if (self->count++)
        return true;
    if (!ent_proxy_step(run, self->at, key, &child))
        return false;
    uint8_t *value = self->value + self->type->members[child.index].offset;
    ent_scalar_store(self->value, child.index, 2);
    if (item)
        return ent_script_build(run, &child, item, value);
    return !child.type ||
           ent_script_check(run, &child, ent_value_init(&run->script->heap, child.type, value));
}

/* What can only be judged of the whole. */
static bool finish(ent_run *run, const building *self)
{
    const ent_type *type = self->type;
    unsigned count = type->count;
    if (type->kind == ENT_KIND_MAP)
        return ent_script_check(run, self->at, ent_map_sort(type, (ent_slot *)self->value));
    if (type->kind == ENT_KIND_ARRAY && self->count != count)
        return ent_script_fail(run, self->at, ENT_FAULT_VALUE, "it takes %u items, not %u", count,
                               (unsigned)self->count);
    if (type->kind == ENT_KIND_VARIANT && self->count != 1)
        return ent_script_fail(run, self->at, ENT_FAULT_VALUE, "a variant takes one arm");
    if (type->kind == ENT_KIND_VECTOR && self->count != (1u << count) - 1)
        return ent_script_fail(run, self->at, ENT_FAULT_VALUE, "a %s takes %u numbers", type->name,
                               count);
    if (type->kind == ENT_KIND_VECTOR && !ent_scalar_admit(type, self->value))
        return ent_script_fail(run, self->at, ENT_FAULT_VALUE,
                               "a number is out of range; use %.7g to %.7g", type->min.f,
                               type->max.f);
    return true;
}

/* SEQUENCE or MAPPING, as the type can take the datum; or OTHER. */
static ent_datum_form shape_for(const ent_type *type, const ent_datum *datum)
{
    ent_datum_form wanted = type->kind >= ENT_KIND_MAP ? ENT_FORM_MAPPING : ENT_FORM_SEQUENCE;
    ent_datum_form given = datum->form;
    if (given == ENT_FORM_HELD) {
        const ent_type *from = datum->held.type;
        if (from->kind >= ENT_KIND_STRUCT && (!type->name || strcmp(from->name, type->name) != 0))
            return ENT_FORM_OTHER;
        given = from->kind >= ENT_KIND_MAP ? ENT_FORM_MAPPING : ENT_FORM_SEQUENCE;
    }
    if (type->kind == ENT_KIND_VECTOR && (given == ENT_FORM_TABLE || given == ENT_FORM_MAPPING))
        return ENT_FORM_MAPPING;
    return given == wanted || given == ENT_FORM_TABLE ? wanted : ENT_FORM_OTHER;
}

static bool build_composite(ent_run *run, building *self, const ent_datum *datum)
{
    static ent_visitor *const adders[] = {
        [ENT_KIND_VECTOR] = add_lane, [ENT_KIND_ARRAY] = add_item,   [ENT_KIND_LIST] = add_item,
        [ENT_KIND_MAP] = add_entry,   [ENT_KIND_STRUCT] = add_field, [ENT_KIND_VARIANT] = add_arm};
    const ent_type *type = self->type;
    ent_heap *heap = &run->script->heap;
    if (datum->form == ENT_FORM_HELD && datum->held.type == type)
        return ent_script_check(run, self->at,
                                ent_value_clone(heap, type, self->value, datum->held.memory));
    if (type->kind == ENT_KIND_VARIANT && datum->form == ENT_FORM_TEXT)
        return add_arm(run, self, datum, nullptr);
    ent_datum_form shape = shape_for(type, datum);
    if (shape == ENT_FORM_OTHER) {
        const char *unnamed = type->kind == ENT_KIND_MAP ? "a map" : "a sequence";
        return ent_script_expected(run, self->at, type->name ? type->name : unnamed, datum);
    }
    if (type->kind == ENT_KIND_STRUCT &&
        !ent_script_check(run, self->at, ent_value_init(heap, type, self->value)))
        return false;
    if (ent_script_each(run, datum, shape, adders[type->kind], self))
        return finish(run, self);
    /* A language leaves a table that is no sequence for us to name. */
    return run->fault == ENT_FAULT_TYPE && !*run->message &&
           ent_script_fail(run, self->at, ENT_FAULT_TYPE,
                           "expected a sequence, found a table with gaps or other keys");
}

bool ent_script_build(ent_run *run, const ent_proxy *at, const ent_datum *datum, void *value)
{
    const ent_type *type = at->type;
    if (!type) /* an arm that holds nothing */
        return (datum->form == ENT_FORM_BOOL && datum->bits) ||
               ent_script_expected(run, at, "true, as the arm holds nothing", datum);
    if (type->kind == ENT_KIND_OPTIONAL) {
        if (ent_datum_is_none(datum))
            return true;
        *(uint8_t *)value = 1;
        value = ent_children_of(type, value).memory;
        type = type->item;
    }
    if (type->kind < ENT_KIND_VECTOR)
        return ent_script_scalar(run, at, type, datum, value);
    if (type->kind == ENT_KIND_STR || type->kind == ENT_KIND_BYTES)
        return build_string(run, at, type, datum, value);

    /* Reading what is HELD runs none of the script's code, so it may stay in its world. */
    ent_cursor source;
    ent_datum held;
    if (ent_datum_proxy(datum, ENT_PROXY_VALUE)) {
        if (!ent_proxy_locate(run, datum->proxy, &source))
            return false;
        held = (ent_datum){.form = ENT_FORM_HELD, .held = {source.type, source.value}};
        datum = &held;
    }
    return build_composite(run, &(building){at, type, value, 0}, datum);
}

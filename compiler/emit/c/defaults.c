/* Default values as C initializers. What is all zero is left out. The items of a list or map go in
 * an array of their own, once, however many defaults share them. */
#include "emit/c/defaults.h"

#include "emit/c/literals.h"

static void put_value(c_defaults *work, const model_value *value);

static bool is_sequence(const model_value *value)
{
    return value->type->rt.kind == ENT_KIND_LIST || value->type->rt.kind == ENT_KIND_MAP;
}

static const char *array_of(const c_defaults *work, const model_value *value)
{
    uintptr_t key = (uintptr_t)value;
    return map_get_bytes(&work->arrays, &key, sizeof key);
}

/* Writes the items with `before` and `after` around each, and `between` between them. An item that
 * is zero is left out, unless it is a number: gcc takes a nested {0} for missing braces. */
static void put_items(c_defaults *work, const model_value *value, const char *before,
                      const char *after, const char *between)
{
    bool is_scalar = value->type->item->rt.kind < ENT_KIND_VECTOR, has_any = false;
    for (uint32_t i = 0, next = 0; i < value->count; i++) {
        const model_value *item = model_value_item(value, i);
        if (item->is_zero && !is_scalar)
            continue;
        c_put(work->out, has_any ? between : "");
        c_put(work->out, before);
        c_set_number(work->out, "index", i);
        c_put(work->out, i == next ? "" : "[$index] = ");
        put_value(work, item);
        c_put(work->out, after);
        next = i + 1;
        has_any = true;
    }
}

static bool has_nonzero_item(const model_value *value)
{
    for (uint32_t i = 0; i < value->count; i++)
        if (!model_value_item(value, i)->is_zero)
            return true;
    return false;
}

static void put_array(c_defaults *work, const model_value *value)
{
    c_writer *out = work->out;
    const c_type *item = c_type_of(work->plan, value->type->item);
    const char *name = arena_format(work->plan->memory, "items_%zu", work->arrays.count + 1);
    uintptr_t key = (uintptr_t)value;
    map_add_bytes(&work->arrays, &key, sizeof key, name);
    c_set_number(out, "count", value->count);
    C_PUT(out, "\nstatic const $align$type `$array`[$count] = {", "align",
          item->is_wide ? "ENT_ALIGN8 " : "", "type", item->name, "array", name);
    if (!has_nonzero_item(value)) {
        c_put(out, "0");
    } else if (item->kind < ENT_KIND_VECTOR) {
        put_items(work, value, "", "", ", ");
    } else {
        c_put(out, "\n");
        put_items(work, value, "    ", ",\n", "");
    }
    c_put(out, "};\n");
}

/* Writes the arrays that the value points to, innermost first. */
static void put_arrays(c_defaults *work, const model_value *value)
{
    const ent_type *type = &value->type->rt;
    if (!ent_type_is_pooled(type) || ent_type_is_string(type) ||
        (is_sequence(value) && array_of(work, value)))
        return;
    for (uint32_t i = 0; i < value->count; i++)
        put_arrays(work, model_value_item(value, i));
    if (value->count && is_sequence(value))
        put_array(work, value);
}

/* What is in `memory` does not outlast the value, so these put none of it in a hole. */
static void put_text(c_defaults *work, arena *memory, const model_value *value)
{
    const char *chars = value->count ? value->bytes : "";
    if (value->type->rt.count) {
        c_put_text(work->out, c_chars(memory, chars, value->count));
        return;
    }
    c_set_number(work->out, "size", value->count);
    c_put(work->out, "{.chars = ");
    c_put_text(work->out, c_string(memory, chars));
    c_put(work->out, value->count ? ", .size = $size}" : "}");
}

static void put_bytes(c_defaults *work, arena *memory, const model_value *value)
{
    if (!value->count) {
        c_put(work->out, "{.size = 0}");
        return;
    }
    c_set_number(work->out, "size", value->count);
    c_put(work->out, value->type->rt.count ? "{.data = " : "{.data = (const uint8_t[])");
    c_put_text(work->out, c_bytes(memory, value->bytes, value->count));
    c_put(work->out, ", .size = $size}");
}

/* Writes `.member = value` after `before`, unless the value is zero. */
static bool put_member(c_defaults *work, const char *before, const char *member,
                       const model_value *value)
{
    if (value->is_zero)
        return false;
    C_PUT(work->out, "$before.$member = ", "before", before, "member", member);
    put_value(work, value);
    return true;
}

static void put_composite(c_defaults *work, const model_value *value)
{
    const c_type *type = c_type_of(work->plan, value->type);
    c_writer *out = work->out;
    c_put(out, "{");
    if (type->kind == ENT_KIND_ARRAY) {
        c_put(out, "{");
        put_items(work, value, "", "", ", ");
        c_put(out, "}");
    } else if (is_sequence(value)) {
        c_set_number(out, "count", value->count);
        C_PUT(out, ".items = $array, .count = $count", "array",
              value->count ? array_of(work, value) : "NULL");
    } else if (type->kind == ENT_KIND_OPTIONAL) {
        c_put(out, value->count ? ".present = true" : ".present = false");
        if (value->count)
            put_member(work, ", ", "value", model_value_item(value, 0));
    } else if (type->kind == ENT_KIND_VARIANT) {
        C_PUT(out, ".arm = $CHOICE", "CHOICE", type->choices[value->index].constant);
        if (value->count)
            put_member(work, ", ", type->members[value->index].name, model_value_item(value, 0));
    } else {
        bool has_any = false;
        for (uint32_t i = 0; i < value->count; i++)
            has_any |= put_member(work, has_any ? ", " : "", type->members[i].name,
                                  model_value_item(value, i));
        c_put(out, has_any ? "" : "0");
    }
    c_put(out, "}");
}

static void put_value(c_defaults *work, const model_value *value)
{
    uint8_t kind = value->type->rt.kind;
    if (!work->out->draft) /* a value declares no name */
        return;
    arena scratch = {};
    if (kind == ENT_KIND_REF)
        c_put(work->out, "0");
    else if (kind <= ENT_KIND_VECTOR)
        c_put_text(work->out, c_plain_value(work->plan, &scratch, value));
    else if (kind == ENT_KIND_STR)
        put_text(work, &scratch, value);
    else if (kind == ENT_KIND_BYTES)
        put_bytes(work, &scratch, value);
    else
        put_composite(work, value);
    arena_fini(&scratch);
}

void c_put_struct_default(c_defaults *work, const c_type *type)
{
    put_arrays(work, type->source->initial);
    C_PUT(work->out, "\nconst $type $type_default = ", "type", type->name);
    put_value(work, type->source->initial);
    c_put(work->out, ";\n");
}

static const model_value *default_of(const c_owner *entity, const c_field *field)
{
    if (!field->property)
        return field->source->initial.value;
    return model_entity_default(entity->entity, field->property)->value;
}

/* How many fields may have a default that is not zero. A prefab costs no more than those. */
static uint32_t filled_count(const c_owner *owner)
{
    return owner->entity ? owner->entity->filled_count : owner->field_count;
}

/* The nth of them, or NULL if it is zero or in another block. */
static const c_field *filled_field(const c_owner *owner, model_body body, uint32_t nth)
{
    const model_entity *entity = owner->entity;
    if (entity) {
        const model_property *property = entity->layout->properties[entity->filled_bits[nth]];
        if (!model_field_in_body(property->field, body))
            return nullptr;
        return &owner->layout_owner->fields[body == MODEL_CLIENT ? property->alias : property->bit];
    }
    const c_field *field = &owner->fields[nth];
    return field->body == body && !default_of(owner, field)->is_zero ? field : nullptr;
}

void c_put_image(c_defaults *work, const c_owner *entity, model_body body)
{
    bool has_any = false;
    for (uint32_t i = 0; i < filled_count(entity); i++) {
        const c_field *field = filled_field(entity, body, i);
        if (field && (field->table->flags & ENT_TYPE_POOLED))
            put_arrays(work, default_of(entity, field));
    }
    C_PUT(work->out, "\nstatic const $block `$image` = {", "block",
          entity->layout_owner->blocks[body].name);
    for (uint32_t i = 0; work->out->draft && i < filled_count(entity); i++) {
        const c_field *field = filled_field(entity, body, i);
        if (!field)
            continue;
        c_put(work->out, has_any ? "" : "\n");
        has_any = put_member(work, "    ", field->path, default_of(entity, field));
        c_put(work->out, ",\n");
    }
    c_put(work->out, has_any ? "};\n" : "0};\n");
}

/* One side's tables as C. It prints what tables_build made, so the two cannot differ. */
#include "emit/c/tables.h"

#include "emit/c/defaults.h"
#include "emit/c/header.h"
#include "emit/c/literals.h"

#include <inttypes.h>

#define PROPERTY_FLAG_COUNT 13

struct c_printer {
    c_writer *out;
    const c_plan *plan;
    const c_side *side;
    c_defaults *defaults;
    arena *memory;
    const char **type_addresses; /* as in tables.types */
    const char **flag_texts;     /* by the flags of a property, once one has them */
};

static const char *const kinds[] = {
    "BOOL",  "I8",   "I16", "I32",      "I64",    "U8",      "U16", "U32",
    "U64",   "F32",  "F64", "ENUM",     "REF",    "VECTOR",  "STR", "BYTES",
    "ARRAY", "LIST", "MAP", "OPTIONAL", "STRUCT", "VARIANT",
};

/* The names of the set bits. `names` go from the lowest bit up. */
static const char *flags_text(const c_printer *at, unsigned flags, const char *const *names,
                              size_t count)
{
    const char *text = nullptr;
    for (size_t i = 0; i < count; i++)
        if (flags >> i & 1)
            text = text ? text_join(at->memory, text, " | ", names[i]) : names[i];
    return text ? text : "0";
}

/* Writes `lines`, with $count in them, unless that is zero. */
static void put_unless_zero(c_writer *out, int64_t count, const char *lines)
{
    c_set_number(out, "count", count);
    c_put(out, count ? lines : "");
}

static const char *property_flags(const c_printer *at, unsigned flags)
{
    static const char *const names[PROPERTY_FLAG_COUNT] = {"BASE",
                                                           "GHOSTS",
                                                           "OWNER",
                                                           "OTHERS",
                                                           "PERSISTENT",
                                                           "INDEX",
                                                           "UNIQUE",
                                                           "POSITION",
                                                           "VOLATILE",
                                                           "XY",
                                                           "XYZ",
                                                           "ENT_PROPERTY_PREDICTED",
                                                           "ENT_PROPERTY_LAST_CALL"};
    const char **text = &at->flag_texts[flags % (1U << PROPERTY_FLAG_COUNT)];
    if (!*text)
        *text = flags_text(at, flags, names, COUNT_OF(names));
    return *text;
}

static const char *float_text(const c_printer *at, float value)
{
    return value == 0 ? "0" : c_number(at->memory, ENT_KIND_F32, (ent_number){.f = value});
}

static void set_alias(c_writer *out, uint16_t alias)
{
    if (alias == ENT_NO_ALIAS)
        c_set(out, "alias", "ENT_NO_ALIAS");
    else
        c_set_number(out, "alias", alias);
}

/* ---- Types ---- */

const char *c_table_name(const c_plan *plan, const c_side *side, const ent_type *type)
{
    const tables_type *table = tables_type_of(type);
    return arena_format(plan->memory, "%stype_%u_%s", side->is_client ? "client_" : "",
                        table->index + 1, c_type_of(plan, table->source)->word);
}

/* Sets $type to the address of a type's table, or to NULL. */
static void set_type(const c_printer *at, const ent_type *type)
{
    c_set(at->out, "type", type ? at->type_addresses[tables_type_of(type)->index] : "NULL");
}

static const char *number_text(const c_printer *at, unsigned kind, ent_number number)
{
    if (ent_kind_is_float(kind))
        return text_join(at->memory, "{.f = ", c_number(at->memory, ENT_KIND_F64, number), "}");
    return text_join(at->memory, ent_kind_is_signed(kind) ? "{.i = " : "{.u = ",
                     c_number(at->memory, kind, number), "}");
}

static void put_members(const c_printer *at, const ent_type *type)
{
    c_put(at->out, "static const ent_member `$self_members`[] = {\n");
    for (uint32_t i = 0; i < type->member_count; i++) {
        const ent_member *member = &type->members[i];
        bool has_value = type->kind == ENT_KIND_ENUM;
        set_type(at, member->type);
        c_set_number(at->out, "offset", member->offset);
        C_PUT(at->out, "    {\"$member\", $was, $type, $offset, $value},\n", "member", member->name,
              "was", c_string(at->memory, member->was), "value",
              has_value ? number_text(at, type->scalar, member->value) : "{0}");
    }
    c_put(at->out, "};\n");
}

static void put_fallbacks(const c_printer *at, const ent_type *type)
{
    c_set_number(at->out, "count", type->member_count);
    c_put(at->out, "static const uint32_t `$self_fallbacks`[$count] = {\n");
    for (uint32_t i = 0; i < type->member_count; i++) {
        if (!type->fallbacks[i])
            continue;
        c_set_number(at->out, "index", i);
        c_set_number(at->out, "value", type->fallbacks[i]);
        C_PUT(at->out, "    [$index] = $value, /* $member reads as $name */\n", "member",
              type->members[i].name, "name", type->members[type->fallbacks[i] - 1].name);
    }
    c_put(at->out, "};\n");
}

static void put_type_details(const c_printer *at, const tables_type *table)
{
    const ent_type *type = &table->rt;
    c_writer *out = at->out;
    put_unless_zero(out, type->count, "    .count = $count,\n");
    put_unless_zero(out, type->member_count,
                    "    .member_count = $count,\n    .members = $self_members,\n");
    set_type(at, type->item);
    c_put(out, type->item ? "    .item = $type,\n" : "");
    if (type->name)
        C_PUT(out, "    .name = \"$name\",\n", "name", type->name);
    if (type->defaults)
        C_PUT(out, "    .defaults = &$type_default,\n", "type",
              c_type_of(at->plan, table->source)->name);
    if (type->flags & ENT_TYPE_RANGED)
        C_PUT(out,
              "    .min = $min,\n"
              "    .max = $max,\n",
              "min", number_text(at, type->scalar, type->min), "max",
              number_text(at, type->scalar, type->max));
    if (type->step != 0)
        C_PUT(out, "    .step = $value,\n", "value",
              c_number(at->memory, ENT_KIND_F64, (ent_number){.f = type->step}));
    c_put(out, type->fallbacks ? "    .fallbacks = $self_fallbacks,\n" : "");
}

static void put_type(const c_printer *at, const tables_type *table)
{
    static const char *const flags[] = {"ENT_TYPE_RANGED", "ENT_TYPE_POOLED", "ENT_TYPE_PLAIN",
                                        "ENT_TYPE_ANGLE", "ENT_TYPE_CLAMPED"};
    const ent_type *type = &table->rt;
    c_writer *out = at->out;
    const char *name = c_table_name(at->plan, at->side, type);
    at->type_addresses[table->index] = text_join(at->memory, "&", name, "");
    C_PUT(out, "\n", "self", name);
    if (type->member_count)
        put_members(at, type);
    if (type->fallbacks)
        put_fallbacks(at, type);
    C_PUT(out,
          "static const ent_type `$self` = {\n"
          "    .kind = ENT_KIND_$KIND,\n",
          "KIND", kinds[type->kind]);
    if (type->scalar)
        C_PUT(out, "    .scalar = ENT_KIND_$KIND,\n", "KIND", kinds[type->scalar]);
    if (type->flags)
        C_PUT(out, "    .flags = $flags,\n", "flags",
              flags_text(at, type->flags, flags, COUNT_OF(flags)));
    c_set_number(out, "align", type->align);
    c_set_number(out, "size", type->size);
    c_put(out, "    .align = $align,\n"
               "    .size = $size,\n");
    put_type_details(at, table);
    c_put(out, "};\n");
}

/* ---- Layouts ---- */

/* Sets $word, and so $of: what ends the name of each of the owner's static tables. */
static void enter_tables(const c_printer *at, const c_owner *owner)
{
    c_enter_owner(at->out, owner);
    c_set(at->out, "word", owner->word);
    c_put(at->out, at->side->is_client ? "\n/* ---- $name, on a client ---- */\n"
                                       : "\n/* ---- $name ---- */\n");
    c_put(at->out, owner->field_count ? "\n" : "");
    for (uint32_t i = 0; i < owner->field_count; i++) {
        const c_field *field = &owner->fields[i];
        if (!i || field->body != field[-1].body)
            c_set(at->out, "block", owner->blocks[field->body].name);
        c_set(at->out, "path", field->path);
        c_set_number(at->out, "offset", field->offset);
        c_put(at->out, "ENT_ASSERT_OFFSET($block, $path, $offset);\n");
    }
}

static void put_properties(const c_printer *at, const ent_property *rows, uint32_t count)
{
    c_writer *out = at->out;
    c_put(out, "\nstatic const ent_property `properties_$of`[] = {\n");
    for (uint32_t i = 0; i < count; i++) {
        const ent_property *row = &rows[i];
        set_type(at, row->type);
        set_alias(out, row->alias);
        c_set_number(out, "at", row->at);
        c_set_number(out, "utype", row->utype);
        c_set(out, "member", row->name);
        c_set(out, "was", c_string(at->memory, row->was));
        c_set(out, "value", float_text(at, row->threshold));
        c_set(out, "flags", property_flags(at, row->flags));
        c_set_number(out, "count", row->rate);
        c_set_number(out, "index", row->group);
        c_set_number(out, "size", row->history);
        c_put(out, "    {\"$member\", $was, $type, $at, $utype, $alias, $flags, $value, $count, "
                   "$index, $size},\n");
    }
    c_put(out, "};\n");
}

static void put_methods(const c_printer *at, const ent_layout *layout)
{
    static const char *const flags[] = {"ENT_METHOD_EXPOSED", "ENT_METHOD_UNRELIABLE",
                                        "ENT_METHOD_VIEWERS", "ENT_METHOD_NUMBERED",
                                        "ENT_METHOD_PERSISTENT"};
    c_writer *out = at->out;
    c_put(out, "\nstatic const ent_method `methods_$of`[] = {\n");
    for (uint32_t i = 0; i < layout->method_count; i++) {
        const ent_method *row = &layout->methods[i];
        set_type(at, row->arguments);
        set_alias(out, row->alias);
        c_set_number(out, "utype", row->utype);
        C_PUT(out, "    {\"$member\", $was, $type, $utype, $alias, ENT_SIDE_$KIND, ", "member",
              row->name, "was", c_string(at->memory, row->was), "KIND",
              c_side_constant((ent_side)row->side));
        c_put_text(out, flags_text(at, row->flags, flags, COUNT_OF(flags)));
        set_type(at, row->reply);
        c_put(out, ", $type},\n");
    }
    c_put(out, "};\n");
}

static void put_instances(const c_printer *at, const c_owner *owner)
{
    c_writer *out = at->out;
    c_put(out, "\nstatic const ent_instance `instances_$of`[] = {\n");
    for (uint32_t i = 0; i < owner->instance_count; i++) {
        const ent_instance *row = &owner->row->layout->instances[i];
        c_set_number(out, "at", row->block_at);
        c_set_number(out, "baseat", row->base_at);
        c_set_number(out, "value", row->first_bit);
        c_set_number(out, "index", row->first_method);
        c_set_number(out, "count", row->method_count);
        C_PUT(out, "    {\"$member\", &$type_component, $at, $baseat, $value, $index, $count},\n",
              "member", row->name, "type", owner->instances[i].component->name);
    }
    c_put(out, "};\n");
}

static void put_keys(const c_printer *at, const ent_layout *layout)
{
    c_put(at->out, "\nstatic const ent_key_field `keys_$of`[] = {\n");
    for (uint32_t i = 0; i < layout->key_count; i++) {
        const ent_key_field *key = &layout->keys[i];
        c_set_number(at->out, "value", key->bit);
        c_set_number(at->out, "index", key->kind);
        C_PUT(at->out, "    {$value, $index}, /* $member */\n", "member",
              layout->properties[key->bit].name);
    }
    c_put(at->out, "};\n");
}

static void put_hexadecimal(c_writer *out, uint64_t value)
{
    char digits[17] = {}, *first = digits + sizeof digits - 1;
    for (; value; value /= 16)
        *--first = "0123456789abcdef"[value % 16];
    c_put_text(out, *first ? " 0x" : " 0");
    c_put_text(out, first);
    c_put_text(out, ",");
}

static void put_mask(const c_printer *at, const uint64_t *mask, uint32_t words, const char *label)
{
    c_put(at->out, "   ");
    for (uint32_t i = 0; i < words; i++) {
        c_put(at->out, i && i % 4 == 0 ? "\n   " : "");
        put_hexadecimal(at->out, mask[i]);
    }
    c_put_text(at->out, " /* ");
    c_put_text(at->out, label);
    c_put(at->out, " */\n");
}

static void put_layout(const c_printer *at, const c_owner *owner)
{
    static const char *const audiences[] = {"all",   "base",   "cell", "ghosts",
                                            "owner", "others", "saved"};
    const ent_layout *layout = owner->row->layout;
    c_writer *out = at->out;
    if (layout->property_count)
        put_properties(at, layout->properties, layout->property_count);
    if (layout->method_count)
        put_methods(at, layout);
    if (layout->instance_count)
        put_instances(at, owner);
    if (layout->key_count)
        put_keys(at, layout);
    c_put(out, "\nstatic const uint64_t `audiences_$of`[] = {\n");
    for (ent_audience audience = 0; audience < ENT_AUDIENCE_COUNT; audience++)
        put_mask(at, ent_layout_mask(layout, audience), layout->mask_words, audiences[audience]);
    c_put(out, "};\n"
               "\n"
               "static const ent_layout `layout_$of` = {\n"
               "    .name = \"$name\",\n");
    put_unless_zero(out, layout->property_count,
                    "    .properties = properties_$of,\n    .property_count = $count,\n");
    put_unless_zero(out, layout->method_count,
                    "    .methods = methods_$of,\n    .method_count = $count,\n");
    put_unless_zero(out, layout->instance_count,
                    "    .instances = instances_$of,\n    .instance_count = $count,\n");
    put_unless_zero(out, layout->mask_words,
                    "    .audiences = audiences_$of,\n    .mask_words = $count,\n");
    put_unless_zero(out, layout->block_size, "    .block_size = $count,\n");
    put_unless_zero(out, layout->base_size, "    .base_size = $count,\n");
    put_unless_zero(out, layout->base_at, "    .base_at = $count,\n");
    put_unless_zero(out, layout->key_count, "    .keys = keys_$of,\n    .key_count = $count,\n");
    c_put(out, "};\n");
}

/* ---- Entity types ---- */

static void put_levels(const c_printer *at, const ent_entity_type *row)
{
    c_writer *out = at->out;
    uint32_t words = row->layout->mask_words;
    c_put(out, "\nstatic const uint64_t `masks_$of`[] = {\n");
    for (uint32_t i = 0; i < row->level_count; i++)
        put_mask(at, row->levels[i].mask, words,
                 *row->levels[i].name ? row->levels[i].name : "the rest of the view");
    c_put(out, "};\n");
    c_put(out, "\nstatic const ent_level `levels_$of`[] = {\n");
    for (uint32_t i = 0; i < row->level_count; i++) {
        const ent_level *level = &row->levels[i];
        c_set_number(out, "index", (int64_t)i * words);
        c_set_number(out, "count", level->rate);
        C_PUT(out, "    {\"$member\", $radius, $slack, &masks_$of[$index], $count},\n", "member",
              level->name, "radius", float_text(at, level->radius), "slack",
              float_text(at, level->hysteresis));
    }
    c_put(out, "};\n");
}

static const void *image_of(const c_owner *entity, model_body body)
{
    return body == MODEL_BASE ? entity->row->base_defaults : entity->row->block_defaults;
}

/* The entity that wrote the image or the levels which this one shares. */
static const c_owner *image_owner(const c_owner *entity, model_body body)
{
    while (entity->parent && image_of(entity->parent, body) == image_of(entity, body))
        entity = entity->parent;
    return entity;
}

static const c_owner *levels_owner(const c_owner *entity)
{
    while (entity->parent && entity->parent->row->levels == entity->row->levels)
        entity = entity->parent;
    return entity;
}

static void put_visibility(const c_printer *at, const ent_visibility *rules)
{
    c_writer *out = at->out;
    put_unless_zero(out, rules->group, "    .visibility.group = $count,\n");
    put_unless_zero(out, rules->shown_to, "    .visibility.shown_to = $count,\n");
    put_unless_zero(out, rules->hidden, "    .visibility.hidden = $count,\n");
    c_put(out, rules->is_global ? "    .visibility.is_global = true,\n" : "");
    if (rules->view > 0)
        C_PUT(out, "    .visibility.view = $value,\n", "value", float_text(at, rules->view));
    if (rules->priority > 0)
        C_PUT(out, "    .visibility.priority = $value,\n", "value",
              float_text(at, rules->priority));
}

static void put_entity_type(const c_printer *at, const c_owner *entity)
{
    const ent_entity_type *row = entity->row;
    c_writer *out = at->out;
    c_put(out, "\n"
               "const ent_entity_type $owner_entity_type = {\n"
               "    .name = \"$name\",\n");
    if (row->was)
        C_PUT(out, "    .was = $was,\n", "was", c_string(at->memory, row->was));
    if (entity->parent)
        C_PUT(out, "    .parent = &$parent_entity_type,\n", "parent", entity->parent->name);
    C_PUT(out, "    .layout = &layout_$of,\n", "word", entity->layout_owner->word);
    for (model_body body = MODEL_BASE; body < MODEL_BODY_COUNT; body++)
        if (entity->layout_owner->blocks[body].name)
            C_PUT(out, "    .$member_defaults = &$image,\n", "member",
                  body == MODEL_BASE ? "base" : "block", "body", c_body_word(body), "word",
                  image_owner(entity, body)->word);
    c_set_number(out, "count", row->level_count);
    c_set_number(out, "index", row->index);
    C_PUT(out,
          "    .levels = levels_$of,\n"
          "    .level_count = $count,\n"
          "    .index = $index,\n",
          "word", levels_owner(entity)->word);
    c_put(out, at->side->is_client ? "" : "    .id = $OWNER_TYPE_ID,\n");
    c_put(out, row->alias == ENT_NO_ALIAS ? "    .alias = ENT_NO_ALIAS,\n"
                                          : "    .alias = $OWNER_TYPE_ALIAS,\n");
    put_visibility(at, &row->visibility);
    c_put(out, "};\n");
}

void c_put_entity_tables(const c_printer *at, const c_owner *entity)
{
    enter_tables(at, entity);
    if (entity->layout_owner == entity)
        put_layout(at, entity);
    for (model_body body = MODEL_BASE; body < MODEL_BODY_COUNT; body++) {
        c_set(at->out, "body", c_body_word(body));
        if (entity->layout_owner->blocks[body].name && image_owner(entity, body) == entity)
            c_put_image(at->defaults, entity, body);
    }
    if (levels_owner(entity) == entity)
        put_levels(at, entity->row);
    put_entity_type(at, entity);
}

static void put_component(const c_printer *at, const c_owner *component, const ent_component *row)
{
    c_writer *out = at->out;
    enter_tables(at, component);
    if (row->properties)
        put_properties(at, row->properties, row->property_count);
    for (model_body body = MODEL_BASE; body < MODEL_CLIENT; body++) {
        c_set(out, "body", c_body_word(body));
        if (component->blocks[body].name)
            c_put_image(at->defaults, component, body);
    }
    c_put(out, "\n"
               "const ent_component $owner_component = {\n"
               "    .name = \"$name\",\n");
    if (row->was)
        C_PUT(out, "    .was = $was,\n", "was", c_string(at->memory, row->was));
    if (component->parent)
        C_PUT(out, "    .parent = &$parent_component,\n", "parent", component->parent->name);
    c_set_number(out, "count", row->property_count);
    c_put(out, row->properties ? "    .properties = properties_$of,\n" : "");
    c_put(out, "    .property_count = $count,\n");
    for (model_body body = MODEL_BASE; body < MODEL_CLIENT; body++) {
        c_set_number(out, "size", component->blocks[body].size);
        if (component->blocks[body].name)
            C_PUT(out, "    .$member_defaults = &$image,\n    .$member_size = $size,\n", "member",
                  body == MODEL_BASE ? "base" : "block", "body", c_body_word(body));
    }
    c_put(out, "};\n");
}

/* ---- The schema ---- */

static void put_list(c_writer *out, const char *head, const char *row, const c_owner *owners,
                     uint32_t count)
{
    if (!count)
        return;
    c_put(out, head);
    for (uint32_t i = 0; i < count; i++)
        C_PUT(out, row, "owner", owners[i].name);
    c_put(out, "};\n");
}

static void put_variants(const c_printer *at, const ent_schema *schema)
{
    if (!schema->variant_count)
        return;
    c_put(at->out, "\nstatic const ent_type *const `variants_$of`[] = {\n");
    for (uint32_t i = 0; i < schema->variant_count; i++) {
        set_type(at, schema->variants[i]);
        c_put(at->out, "    $type,\n");
    }
    c_put(at->out, "};\n");
}

static void put_key_kinds(const c_printer *at, const ent_schema *schema)
{
    if (!schema->key_kind_count)
        return;
    c_put(at->out, "\nstatic const ent_key_kind `key_kinds_$of`[] = {\n");
    for (uint32_t i = 0; i < schema->key_kind_count; i++)
        C_PUT(at->out, "    {\"$member\", $value},\n", "member", schema->key_kinds[i].name, "value",
              schema->key_kinds[i].is_ref ? "true" : "false");
    c_put(at->out, "};\n");
}

void c_end_tables(const c_printer *at)
{
    const ent_schema *schema = &at->side->tables->schema;
    c_writer *out = at->out;
    c_enter_side(out, at->side);
    c_put_heading(out, schema->is_client ? "The client's schema" : "The server's schema");
    c_set(out, "word", "schema");
    put_list(out, "\nstatic const ent_entity_type *const `types_$of`[] = {\n",
             "    &$owner_entity_type,\n", at->side->entities, schema->type_count);
    put_list(out, "\nstatic const ent_component *const `components_$of`[] = {\n",
             "    &$owner_component,\n", at->side->components, schema->component_count);
    put_variants(at, schema);
    put_key_kinds(at, schema);
    c_set_number(out, "version", ENT_TABLES_VERSION);
    C_PUT(out,
          "\n"
          "const ent_schema $side_schema = {\n"
          "    .tables_version = $version,\n"
          "    .is_client = $value,\n"
          "    .name = \"$prefix\",\n",
          "value", schema->is_client ? "true" : "false");
    put_unless_zero(out, schema->type_count,
                    "    .types = types_$of,\n    .type_count = $count,\n");
    put_unless_zero(out, schema->component_count,
                    "    .components = components_$of,\n    .component_count = $count,\n");
    put_unless_zero(out, schema->variant_count,
                    "    .variants = variants_$of,\n    .variant_count = $count,\n");
    put_unless_zero(out, schema->key_kind_count,
                    "    .key_kinds = key_kinds_$of,\n    .key_kind_count = $count,\n");
    C_PUT(out,
          "    .fingerprint = UINT64_C($value),\n"
          "};\n",
          "value", arena_format(at->memory, "0x%016" PRIx64, schema->fingerprint));
}

const c_printer *c_start_tables(c_defaults *work, const c_side *side)
{
    const tables *all = side->tables;
    c_printer *at = ARENA_NEW(work->plan->memory, c_printer);
    *at = (c_printer){work->out, work->plan, side, work, .memory = work->plan->memory};
    at->flag_texts = ARENA_ARRAY(at->memory, const char *, 1U << PROPERTY_FLAG_COUNT);
    at->type_addresses = ARENA_ARRAY(at->memory, const char *, all->types.count);
    c_enter_side(at->out, side);
    c_set_template(at->out, "of", side->is_client ? "of_client_$word" : "of_$word");
    c_set_template(at->out, "image", "$body_$of");
    if (all->types.count)
        c_put_heading(at->out, side->is_client ? "Types, on a client" : "Types");
    for (size_t i = 0; i < all->types.count; i++)
        put_type(at, all->types.items[i]);
    for (uint32_t i = 0; i < all->schema.component_count; i++)
        put_component(at, &side->components[i], all->schema.components[i]);
    return at;
}

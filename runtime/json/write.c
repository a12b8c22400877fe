/* Writes values. Databases keep this form, so it never changes. */
#include "reader.h"
#include "text/number.h"
#include "writer.h"

#include "value/map.h"

static void put_word(ent_json_writer *out, const char *word)
{
    ent_json_put(out, word, strlen(word));
}

static void put_name(ent_json_writer *out, const char *name)
{
    ent_json_put_string(out, name, strlen(name));
}

/* An enum's member's name, or an integer's digits in `digits`. */
static const char *spell_integer(ent_json_writer *out, const ent_type *type, const void *value,
                                 char *digits)
{
    ent_number number = ent_integer_load(type, value);
    ent_format_integer(digits, number.u, ent_kind_is_signed(type->scalar));
    const ent_member *member =
        type->kind == ENT_KIND_ENUM ? ent_enum_member(type, number) : nullptr;
    if (type->kind == ENT_KIND_ENUM && !member && !out->status)
        out->status = ENT_ERR_ARGUMENT;
    return member ? member->name : digits;
}

static void put_floats(ent_json_writer *out, const ent_type *type, const uint8_t *value)
{
    uint32_t width = ent_type_lane_size(type);
    ent_json_put(out, "[", type->kind == ENT_KIND_VECTOR);
    for (uint32_t lane = 0; lane < ent_type_lanes(type); lane++, value += width) {
        char text[ENT_NUMBER_TEXT_BYTES];
        ent_json_put(out, ", ", !lane ? 0 : out->options.is_pretty ? 2 : 1);
        if (ent_format_float(text, ent_scalar_load(value, width), width))
            put_word(out, text);
        else
            put_name(out, text);
    }
    ent_json_put(out, "]", type->kind == ENT_KIND_VECTOR);
}

static void put_base64(ent_json_writer *out, ent_bytes bytes)
{
    ent_json_put(out, "\"", 1);
    for (uint32_t at = 0; at < bytes.size; at += 3) {
        uint32_t count = bytes.size - at < 3 ? bytes.size - at : 3, bits = 0;
        char digits[] = "====";
        for (uint32_t i = 0; i < count; i++)
            bits |= (uint32_t)bytes.data[at + i] << (16 - 8 * i);
        for (uint32_t i = 0; i <= count; i++)
            digits[i] = ENT_BASE64_DIGITS[bits >> (18 - 6 * i) & 63];
        ent_json_put(out, digits, 4);
    }
    ent_json_put(out, "\"", 1);
}

static void put_ref(ent_json_writer *out, const ent_type *type, const void *value, const char *none)
{
    const ent_json_refs *refs = &out->options.refs;
    ent_id id = ent_scalar_load(value, 8);
    const char *name = nullptr;
    char digits[ENT_NUMBER_TEXT_BYTES];
    if (id && refs->name_of && !out->status)
        out->status = refs->name_of(refs->context, type, id, &name);
    if (name)
        put_name(out, name);
    else
        put_word(out, id && !refs->name_of ? spell_integer(out, type, value, digits) : none);
}

static void put_items(ent_json_writer *out, const ent_type *type, const void *value)
{
    ent_children items = ent_children_of(type, value);
    ent_json_begin(out, '[');
    for (uint32_t i = 0; i < items.count && !out->status; i++) {
        ent_json_next(out);
        ent_json_put_value(out, items.item, ent_child(&items, i));
    }
    ent_json_end(out, ']');
}

static void put_map(ent_json_writer *out, const ent_type *type, const ent_slot *map)
{
    const ent_type *key = ent_map_key_type(type);
    ent_json_begin(out, '{');
    for (uint32_t i = 0; i < map->count && !out->status; i++) {
        const uint8_t *entry = ent_slot_item(type, map, i);
        char digits[ENT_NUMBER_TEXT_BYTES];
        if (key->kind == ENT_KIND_STR) {
            ent_json_next(out);
            ent_json_put_value(out, key, entry);
            ent_json_put(out, ": ", out->options.is_pretty ? 2 : 1);
        } else {
            ent_json_key(out, spell_integer(out, key, entry, digits));
        }
        ent_json_put_value(out, ent_map_value(type)->type, entry + ent_map_value(type)->offset);
    }
    ent_json_end(out, '}');
}

/* Null is the optional's own, so what it holds must never be written as null. */
static void put_optional(ent_json_writer *out, const ent_type *type, const void *value)
{
    ent_children held = ent_children_of(type, value);
    if (!held.count)
        put_word(out, "null");
    else if (held.item->kind == ENT_KIND_REF)
        put_ref(out, held.item, held.memory, "0");
    else
        ent_json_put_value(out, held.item, held.memory);
}

/* Whether a key of the value, which is a struct or variant, could be taken for a marker. */
static bool clashes(ent_names *names, const ent_type *variant, const ent_type *type,
                    const void *value)
{
    ent_children held = ent_children_of(type, value);
    if (type->kind == ENT_KIND_VARIANT)
        return held.arm >= type->member_count ||
               ent_json_find_member(names, variant, type->members[held.arm].name, 0) ||
               (ent_json_has_keys(held.item) && clashes(names, variant, held.item, held.memory));
    for (uint32_t i = 0; i < type->member_count; i++) {
        if (ent_json_find_member(names, variant, type->members[i].name, 0))
            return true;
    }
    return false;
}

static void put_keys(ent_json_writer *out, const ent_type *type, const void *value)
{
    ent_children held = ent_children_of(type, value);
    if (type->kind == ENT_KIND_STRUCT) {
        for (uint32_t i = 0; i < held.count; i++) {
            ent_json_key(out, held.members[i].name);
            ent_json_put_value(out, held.members[i].type, ent_child(&held, i));
        }
        return;
    }
    if (held.arm >= type->member_count) {
        out->status = ENT_ERR_ARGUMENT;
        return;
    }
    bool is_flat =
        ent_json_has_keys(held.item) && !clashes(&out->names, type, held.item, held.memory);
    if (is_flat)
        put_keys(out, held.item, held.memory);
    ent_json_key(out, type->members[held.arm].name);
    if (is_flat || !held.item)
        put_word(out, "0");
    else
        ent_json_put_value(out, held.item, held.memory);
}

void ent_json_put_value(ent_json_writer *out, const ent_type *type, const void *value)
{
    char digits[ENT_NUMBER_TEXT_BYTES];
    switch (type->kind) {
    case ENT_KIND_BOOL:
        put_word(out, *(const uint8_t *)value ? "true" : "false");
        break;
    case ENT_KIND_F32:
    case ENT_KIND_F64:
    case ENT_KIND_VECTOR:
        put_floats(out, type, value);
        break;
    case ENT_KIND_ENUM:
        put_name(out, spell_integer(out, type, value, digits));
        break;
    case ENT_KIND_REF:
        put_ref(out, type, value, "null");
        break;
    case ENT_KIND_STR: {
        ent_bytes text = ent_string_view(type, value);
        ent_json_put_string(out, (const char *)text.data, text.size);
        break;
    }
    case ENT_KIND_BYTES:
        put_base64(out, ent_string_view(type, value));
        break;
    case ENT_KIND_ARRAY:
    case ENT_KIND_LIST:
        put_items(out, type, value);
        break;
    case ENT_KIND_MAP:
        put_map(out, type, value);
        break;
    case ENT_KIND_OPTIONAL:
        put_optional(out, type, value);
        break;
    case ENT_KIND_STRUCT:
    case ENT_KIND_VARIANT:
        ent_json_begin(out, '{');
        put_keys(out, type, value);
        ent_json_end(out, '}');
        break;
    default:
        put_word(out, spell_integer(out, type, value, digits));
    }
}

ent_status ent_json_write(const ent_type *type, const void *value, const ent_json_options *options,
                          ent_json_text *out)
{
    ent_json_writer writer;
    ent_json_start(&writer, out, options);
    if (type && value)
        ent_json_put_value(&writer, type, value);
    else
        writer.status = ENT_ERR_ARGUMENT;
    return ent_json_finish(&writer);
}

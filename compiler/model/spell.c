/* Spells values. The work is bounded by the length asked for, however large the value. */
#include "model/spell.h"

#include "support/text.h"

#include <inttypes.h>
#include <string.h>

typedef struct speller {
    buffer text;
    size_t max_bytes;
} speller;

static void put_value(speller *out, const model_value *value);

static bool has_room(const speller *out)
{
    return out->text.size <= out->max_bytes;
}

static void put_string(speller *out, const model_value *value)
{
    static const char plain[] = "\n\r\t\"\\", escaped[] = "nrt\"\\";
    buffer_add_char(&out->text, '"');
    for (size_t at = 0, size; at < value->count && has_room(out); at += size) {
        uint32_t code;
        size = ent_utf8_decode(value->bytes + at, value->count - at, &code);
        const char *special = code && code < 0x80 ? strchr(plain, (int)code) : nullptr;
        if (special)
            buffer_format(&out->text, "\\%c", escaped[special - plain]);
        else if (unicode_is_printable(code))
            utf8_encode(&out->text, code);
        else if (size == 1)
            buffer_format(&out->text, "\\x%02x", (unsigned char)value->bytes[at]);
        else
            buffer_format(&out->text, "\\u{%x}", code);
    }
    buffer_add_char(&out->text, '"');
}

static void put_item(speller *out, const model_value *value, uint32_t index)
{
    unsigned kind = value->type->rt.kind;
    if (kind == ENT_KIND_VECTOR) {
        buffer_add(&out->text, text_of_float(out->text.memory, value->lanes[index], true));
        return;
    }
    const model_value *item = model_value_item(value, index);
    if (kind == ENT_KIND_STRUCT)
        buffer_format(&out->text, "%s=", value->type->members[index].name);
    if (kind == ENT_KIND_MAP) {
        put_value(out, item->items[0]);
        buffer_add(&out->text, ": ");
        item = item->items[1];
    }
    put_value(out, item);
}

static void put_items(speller *out, const model_value *value, const char *brackets)
{
    buffer_add_char(&out->text, brackets[0]);
    for (uint32_t i = 0; i < value->count && has_room(out); i++) {
        buffer_add(&out->text, i ? ", " : "");
        put_item(out, value, i);
    }
    buffer_add_char(&out->text, brackets[1]);
}

const char *spell_number(arena *memory, ent_number number, ent_kind kind)
{
    if (kind == ENT_KIND_BOOL)
        return number.u ? "true" : "false";
    if (ent_kind_is_float(kind))
        return text_of_float(memory, number.f, kind == ENT_KIND_F32);
    if (ent_kind_is_signed(kind))
        return arena_format(memory, "%" PRId64, number.i);
    return arena_format(memory, "%" PRIu64, number.u);
}

static void put_value(speller *out, const model_value *value)
{
    const model_type *type = value->type;
    switch (type->rt.kind) {
    case ENT_KIND_ENUM:
    case ENT_KIND_VARIANT:
        buffer_add(&out->text, type->members[value->index].name);
        if (type->rt.kind == ENT_KIND_VARIANT && value->count) {
            bool holds_struct = value->items[0]->type->rt.kind == ENT_KIND_STRUCT;
            put_items(out, holds_struct ? value->items[0] : value, "()");
        }
        break;
    case ENT_KIND_REF:
    case ENT_KIND_OPTIONAL:
        if (value->count)
            put_value(out, value->items[0]);
        else
            buffer_add(&out->text, "none");
        break;
    case ENT_KIND_STR:
    case ENT_KIND_BYTES:
        put_string(out, value);
        break;
    case ENT_KIND_STRUCT:
    case ENT_KIND_VECTOR:
        buffer_add(&out->text, type->rt.kind == ENT_KIND_STRUCT ? type->spelling : "");
        put_items(out, value, "()");
        break;
    case ENT_KIND_ARRAY:
    case ENT_KIND_LIST:
    case ENT_KIND_MAP:
        put_items(out, value, type->rt.kind == ENT_KIND_MAP ? "{}" : "[]");
        break;
    default:
        buffer_add(&out->text, spell_number(out->text.memory, value->number, type->rt.kind));
    }
}

const char *spell_value(arena *memory, const model_value *value, size_t max_bytes)
{
    speller out = {{.memory = memory}, max_bytes};
    put_value(&out, value);
    return text_shorten(memory, buffer_text(&out.text), max_bytes);
}

const char *spell_range(arena *memory, const model_type *type)
{
    return arena_format(memory, "@range(%s, %s)",
                        spell_number(memory, type->rt.min, type->rt.scalar),
                        spell_number(memory, type->rt.max, type->rt.scalar));
}

const char *spell_type(arena *memory, const model_type *type)
{
    if (!(type->rt.flags & ENT_TYPE_RANGED))
        return type->spelling;
    return text_join(memory, type->spelling, " ", spell_range(memory, type));
}

const char *spell_viewers(arena *memory, const model_field *field)
{
    bool has_owner = field->flags & ENT_PROPERTY_OWNER;
    const char *owner = field->flags & ENT_PROPERTY_PREDICTED ? "owner (predicted)" : "owner";
    if (!(field->flags & ENT_PROPERTY_OTHERS))
        return has_owner ? owner : "no client";
    return arena_format(memory, "%s%sothers%s", has_owner ? owner : "", has_owner ? ", " : "",
                        spell_conditions(memory, field));
}

const char *spell_conditions(arena *memory, const model_field *field)
{
    buffer text = {.memory = memory};
    if (field->group.text)
        buffer_format(&text, " in its %s", field->group.text);
    if (field->detail)
        buffer_format(&text, " within %s", field->detail);
    if (field->rate)
        buffer_format(&text, " every %u ticks", field->rate);
    return buffer_text(&text);
}

const char *spell_visibility(arena *memory, const model_entity *entity)
{
    const model_visibility *rules = &entity->visibility;
    buffer text = {.memory = memory};
    if (rules->group)
        buffer_format(&text, " in its %s", rules->group->name);
    if (rules->is_global)
        buffer_add(&text, " anywhere in its space");
    if (rules->view > 0)
        buffer_format(&text, " within %s", text_of_float(memory, rules->view, true));
    if (rules->hidden)
        buffer_format(&text, " unless %s is true", rules->hidden->name);
    if (rules->shown_to)
        buffer_format(&text, "%s; always those in its %s", text.size ? "" : " in range",
                      rules->shown_to->name);
    if (rules->priority > 0)
        buffer_format(&text, "%s; priority %s", text.size ? "" : " in range",
                      text_of_float(memory, rules->priority, true));
    return text.size ? text_join(memory, "other clients", buffer_text(&text), "") : nullptr;
}

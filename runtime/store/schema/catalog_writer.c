/* Writes a catalog as the lines of words that a database keeps. */
#include "catalog.h"

#include "value/map.h"

#include <inttypes.h>

const char *const ent_kind_words[] = {"bool", "i8",       "i16",    "i32",    "i64",   "u8",
                                      "u16",  "u32",      "u64",    "f32",    "f64",   "enum",
                                      "ref",  "vector",   "str",    "bytes",  "array", "list",
                                      "map",  "optional", "struct", "variant"};

typedef struct catalog_writer {
    ent_text_builder *text;
    ent_table declared; /* by address: the number, from one, of each enum, struct and variant */
} catalog_writer;

static void end_line(ent_text_builder *text, const char *was)
{
    if (was && *was)
        ent_text_add(text, " was %s", was);
    ent_text_add(text, "\n");
}

/* A type as it is used, in prefix form. */
static void write_use(catalog_writer *state, const ent_type *type)
{
    ent_text_builder *text = state->text;
    if (!type) {
        ent_text_add(text, " nothing");
        return;
    }
    ent_text_add(text, " %s", ent_kind_words[type->kind]);
    if (type->members)
        ent_text_add(text, " %" PRIu32, ent_table_get(&state->declared, (uintptr_t)type));
    else if (type->kind >= ENT_KIND_VECTOR && type->kind <= ENT_KIND_MAP)
        ent_text_add(text, " %" PRIu32, type->count);
    if (type->flags & ENT_TYPE_RANGED)
        ent_text_add(text, " range %" PRIu64 " %" PRIu64, type->min.u, type->max.u);
    if (type->kind == ENT_KIND_MAP) {
        write_use(state, ent_map_key_type(type));
        write_use(state, ent_map_value(type)->type);
    } else if (type->item) {
        write_use(state, type->item);
    }
}

static void write_declaration(catalog_writer *state, const ent_type *type)
{
    ent_text_builder *text = state->text;
    bool is_enum = type->kind == ENT_KIND_ENUM;
    ent_text_add(text, "  %s %s %" PRIu32 "%s%s\n", ent_kind_words[type->kind], type->name,
                 type->member_count, is_enum ? " " : "",
                 is_enum ? ent_kind_words[type->scalar] : "");
    for (uint32_t i = 0; i < type->member_count; i++) {
        ent_text_add(text, "    %s", type->members[i].name);
        if (is_enum)
            ent_text_add(text, " %" PRIu64, type->members[i].value.u);
        else
            write_use(state, type->members[i].type);
        end_line(text, type->members[i].was);
    }
}

/* Declares what the type uses, and then the type, unless that has been done. */
static void declare(catalog_writer *state, const ent_type *type)
{
    if (!type || state->text->is_out_of_memory || ent_table_get(&state->declared, (uintptr_t)type))
        return;
    declare(state, type->kind == ENT_KIND_MAP ? ent_map_key_type(type) : type->item);
    if (type->kind == ENT_KIND_MAP)
        declare(state, ent_map_value(type)->type);
    if (!type->members)
        return;
    for (uint32_t i = 0; i < type->member_count; i++)
        declare(state, type->members[i].type);
    write_declaration(state, type);
    uint32_t number = state->declared.count + 1;
    if (ent_table_reserve(&state->declared, state->text->heap, number))
        ent_table_put(&state->declared, (uintptr_t)type, number);
    else
        state->text->is_out_of_memory = true;
}

static void write_fields(const ent_saved_layout *layout, ent_text_builder *text)
{
    catalog_writer state = {.text = text};
    for (uint32_t i = 0; i < layout->field_count; i++) {
        const ent_saved_field *field = &layout->fields[i];
        declare(&state, field->property->type);
        ent_text_add(text, "  field %s", field->property->name);
        write_use(&state, field->property->type);
        if (ent_field_is_unique(field))
            ent_text_add(text, " unique %s", field->origin->name);
        else if (ent_field_is_indexed(field))
            ent_text_add(text, " index");
        end_line(text, field->property->was);
    }
    ent_table_fini(&state.declared, text->heap);
}

void ent_catalog_write(const ent_catalog *catalog, ent_text_builder *text)
{
    ent_text_add(text, "schema %" PRIu32 " %" PRIu32 "\n", catalog->layout_count,
                 catalog->type_count - catalog->layout_count);
    for (uint32_t i = 0; i < catalog->type_count; i++) {
        const ent_saved_type *saved = &catalog->types[i];
        if (strcmp(saved->view.name, saved->layout->view.name) != 0)
            continue;
        ent_text_add(text, "entity %s %" PRIu32, saved->view.name, saved->layout->field_count);
        end_line(text, saved->view.was);
        write_fields(saved->layout, text);
    }
    for (uint32_t i = 0; i < catalog->type_count; i++) {
        const ent_saved_type *saved = &catalog->types[i];
        if (strcmp(saved->view.name, saved->layout->view.name) == 0)
            continue;
        ent_text_add(text, "prefab %s %" PRIu32, saved->view.name, saved->layout->index + 1);
        end_line(text, saved->view.was);
    }
}

bool ent_catalog_compare(const char **text, const ent_saved_layout *layout, ent_heap *heap,
                         bool *is_same)
{
    ent_text_builder wanted = {.heap = heap};
    ent_text_add(&wanted, "\nentity %s %" PRIu32, layout->view.name, layout->field_count);
    const char *head = wanted.is_out_of_memory ? nullptr : strstr(*text, wanted.chars.items);
    const char *end = head ? strchr(head + 1, '\n') : nullptr;
    *text = head ? head : *text;
    wanted.chars.count = 0;
    write_fields(layout, &wanted);
    /* The lines of a layout are indented, so no more of them follow if the next is not. */
    *is_same = end && !wanted.is_out_of_memory &&
               strncmp(end + 1, wanted.chars.items, wanted.chars.count) == 0 &&
               end[1 + wanted.chars.count] != ' ';
    ENT_RELEASE(heap, &wanted.chars);
    return !wanted.is_out_of_memory;
}

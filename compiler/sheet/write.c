/* Writes a sheet. A cell is spelled so that a spreadsheet neither runs it nor changes it. */
#include "sheet/write.h"

#include "model/spell.h"
#include "sheet/cells.h"
#include "sheet/sheet.h"
#include "support/text.h"

#include <csv.h>
#include <ctype.h>
#include <inttypes.h>
#include <string.h>

/* A spreadsheet keeps this many digits of a number. */
#define EXACT_DIGITS 15

typedef struct sheet_writer {
    arena *memory;
    bool has_semicolons;
    map constants;
    VEC(const model_entity *) rows;
    VEC(const char **) columns; /* each is a heading, and then a cell or NULL for each row */
} sheet_writer;

/* ---- Cells ---- */

/* Whether it reads back as itself with no quotes, here and in a spreadsheet. */
static bool is_plain_text(const sheet_writer *out, const model_value *text)
{
    if (!text->count ||
        (!isalpha((unsigned char)*text->bytes) && (unsigned char)*text->bytes < 0x80))
        return false;
    for (size_t at = 0, size; at < text->count; at += size) {
        uint32_t code;
        size = ent_utf8_decode(text->bytes + at, text->count - at, &code);
        bool is_at_edge = !at || at + size == text->count;
        if (!unicode_is_printable(code) || (is_at_edge && sheet_space_size(text->bytes + at)))
            return false;
    }
    return !sheet_truth(text->bytes) && strcmp(text->bytes, "none") != 0 &&
           strncmp(text->bytes, "Err:", 4) != 0 && !map_get(&out->constants, text->bytes);
}

static const char *number_cell(const sheet_writer *out, ent_number number, ent_kind kind)
{
    char *text = arena_format(out->memory, "%s", spell_number(out->memory, number, kind));
    bool is_negative = *text == '-';
    if (ent_kind_is_integer(kind) && strlen(text + is_negative) > EXACT_DIGITS)
        return arena_format(out->memory, "%s0x%" PRIx64, is_negative ? "-" : "",
                            is_negative ? 0 - number.u : number.u);
    char *point = strchr(text, '.');
    if (point && out->has_semicolons)
        *point = ',';
    return text;
}

static const char *value_cell(const sheet_writer *out, const model_value *value)
{
    if (value->type->rt.kind == ENT_KIND_OPTIONAL && value->count)
        value = value->items[0];
    ent_kind kind = value->type->rt.kind;
    if (ent_kind_is_integer(kind) || ent_kind_is_float(kind))
        return number_cell(out, value->number, kind);
    if (value->bytes && is_plain_text(out, value))
        return value->bytes;
    return spell_value(out->memory, value, SIZE_MAX - 1);
}

/* A space, which is dropped in reading, keeps the rest from being taken for a formula. */
static void put_cell(const sheet_writer *out, buffer *text, const char *cell)
{
    bool is_number = sheet_read_number(out->memory, (sheet_marks){}, cell, false).digits;
    if (*cell && strchr("=+-@", *cell) && !(is_number && *cell == '-'))
        cell = text_join(out->memory, " ", cell, "");
    if (*cell != ' ' && !strpbrk(cell, is_number && out->has_semicolons ? ";" : ",;|\t\n\"")) {
        buffer_add(text, cell);
        return;
    }
    size_t size = csv_write(nullptr, 0, cell, strlen(cell));
    char *quoted = arena_text(out->memory, size);
    csv_write(quoted, size, cell, strlen(cell));
    buffer_add(text, quoted);
}

/* ---- Columns ---- */

static const char **new_column(const sheet_writer *out, const char *heading)
{
    const char **column = ARENA_ARRAY(out->memory, const char *, out->rows.count + 1);
    column[0] = heading;
    return column;
}

static const char *rule_cell(const model_property *own, const model_property *inherited)
{
    if (own == inherited)
        return nullptr;
    return own ? own->name : "false";
}

static const char *amount_cell(const sheet_writer *out, float own, float inherited)
{
    if (own == inherited)
        return nullptr;
    return own > 0 ? number_cell(out, (ent_number){.f = own}, ENT_KIND_F32) : "false";
}

static const char *const own_headings[] = {"(levels)", "(group)",        "(hidden)",   "(shown_to)",
                                           "(view)",   "(global)",       "(priority)", "(id)",
                                           "(was)",    SHEET_DOC_HEADING};

/* What a prefab has beside its values, in the order of `own_headings`. */
static void list_own_cells(const sheet_writer *out, const model_entity *prefab, const char **cells)
{
    const model_visibility *own = &prefab->visibility, *above = &prefab->parent->visibility;
    buffer was = {.memory = out->memory};
    for (uint32_t i = 0; i < prefab->was.count; i++)
        buffer_format(&was, "%s%s", i ? ", " : "", prefab->was.items[i]);
    const char *const all[COUNT_OF(own_headings)] = {
        prefab->levels != prefab->parent->levels ? prefab->levels->name : nullptr,
        rule_cell(own->group, above->group),
        rule_cell(own->hidden, above->hidden),
        rule_cell(own->shown_to, above->shown_to),
        amount_cell(out, own->view, above->view),
        own->is_global == above->is_global
            ? nullptr
            : spell_number(out->memory, (ent_number){.u = own->is_global}, ENT_KIND_BOOL),
        amount_cell(out, own->priority, above->priority),
        prefab->has_pinned_id ? arena_format(out->memory, "%u", prefab->id) : nullptr,
        was.bytes,
        prefab->doc,
    };
    memcpy(cells, all, sizeof all);
}

/* `sparse` has a column, or NULL, for each heading. */
static void set_cell(const sheet_writer *out, const char ***sparse, const char *heading, size_t row,
                     const char *cell)
{
    if (cell && !*sparse)
        *sparse = new_column(out, heading);
    if (cell)
        (*sparse)[row + 1] = cell;
}

static const char *heading_of(const sheet_writer *out, const model_property *property)
{
    if (strcmp(sheet_key(out->memory, property->name), SHEET_PARENT_HEADING) != 0)
        return property->name;
    return text_join(out->memory, property->owner->name, ".", property->name);
}

/* Only what some prefab sets has a column; but with no prefab yet, every field has. */
static void add_columns(sheet_writer *out, const model_layout *layout)
{
    size_t count = layout->property_count + COUNT_OF(own_headings);
    const char ***sparse = ARENA_ARRAY(out->memory, const char **, count);
    for (uint32_t i = 0; i < layout->property_count && !out->rows.count; i++)
        if (!(layout->declared[i]->field->flags & ENT_PROPERTY_LAST_CALL))
            sparse[i] = new_column(out, heading_of(out, layout->declared[i]));
    for (size_t row = 0; row < out->rows.count; row++) {
        const model_entity *prefab = out->rows.items[row];
        for (uint32_t i = 0; i < prefab->override_count; i++) {
            const model_property *property = layout->properties[prefab->overrides[i].bit];
            set_cell(out, &sparse[property->position], heading_of(out, property), row,
                     value_cell(out, prefab->overrides[i].initial.value));
        }
        const char *cells[COUNT_OF(own_headings)];
        list_own_cells(out, prefab, cells);
        for (size_t i = 0; i < COUNT_OF(cells); i++)
            set_cell(out, &sparse[layout->property_count + i], own_headings[i], row, cells[i]);
    }
    for (size_t i = 0; i < count; i++)
        if (sparse[i])
            VEC_PUSH(out->memory, out->columns, sparse[i]);
}

static bool is_prefab_of(const model_entity *prefab, const model_entity *entity)
{
    while (prefab->is_prefab && prefab->parent != entity)
        prefab = prefab->parent;
    return prefab->is_prefab;
}

/* Excel reads a file with no byte order mark in the machine's own code page. */
static buffer with_mark_if_needed(buffer text)
{
    buffer marked = {.memory = text.memory};
    for (size_t i = 0; i < text.size && !marked.size; i++)
        if ((unsigned char)text.bytes[i] >= 0x80)
            buffer_format(&marked, "\xef\xbb\xbf%s", text.bytes);
    return marked.size ? marked : text;
}

buffer sheet_of_prefabs(arena *memory, const model *schema, const model_entity *entity,
                        bool has_semicolons)
{
    sheet_writer out = {memory, has_semicolons, .constants.memory = memory};
    for (uint32_t i = 0; i < schema->constant_count; i++)
        map_add(&out.constants, schema->constants[i]->name, schema->constants[i]);
    for (uint32_t i = 0; i < schema->entity_count; i++)
        if (is_prefab_of(schema->entities[i], entity))
            VEC_PUSH(memory, out.rows, schema->entities[i]);
    const char **names = new_column(&out, "prefab"),
               **parents = new_column(&out, SHEET_PARENT_HEADING);
    for (size_t row = 0; row < out.rows.count; row++) {
        const model_entity *prefab = out.rows.items[row];
        names[row + 1] = prefab->name;
        parents[row + 1] = prefab->parent == entity && !sheet_names_a_sum(prefab->name)
                               ? nullptr
                               : prefab->parent->name;
    }
    VEC_PUSH(memory, out.columns, names);
    VEC_PUSH(memory, out.columns, parents);
    add_columns(&out, entity->layout);

    buffer text = {.memory = memory};
    for (size_t row = 0; row <= out.rows.count; row++) {
        for (size_t i = 0; i < out.columns.count; i++) {
            const char *cell = out.columns.items[i][row];
            buffer_repeat(&text, has_semicolons ? ';' : ',', i > 0);
            put_cell(&out, &text, cell ? cell : "");
        }
        buffer_add_char(&text, '\n');
    }
    return with_mark_if_needed(text);
}

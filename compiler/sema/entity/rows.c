/* The rows of a sheet: which field a heading names, and what a cell means in that field's type. */
#include "sema/entity/entities.h"

#include "sheet/sheet.h"
#include "syntax/lexer.h"

#include <string.h>

/* What a heading means in one layout, or what a property's column is there. */
typedef struct column_key {
    const void *subject;
    const void *layout; /* NULL, for a heading that some row has used */
    const syntax_sheet *sheet;
} column_key;

typedef struct column_meaning {
    const model_property *property; /* NULL after an error */
} column_meaning;

static const model_entity *entity_of(checker *c, const syntax_sheet *sheet)
{
    symbol *found = symbol_find(c, sheet->entity, KIND_BIT(SYNTAX_ENTITY), "an entity");
    return found && found->state == SYMBOL_DONE ? &found->entity->model : nullptr;
}

bool is_usable_row(checker *c, const checked_entity *entity, const syntax_declaration *row)
{
    const model_entity *above = entity->model.parent;
    if (!row->sheet || !above)
        return false;
    const char *wanted = row->sheet->entity.text;
    while (above && strcmp(above->name, wanted) != 0)
        above = above->parent;
    if (!above && symbol_named(c, wanted) && !entity->own.names[FIELD_NAMES].is_open)
        diag_note(diag_error(c->errors, row->parent.where, "'%s' does not inherit from '%s'",
                             row->parent.text, wanted),
                  row->sheet->entity.where, "the sheet is imported as '%s' here", wanted);
    return above != nullptr;
}

/* ---- Headings ---- */

/* Better matches are higher. */
typedef enum heading_match {
    MATCH_NONE,
    MATCH_LOOSE_FIELD, /* `Max HP` for Health.max_hp */
    MATCH_LOOSE,
    MATCH_EXACT
} heading_match;

/* An entity's own field may be headed `Monster.bite`. */
static heading_match match_of(arena *memory, const model_property *property, const char *heading,
                              const char *key)
{
    const char *in_full = property->instance
                              ? property->name
                              : text_join(memory, property->owner->name, ".", property->name);
    if (strcmp(heading, property->name) == 0 || strcmp(heading, in_full) == 0)
        return MATCH_EXACT;
    if (strcmp(key, sheet_key(memory, property->name)) == 0 ||
        strcmp(key, sheet_key(memory, in_full)) == 0)
        return MATCH_LOOSE;
    bool is_field = strcmp(key, sheet_key(memory, property->field->name)) == 0;
    return is_field ? MATCH_LOOSE_FIELD : MATCH_NONE;
}

static void report_unknown(checker *c, const syntax_value *heading, const model_layout *layout)
{
    if (((const checked_entity *)layout->owner)->own.names[FIELD_NAMES].is_open ||
        c->lost_names.count)
        return;
    diagnostic *entry = diag_error(c->errors, heading->where, "'%s' has no field '%s'",
                                   layout->owner->name, text_shorten(c->memory, heading->text, 60));
    suggestion guess = {.typed = heading->text};
    for (uint32_t i = 0; i < layout->property_count && may_guess(c); i++) {
        suggestion_offer(&guess, layout->properties[i]->name);
        suggestion_offer(&guess, layout->properties[i]->field->name);
    }
    if (!diag_suggest(entry, guess.best))
        diag_help(entry, "a column of notes has a heading that starts with #");
}

static const model_property *find_property(checker *c, const syntax_value *heading,
                                           const model_layout *layout)
{
    arena scratch = {};
    const char *key = sheet_key(&scratch, heading->text);
    const model_property *found = nullptr, *rival = nullptr;
    heading_match best = MATCH_NONE;
    for (uint32_t i = 0; i < layout->property_count && best != MATCH_EXACT; i++) {
        heading_match match = match_of(&scratch, layout->declared[i], heading->text, key);
        if (match > best) {
            best = match;
            found = layout->declared[i];
            rival = nullptr;
        } else if (match == best && !rival) {
            rival = layout->declared[i];
        }
    }
    arena_fini(&scratch);
    if (!found)
        report_unknown(c, heading, layout);
    else if (rival)
        diag_help(diag_error(c->errors, heading->where, "'%s' may be '%s' or '%s'", heading->text,
                             found->name, rival->name),
                  "head the column with one of those");
    return rival ? nullptr : found;
}

const model_property *row_property(checker *c, const syntax_sheet *sheet,
                                   const syntax_value *heading, const model_layout *layout)
{
    column_key key = {heading, layout, sheet};
    column_meaning *meaning = map_get_bytes(&c->sheet_columns, &key, sizeof key);
    if (meaning)
        return meaning->property;
    meaning = ARENA_NEW(c->memory, column_meaning);
    map_add_bytes(&c->sheet_columns, &key, sizeof key, meaning);
    map_add_bytes(&c->sheet_columns, &(column_key){heading, nullptr, sheet}, sizeof key, meaning);
    key.subject = find_property(c, heading, layout);
    const syntax_value *earlier =
        key.subject ? map_add_bytes(&c->sheet_columns, &key, sizeof key, heading) : nullptr;
    const model_property *property = key.subject;
    if (earlier)
        diag_note(diag_error(c->errors, heading->where, "two columns are for '%s'", property->name),
                  earlier->where, "the first is here");
    return meaning->property = earlier ? nullptr : property;
}

void check_headings(checker *c, const syntax_sheet *sheet)
{
    const model_entity *entity = entity_of(c, sheet);
    for (const syntax_item *each = sheet->headings.first; each && entity; each = each->next)
        if (!map_get_bytes(&c->sheet_columns, &(column_key){each->key, nullptr, sheet},
                           sizeof(column_key)))
            row_property(c, sheet, each->key, entity->layout);
}

/* ---- Cells ---- */

static bool names_text_constant(const checker *c, const char *name)
{
    syntax_value word = {SYNTAX_NAME, .text = name};
    const syntax_value *value = &word;
    for (int steps = 0; steps <= ENT_MAX_DEPTH && value->kind == SYNTAX_NAME; steps++) {
        const scope_entry *entry =
            value->qualifier ? nullptr : scope_find(&c->globals, value->text);
        const syntax_declaration *found =
            entry ? ((const symbol *)entry->meaning)->syntax : nullptr;
        if (!found || found->kind != SYNTAX_CONST)
            return false;
        value = found->value;
    }
    return value->kind == SYNTAX_STRING;
}

/* Text is taken as it stands, unless all of it is the language's: in quotes, a constant, or none.
 */
static bool is_plain_text(const checker *c, const syntax_value *cell, bool is_optional)
{
    token first = lexer_scan(&(source){.text = cell->text, .size = (uint32_t)cell->size}, 0);
    if (first.fault || first.where.end != cell->size)
        return true;
    return first.kind != TOKEN_STRING && !names_text_constant(c, cell->text) &&
           !(is_optional && strcmp(cell->text, "none") == 0);
}

const syntax_value *row_value(checker *c, const syntax_sheet *sheet, const syntax_value *cell,
                              const model_type *type)
{
    bool is_optional = type->rt.kind == ENT_KIND_OPTIONAL;
    ent_kind kind = is_optional ? type->item->rt.kind : type->rt.kind;
    bool is_text =
        (kind == ENT_KIND_STR || kind == ENT_KIND_BYTES) && is_plain_text(c, cell, is_optional);
    const char *truth = kind == ENT_KIND_BOOL ? sheet_truth(cell->text) : nullptr;
    if (type == c->bad_type)
        return nullptr;
    if (!is_text && (!truth || symbol_named(c, cell->text)))
        return sheet_value(sheet, cell, ent_kind_is_integer(kind), c->errors);
    syntax_value *value = ARENA_NEW(sheet->parser->nodes, syntax_value);
    *value = *cell;
    value->kind = is_text ? SYNTAX_STRING : SYNTAX_NAME;
    value->text = is_text ? cell->text : truth;
    return value;
}

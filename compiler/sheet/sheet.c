/* From a sheet to its syntax tree: finds the separator and the headings, and makes an entity of
 * each row. What a field's cell means is left to sema/rows.c, which knows its type. */
#include "sheet/sheet.h"

#include "sheet/cells.h"
#include "support/text.h"
#include "syntax/lexer.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

/* The headings are looked for among this many cells. A row of the widest entity fits. */
#define TRIAL_CELLS (ENT_MAX_PROPERTIES + 1024)
#define TRIAL_ROWS 32
#define SEPARATORS ",;\t|"
#define SAVE_ADVICE                                                                           \
    "in Excel, save it as 'CSV UTF-8'; in LibreOffice, as 'Text CSV' with the character set " \
    "'Unicode (UTF-8)'"

typedef enum column_role {
    COLUMN_FIELD,
    COLUMN_NAME,
    COLUMN_PARENT,
    COLUMN_DOC,
    COLUMN_ATTRIBUTE,
    COLUMN_COMMENT
} column_role;

typedef struct sheet_column {
    column_role role;
    const syntax_value *heading;
} sheet_column;

/* A source that can name its places. */
typedef struct sheet_source {
    source text;
    sheet_cells cells;
    uint32_t heading_row;
    map columns; /* by number */
} sheet_source;

typedef struct sheet_reader {
    const sheet_request *request;
    sheet_source *source;
    syntax_file *file;
    syntax_sheet *sheet;
    diagnostics *errors;
    uint32_t name_column;
} sheet_reader;

const char *sheet_key(arena *memory, const char *name)
{
    char *key = arena_text(memory, strlen(name)), *next = key;
    while (*name) {
        size_t ignored = *name == '_' || *name == '-' ? 1 : sheet_space_size(name);
        if (!ignored)
            *next++ = (char)tolower((unsigned char)*name);
        name += ignored ? ignored : 1;
    }
    return key;
}

const char *sheet_truth(const char *cell)
{
    /* Excel and LibreOffice save these in the language of their menus. */
    static const char *const words[][2] = {
        {"false", "true"},  {"0", "1"},         {"no", "yes"},          {"falsch", "wahr"},
        {"faux", "vrai"},   {"falso", "vero"},  {"falso", "verdadero"}, {"falso", "verdadeiro"},
        {"onwaar", "waar"}, {"falskt", "sant"}, {"FAŁSZ", "prawda"},    {"ЛОЖЬ", "ИСТИНА"},
    };
    for (size_t i = 0; i < COUNT_OF(words); i++)
        for (size_t truth = 0; truth < 2; truth++)
            if (strcasecmp(cell, words[i][truth]) == 0)
                return words[0][truth];
    return nullptr;
}

static bool is_one_of(const char *text, const char *const *words)
{
    while (*words && strcasecmp(text, *words) != 0)
        words++;
    return *words != nullptr;
}

bool sheet_names_a_sum(const char *name)
{
    return is_one_of(name,
                     (const char *[]){"total", "totals", "subtotal", "sum", "average", nullptr});
}

const syntax_value *sheet_value(const syntax_sheet *sheet, const syntax_value *cell,
                                bool wants_whole, diagnostics *errors)
{
    sheet_number number = sheet_read_number(errors->memory, sheet->marks, cell->text, wants_whole);
    if (!number.digits &&
        is_one_of(cell->text, (const char *[]){"-", "–", "—", "n/a", "?", nullptr})) {
        diag_help(diag_error(errors, cell->where, "'%s' is not a value", cell->text),
                  "leave the cell empty, and the field is inherited");
        return nullptr;
    }
    if (!number.digits)
        return syntax_parse_cell(sheet->parser, cell, errors);
    if (number.doubtful_mark) {
        diag_help(diag_error(errors, cell->where,
                             "'%s' is ambiguous: its '%c' may start a fraction, or group thousands",
                             cell->text, number.doubtful_mark),
                  "format the column as a plain number, with no thousands separator; for a "
                  "fraction, add a zero: %s0",
                  cell->text);
        return nullptr;
    }
    syntax_value *value = ARENA_NEW(sheet->parser->nodes, syntax_value);
    *value = (syntax_value){number.is_whole ? SYNTAX_INTEGER : SYNTAX_FLOAT, number.is_negative,
                            cell->where, .text = number.digits};
    return value;
}

/* ---- Places ---- */

static const sheet_column *column_at(const sheet_source *self, uint32_t number)
{
    return map_get_bytes(&self->columns, &number, sizeof number);
}

static const char *column_letters(arena *memory, uint32_t number)
{
    return arena_format(memory, "%s%c", number < 26 ? "" : column_letters(memory, number / 26 - 1),
                        'A' + number % 26);
}

static const char *name_place(const source *file, uint32_t offset)
{
    const sheet_source *self = (const sheet_source *)file;
    const sheet_cell *cell = self->cells.all.items;
    for (size_t count = self->cells.all.count; count > 1; count -= count / 2)
        cell += cell[count / 2].start <= offset ? count / 2 : 0;
    const sheet_column *column = column_at(self, cell->column);
    if (!column || cell->row <= self->heading_row)
        return arena_format(file->memory, "row %u, column %s: ", cell->row + 1,
                            column_letters(file->memory, cell->column));
    return arena_format(file->memory, "row %u, column '%s': ", cell->row + 1,
                        text_shorten(file->memory, column->heading->text, 60));
}

static span place_of(const sheet_reader *in, const sheet_cell *cell)
{
    return (span){&in->source->text, cell->start, cell->end};
}

static syntax_value *value_of(const sheet_reader *in, const sheet_cell *cell)
{
    syntax_value *value = ARENA_NEW(in->request->nodes, syntax_value);
    *value = (syntax_value){SYNTAX_CELL, .where = place_of(in, cell), cell->text, cell->size};
    return value;
}

/* ---- The headings ---- */

static column_role role_of(arena *memory, const char *heading)
{
    const char *key = sheet_key(memory, heading);
    if (strcmp(key, SHEET_PARENT_HEADING) == 0)
        return COLUMN_PARENT;
    if (*key == '#')
        return strcmp(key, SHEET_DOC_HEADING) == 0 ? COLUMN_DOC : COLUMN_COMMENT;
    bool is_attribute = *key == '@' || (*key == '(' && key[strlen(key) - 1] == ')');
    return is_attribute ? COLUMN_ATTRIBUTE : COLUMN_FIELD;
}

static bool looks_like_heading(arena *memory, const map *field_keys, const char *text)
{
    const char *dot = strrchr(text, '.');
    return role_of(memory, text) == COLUMN_PARENT ||
           map_get(field_keys, sheet_key(memory, dot ? dot + 1 : text));
}

/* A way to read the file, and how well its row of headings fits the schema. */
typedef struct reading {
    char separator;
    uint32_t heading_row;
    size_t known_headings;
    bool has_columns;
} reading;

/* Whatever stands above the headings is a title. */
static void try_separator(const sheet_request *request, char separator, reading *best)
{
    arena scratch = {};
    sheet_cells cells = sheet_read_cells(&scratch, request->text, separator, TRIAL_CELLS);
    const sheet_cell *cell = cells.all.items, *end = cell ? cell + cells.all.count : nullptr;
    for (size_t rows = 0; cell != end && rows < TRIAL_ROWS; rows++) {
        reading trial = {separator, .heading_row = cell->row};
        for (const sheet_cell *first = cell; cell != end && cell->row == trial.heading_row;
             cell++) {
            trial.has_columns = cell != first || cell->column;
            trial.known_headings +=
                trial.has_columns && looks_like_heading(&scratch, request->field_keys, cell->text);
        }
        if (!best->separator || trial.known_headings > best->known_headings ||
            (!best->known_headings && trial.has_columns && !best->has_columns))
            *best = trial;
    }
    arena_fini(&scratch);
}

static void add_column(sheet_reader *in, const sheet_cell *cell, const syntax_value **by_role)
{
    arena *memory = in->errors->memory;
    sheet_column *column = ARENA_NEW(memory, sheet_column);
    column->role = cell->column == in->name_column ? COLUMN_NAME : role_of(memory, cell->text);
    column->heading = value_of(in, cell);
    map_add_bytes(&in->source->columns, &cell->column, sizeof cell->column, column);
    if (column->role == COLUMN_FIELD) {
        syntax_item *item = ARENA_NEW(in->request->nodes, syntax_item);
        item->key = column->heading;
        SYNTAX_APPEND(in->sheet->headings, item);
    } else if (by_role[column->role] && column->role <= COLUMN_DOC) {
        diag_note(diag_error(in->errors, column->heading->where, "two columns are headed '%s'",
                             cell->text),
                  by_role[column->role]->where, "the first is here");
    }
    by_role[column->role] = column->heading;
}

/* Returns the first cell below them. */
static const sheet_cell *read_headings(sheet_reader *in, const sheet_cell *cell,
                                       const sheet_cell *end)
{
    const syntax_value *by_role[COLUMN_COMMENT + 1] = {};
    while (cell != end && cell->row < in->source->heading_row)
        cell++;
    /* The names may have no heading. */
    in->name_column = UINT32_MAX;
    for (const sheet_cell *each = cell; each != end; each++)
        if (each->column < in->name_column && (each == cell || *each->text != '#'))
            in->name_column = each->column;
    for (; cell != end && cell->row == in->source->heading_row; cell++)
        add_column(in, cell, by_role);
    return cell;
}

/* ---- The rows ---- */

static bool read_name(const sheet_reader *in, const sheet_cell *cell, syntax_name *name)
{
    token word = lexer_scan(&(source){.text = cell->text, .size = cell->size}, 0);
    *name = (syntax_name){cell->text, place_of(in, cell)};
    if (word.kind == TOKEN_NAME && !word.fault && word.where.end - word.where.start == cell->size)
        return true;
    diag_help(diag_error(in->errors, name->where, "'%s' cannot be the name of an entity",
                         text_shorten(in->errors->memory, cell->text, 60)),
              "a name is A-Z, a-z, 0-9 and '_', and starts with no digit, as in DireWolf; what "
              "players read belongs in a field");
    return false;
}

/* The cell holds its arguments. */
static void add_attribute(const sheet_reader *in, syntax_declaration *row,
                          const syntax_value *heading, const sheet_cell *cell)
{
    arena *memory = in->errors->memory;
    const char *word = heading->text + 1 + (heading->text[1] == '@');
    const char *name = text_in_case(
        memory, arena_format(memory, "@%.*s", (int)strcspn(word, " )"), word), tolower);
    syntax_value *given = value_of(in, cell);
    bool takes_several = strcmp(name, "@was") == 0;
    if (takes_several)
        given->text = arena_format(memory, "(%s)", cell->text);
    else if (!isdigit((unsigned char)*cell->text) && sheet_truth(cell->text))
        given->text = sheet_truth(cell->text);
    given->size = strlen(given->text);
    const syntax_value *value = sheet_value(in->sheet, given, strcmp(name, "@id") == 0, in->errors);
    if (!value)
        return;
    syntax_attribute *attribute = ARENA_NEW(in->request->nodes, syntax_attribute);
    *attribute = (syntax_attribute){.where = given->where,
                                    .name = {name, heading->where},
                                    .arguments = {given->where, value->items}};
    if (!takes_several) {
        syntax_item *item = ARENA_NEW(in->request->nodes, syntax_item);
        item->value = value;
        attribute->arguments.items = (syntax_items){item, item, 1};
    }
    SYNTAX_APPEND(row->attributes, attribute);
}

/* What a spreadsheet shows for a formula that failed, such as #REF! or #N/A. */
static bool is_failed_formula(const sheet_cell *cell)
{
    if (*cell->text != '#')
        return strncmp(cell->text, "Err:5", 5) == 0 && cell->size == 7;
    return strcmp(cell->text, "#N/A") == 0 ||
           (isupper((unsigned char)cell->text[1]) && cell->size > 4 &&
            strspn(cell->text + 1, "ABCDEFGHIJKLMNOPQRSTUVWXYZ/0") == cell->size - 2 &&
            strchr("!?", cell->text[cell->size - 1]));
}

static const char *doc_of(arena *memory, const sheet_cell *cell)
{
    char *doc = arena_copy(memory, cell->text, cell->size);
    for (char *at = doc; *at; at++)
        if (iscntrl((unsigned char)*at) && *at != '\n')
            *at = ' ';
    return doc;
}

static void add_cell(const sheet_reader *in, syntax_declaration *row, const sheet_cell *cell)
{
    const sheet_column *column = column_at(in->source, cell->column);
    if (!column) {
        diag_help(diag_error(in->errors, place_of(in, cell), "this column has no heading"),
                  "head it with a field, or with # if it holds notes; a cell that holds '%s' needs "
                  "quotes around it",
                  in->sheet->marks.separator == '\t' ? "\\t"
                                                     : (char[]){in->sheet->marks.separator, 0});
    } else if (column->role != COLUMN_COMMENT && is_failed_formula(cell)) {
        diag_help(diag_error(in->errors, place_of(in, cell), "the formula here failed with %s",
                             cell->text),
                  "mend it in the spreadsheet, and save again");
    } else if (column->role == COLUMN_PARENT) {
        row->has_broken_head = !read_name(in, cell, &row->parent);
        row->parent.text = row->has_broken_head ? nullptr : row->parent.text;
    } else if (column->role == COLUMN_DOC) {
        row->doc = doc_of(in->errors->memory, cell);
    } else if (column->role == COLUMN_ATTRIBUTE) {
        add_attribute(in, row, column->heading, cell);
    } else if (column->role == COLUMN_FIELD) {
        syntax_item *item = ARENA_NEW(in->request->nodes, syntax_item);
        *item = (syntax_item){.key = column->heading, .value = value_of(in, cell)};
        SYNTAX_APPEND(row->cells, item);
    }
}

static void read_row(sheet_reader *in, const sheet_cell *cell, const sheet_cell *end)
{
    for (const sheet_column *column; cell != end &&
                                     (column = column_at(in->source, cell->column)) &&
                                     column->role == COLUMN_COMMENT;)
        cell++;
    if (cell == end ||
        (*cell->text == '#' && cell->column <= in->name_column && !is_failed_formula(cell)))
        return;
    syntax_declaration *row = ARENA_NEW(in->request->nodes, syntax_declaration);
    *row = (syntax_declaration){.kind = SYNTAX_ENTITY,
                                .where = span_join(place_of(in, cell), place_of(in, end - 1)),
                                .parent = in->sheet->entity,
                                .sheet = in->sheet};
    if (cell->column != in->name_column) {
        diag_help(diag_error(in->errors, place_of(in, cell), "this row has no name in column %s",
                             column_letters(in->errors->memory, in->name_column)),
                  "give it one, or put # there if the row is a note");
        return;
    }
    if (!read_name(in, cell, &row->name))
        return;
    while (++cell != end)
        add_cell(in, row, cell);
    if (row->parent.text == in->sheet->entity.text && sheet_names_a_sum(row->name.text)) {
        diag_help(
            diag_error(in->errors, row->name.where, "this row looks like a sum, not a prefab"),
            "write '# %s' to leave it out; or, if it is a prefab, fill in its parent",
            row->name.text);
        return;
    }
    SYNTAX_APPEND(in->file->declarations, row);
    syntax_count_declaration(in->request->totals, row, in->errors);
}

/* ---- The file ---- */

static bool is_unicode_text(const source *file, diagnostics *errors)
{
    uint32_t at = 0;
    for (uint32_t code, size; at < file->size; at += size) {
        size = (uint32_t)ent_utf8_decode(file->text + at, file->size - at, &code);
        if (!code || code == ENT_UTF8_INVALID)
            break;
    }
    if (at == file->size)
        return true;
    diagnostic *entry =
        memchr(file->text, '\0', file->size)
            ? diag_error(errors, (span){}, "'%s' is a workbook or another binary file, not CSV",
                         file->path)
            : diag_error(errors, (span){file, at, at + 1},
                         "this sheet is not Unicode, so the letter here cannot be read");
    diag_help(entry, SAVE_ADVICE);
    return false;
}

static bool read_cells(sheet_reader *in)
{
    const sheet_request *request = in->request;
    sheet_source *self = in->source;
    reading best = {};
    for (const char *separator = SEPARATORS; *separator; separator++)
        try_separator(request, *separator, &best);
    if (!best.separator || strspn(self->text.text, SEPARATORS " \r\n") == self->text.size) {
        diag_help(diag_error(in->errors, (span){&self->text, 0, 0}, "this sheet is empty"),
                  "it needs a row of headings, which 'entdef table' prints");
        return false;
    }
    in->sheet->marks.separator = best.separator;
    self->heading_row = best.heading_row;
    self->cells = sheet_read_cells(in->errors->memory, &self->text, best.separator,
                                   SYNTAX_MAX_TOTAL_VALUES + 1);
    self->text.name_place = name_place;
    span last = place_of(in, &self->cells.all.items[self->cells.all.count - 1]);
    if (self->cells.fault)
        diag_help(diag_error(in->errors, last, "%s", self->cells.fault), "%s", self->cells.help);
    return !self->cells.fault &&
           syntax_count_values(request->totals, (uint32_t)self->cells.all.count, last, in->errors);
}

void sheet_parse(const sheet_request *request, syntax_file *file, diagnostics *errors)
{
    arena *memory = errors->memory;
    sheet_reader in = {request, ARENA_NEW(memory, sheet_source), file,
                       ARENA_NEW(request->nodes, syntax_sheet), .errors = errors};
    *in.source = (sheet_source){*request->text, .columns.memory = memory};
    *in.sheet =
        (syntax_sheet){request->entity, .parser = ARENA_NEW(request->nodes, syntax_cell_parser)};
    *in.sheet->parser = (syntax_cell_parser){request->nodes, .totals = request->totals};
    *file = (syntax_file){&in.source->text, .sheet = in.sheet};
    if (!is_unicode_text(file->source, errors) || !read_cells(&in)) {
        file->lost_anything = true;
        return;
    }
    const sheet_cell *cell = in.source->cells.all.items, *end = cell + in.source->cells.all.count;
    cell = read_headings(&in, cell, end);
    for (const sheet_cell *each = cell; each != end; each++) {
        const sheet_column *column = column_at(in.source, each->column);
        if (column && (column->role == COLUMN_FIELD || column->role == COLUMN_ATTRIBUTE))
            sheet_note_marks(&in.sheet->marks, each->text);
    }
    while (cell != end && !request->totals->is_past_limit) {
        const sheet_cell *first = cell;
        while (cell != end && cell->row == first->row)
            cell++;
        read_row(&in, first, cell);
    }
}

/* Sheets: CSV files in which each row is a prefab. The first column names it, and each other one is
 * headed by a field, by `parent`, by an attribute in parentheses, by `##` or by a comment. */
#ifndef SHEET_SHEET_H
#define SHEET_SHEET_H

#include "sheet/numbers.h"
#include "syntax/parser.h"

#define SHEET_PARENT_HEADING "parent"
#define SHEET_DOC_HEADING "##"

typedef struct syntax_sheet {
    syntax_name entity;    /* after the import's `as` */
    syntax_items headings; /* those of fields, each a key with no value */
    sheet_marks marks;
    syntax_cell_parser *parser;
} syntax_sheet;

typedef struct sheet_request {
    const source *text;
    syntax_name entity;
    const map *field_keys; /* the sheet_key of every field in the schema, to find the headings by */
    arena *nodes;
    syntax_totals *totals;
} sheet_request;

/* Fills `file` with an entity for each row, and reports every error that needs no type. */
void sheet_parse(const sheet_request *request, syntax_file *file, diagnostics *errors);

/* What stays of a heading or a name when its case, spaces, '-' and '_' do not count. */
const char *sheet_key(arena *memory, const char *name);

/* The number in a cell, or else the value of the language there. NULL after an error. */
const syntax_value *sheet_value(const syntax_sheet *sheet, const syntax_value *cell,
                                bool wants_whole, diagnostics *errors);

/* Whether a row of that name must have its parent filled in, to show that it is a prefab. */
bool sheet_names_a_sum(const char *name);

/* "true" or "false" for a cell that is a spreadsheet's word for one; otherwise NULL. */
const char *sheet_truth(const char *cell);

#endif

/* The parser's state, shared by its files: parser.c reads, mistakes.c and habits.c explain an
 * error, recovery.c finds where to go on after one, and bounds.c counts. */
#ifndef SYNTAX_READER_H
#define SYNTAX_READER_H

#include "syntax/builder.h"
#include "syntax/parser.h"

#include <entdef/base.h>

/* A value or type of the greatest depth may sit inside one list of arguments. */
#define READER_MAX_BRACKETS (ENT_MAX_DEPTH + 1)

/* What the grammar is reading, which decides what ends it. */
typedef enum unit_kind {
    UNIT_LINE, /* an import, a constant or an alias */
    UNIT_HEAD, /* any other declaration, up to its "{" */
    UNIT_MEMBER,
    UNIT_CELL /* one value, which is the whole of its source */
} unit_kind;

typedef struct reader {
    builder tree;
    grammar *engine;
    syntax_file *file;
    syntax_totals *totals;
    map foreign_names; /* those already reported */

    token next;     /* never a comment or a line break */
    token previous; /* the last one taken */
    token before_previous;
    bool starts_line;      /* a line break lies between `previous` and `next` */
    const char **last_doc; /* of what ended last, for a `##` on the same line */
    buffer trailing_doc;   /* where such a `##` was last put */

    unit_kind unit;
    token first;         /* of the unit */
    uint32_t line_start; /* the end of the last token before the line of `next` */
    token brackets[READER_MAX_BRACKETS];
    size_t depth;
} reader;

/* Reads the whole source as one value. NULL after an error. */
const syntax_value *reader_read_cell(reader *in);

/* Takes `next`, and reports its fault if it has one. */
void reader_advance(reader *in);

/* Goes on from the end of a token, and notes the names from the unit's start to there as lost. */
void reader_resume(reader *in, uint32_t offset);

/* The token after `offset` that is no comment or line break, and whether it starts a line. */
token reader_peek(const reader *in, uint32_t offset, bool *starts_line);

/* Reports that the unit cannot go on with `next`. */
void reader_explain(reader *in);

/* Advice for that, if what is written is a known habit; or NULL. */
const char *reader_habit_advice(const reader *in);

/* Whether `next` is digits that follow other digits and a comma, as in 1,000. */
static inline bool reader_has_comma_in_number(const reader *in)
{
    return in->next.kind == TOKEN_INTEGER && in->previous.kind == TOKEN_COMMA &&
           in->before_previous.kind == TOKEN_INTEGER &&
           in->before_previous.where.end + 1 == in->next.where.start;
}

/* Warns if such digits, between brackets, were probably not meant as another item. */
void reader_warn_of_thousands(const reader *in);

/* Reports that no member, or no declaration, starts with `next`. */
void reader_explain_member(reader *in);
void reader_explain_declaration(reader *in);

/* If `next` is a slip for a keyword in the range, reports it and makes it that keyword. */
void reader_repair_keyword(reader *in, int first_kind, int last_kind);

/* A bracket that the member left open on an earlier line, and never closes; or NULL. */
const token *reader_unclosed_bracket(const reader *in);

/* Each moves past the rest of a broken unit. After a head, a "{" is next if there is one. */
void reader_skip_member(reader *in);
void reader_skip_declaration(reader *in);

/* After an error, skips to the end of the file and marks the schema as past a limit. */
void reader_give_up(reader *in);

/* These count `next`, and what was last added. Past a limit they report it, and end the file. */
void reader_count_token(reader *in);
void reader_count_member(reader *in, const syntax_declaration *owner);
void reader_count_declaration(reader *in, const syntax_declaration *added);

static inline bool starts_declaration(int kind)
{
    return kind >= TOKEN_IMPORT && kind <= TOKEN_ENTITY;
}

static inline bool is_bracket(int kind)
{
    return kind >= TOKEN_OPEN_PAREN && kind <= TOKEN_CLOSE_ANGLE;
}

static inline bool is_opener(int kind)
{
    return is_bracket(kind) && (kind - TOKEN_OPEN_PAREN) % 2 == 0;
}

#endif

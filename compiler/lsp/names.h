/* The names that may be written at a place. Completion lists them, and hover and "go to
 * definition" pick the one that is written there. They come from syntax trees, which a schema
 * with errors still has. */
#ifndef LSP_NAMES_H
#define LSP_NAMES_H

#include "lsp/cursor.h"
#include "lsp/workspace.h"

typedef struct lsp_name {
    const char *text;
    const char *doc;
    const syntax_declaration *declaration; /* it, or what holds `member`; NULL for a built-in */
    const syntax_member *member;
    const syntax_declaration *holder; /* the declaration that `member` was looked up in */
    const char *instance;             /* the component or slot that it was reached through */
} lsp_name;

typedef VEC(lsp_name) lsp_names;

/* Each text is there once. */
lsp_names names_at(arena *memory, const lsp_analysis *run, const lsp_cursor *at);

/* What the word at the cursor means. False if it is nothing known. */
bool names_resolve(arena *memory, const lsp_analysis *run, const lsp_cursor *at, lsp_name *found);

/* words.c: the language's own words, and where each may be written. */
enum {
    WORD_TOP = 1,
    WORD_MEMBER = 2,
    WORD_TYPE = 4,
    WORD_VALUE = 8,
    WORD_LEVEL_ARGUMENT = 16,
    WORD_ON_FIELD = 32,
    WORD_ON_COMPONENT = 64,
    WORD_ON_ENTITY = 128,
    WORD_ON_METHOD = 256,
    WORD_ON_ARGUMENT = 512,
    WORD_ON_STRUCT_FIELD = 1024,
    WORD_ON_CHOICE = 2048,
    WORD_ON_LEVEL = 4096,
    WORD_PLANE = 8192,
    WORD_CALLERS = 16384
};

typedef struct lsp_word {
    const char *text;
    unsigned places;
    const char *doc;
} lsp_word;

/* It ends in one whose text is NULL. */
extern const lsp_word lsp_words[];

#endif

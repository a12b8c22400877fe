/* Where a place in a file is, grammatically. It is read from the tokens before the place and not
 * from the tree, so that it works on a line that is half typed. */
#ifndef LSP_CURSOR_H
#define LSP_CURSOR_H

#include "syntax/reader.h"

typedef struct lsp_bracket {
    int kind;
    token before;      /* the token before it */
    const char *key;   /* the name of the argument that the place is in, or NULL */
    uint32_t position; /* how many commas came before */
} lsp_bracket;

/* A token that is absent has the kind TOKEN_END. */
typedef struct lsp_cursor {
    token word;      /* the name, keyword, attribute or string there; or absent, and empty */
    bool is_in_text; /* a comment, a string or a number */

    int keyword;       /* of the declaration that it is in, or TOKEN_END */
    const char *owner; /* that declaration's name, once it is passed */
    bool is_in_body;

    /* The rest is of the member or the head, as far as the place. */
    token previous, before_previous;
    const char *qualifier, *name;
    VEC(const char *) type_names;
    bool is_method, has_colon, has_equals;
    lsp_bracket brackets[READER_MAX_BRACKETS];
    size_t depth;
} lsp_cursor;

lsp_cursor cursor_at(arena *memory, const source *file, uint32_t offset);

static inline bool cursor_is_at_attribute(const lsp_cursor *at)
{
    return at->word.kind != TOKEN_END && at->word.where.file->text[at->word.where.start] == '@';
}

#endif

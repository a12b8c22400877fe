/* The answers to an editor's questions about one document. Each returns the result's JSON, or
 * NULL if it has nothing to say. */
#ifndef LSP_FEATURES_H
#define LSP_FEATURES_H

#include "lsp/channel.h"
#include "lsp/names.h"

/* What an editor said that it can show, beyond the first version of the protocol. */
typedef struct lsp_editor {
    bool shows_markdown, nests_symbols, shows_related_places;
    bool has_later_symbol_icons, has_later_completion_icons;
} lsp_editor;

typedef struct lsp_question {
    arena *memory;
    lsp_editor editor;
    const lsp_workspace *space;
    const lsp_document *document; /* it has a tree */
    const cJSON *params;
} lsp_question;

typedef cJSON *lsp_feature(const lsp_question *question);
lsp_feature lsp_complete, lsp_define, lsp_format, lsp_hover, lsp_outline;

/* At the position that the question names. */
lsp_cursor lsp_cursor_of(const lsp_question *question);
/* A member, or a declaration without its body, as written but on one line. */
const char *lsp_signature_of(arena *memory, const lsp_name *name);

/* publish.c: sends every file's diagnostics, and clears those of files that had some and now have
 * none. `published` starts zeroed, and remembers those files. */
typedef struct lsp_published {
    arena memory;
    VEC(const char *) uris;
} lsp_published;

void lsp_publish(const lsp_workspace *space, lsp_editor editor, lsp_channel *channel,
                 lsp_published *published);

#endif

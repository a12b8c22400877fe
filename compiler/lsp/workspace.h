/* The documents that the editor has open, and what the compiler makes of the schemas they are in.
 * Every path here is a path_identity, unless it says otherwise. */
#ifndef LSP_WORKSPACE_H
#define LSP_WORKSPACE_H

#include "model/cost.h"
#include "sema/load.h"
#include "sema/warnings.h"

typedef struct lsp_settings {
    load_request request; /* the import directories, and any files named on the command line */
    warning_options warnings;
} lsp_settings;

/* One run of the compiler. */
typedef struct lsp_analysis {
    arena memory;
    diagnostics errors;
    load_trees trees;
    map trees_by_path;
    map declarations;   /* by name */
    const model *model; /* NULL if the schema has an error */
    cost_table costs;
} lsp_analysis;

typedef struct lsp_schema {
    struct lsp_schema *next;
    arena memory;
    const char *root; /* "" for the files of the command line */
    lsp_analysis *latest;
    lsp_analysis *valid; /* the last that had a model; or NULL */
    bool is_stale, is_used;
} lsp_schema;

typedef struct lsp_document {
    struct lsp_document *next;
    arena memory, text_memory;
    const char *uri;
    const char *uri_path; /* with its links, since an editor may have a file open by two of them */
    const char *path, *root, *text;
    size_t size;
    bool has_mark; /* `text` has a space for it, as the editor counts it as a character */
    /* As of the last workspace_refresh. `tree` is NULL if the text is past the limit for a file. */
    const lsp_schema *schema;
    const syntax_file *tree;
} lsp_document;

/* Starts as {.settings = settings}. */
typedef struct lsp_workspace {
    const lsp_settings *settings;
    lsp_document *documents; /* of two with one path, the first gives the file's text */
    lsp_schema *schemas;
    bool is_stale;
    bool has_new_files; /* so any root, and any schema, may have changed */
} lsp_workspace;

void workspace_fini(lsp_workspace *space);

/* NULL if it is not open. Its text counts from the next refresh, over any other for its file. */
lsp_document *workspace_select(lsp_workspace *space, const char *uri);
/* Opens the document if need be, and copies the text. */
void workspace_set_text(lsp_workspace *space, const char *uri, const char *text);
/* Opens one with the text that is on the disk. False if there is none. */
bool workspace_open_saved(lsp_workspace *space, const char *uri);
void workspace_close(lsp_workspace *space, const char *uri);
/* Files have changed on the disk. */
void workspace_note_saved(lsp_workspace *space);

/* Compiles each schema that has an open document and may have changed, once. */
void workspace_refresh(lsp_workspace *space);

/* The URI by which the editor knows a file. */
const char *workspace_uri_of(const lsp_workspace *space, arena *memory, const source *file);

/* NULL unless it is a regular file that can be read. Keeps `path`. */
const source *workspace_read(arena *memory, const char *path);

/* roots.c: sets each document's `root` to the topmost file whose imports lead to it, or else to its
 * own path. It looks in each file's directory and the two above it. */
void workspace_find_roots(lsp_workspace *space);

#endif

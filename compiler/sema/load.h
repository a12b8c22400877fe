/* The front end's entry: from schema files to a model. */
#ifndef SEMA_LOAD_H
#define SEMA_LOAD_H

#include "model/model.h"
#include "support/diagnostics.h"
#include "syntax/tree.h"

/* Text that stands in for the file at `path`, which need not exist. The first for a path counts. */
typedef struct load_overlay {
    const char *path; /* a path_identity, unless the request is `overlays_only` */
    const char *bytes;
    size_t size;
} load_overlay;

typedef VEC(const syntax_file *) load_trees;

typedef struct load_request {
    const char *const *paths;
    size_t path_count;
    const char *const *import_directories; /* searched after the importing file's own */
    size_t import_directory_count;
    const load_overlay *overlays;
    size_t overlay_count;
    load_trees *trees;  /* if not NULL, gets the tree of each file, even one with errors */
    bool overlays_only; /* never read the disk */
} load_request;

/* Reads the files and their imports, and checks them. Returns NULL if it reported an error.
 * The model lives in `errors->memory`, and keeps the request's paths. */
const model *model_load(const load_request *request, diagnostics *errors);

/* The same for one schema in memory, which can import nothing. */
const model *model_load_text(const char *path, const char *text, size_t size, diagnostics *errors);

/* The file on the disk that `@import "name"` means in `importer`, or NULL. */
const char *load_find_import(const load_request *request, arena *memory, const char *importer,
                             const char *name);

#endif

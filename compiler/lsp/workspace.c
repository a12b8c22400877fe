/* Keeps the open documents and their analyses. Each analysis has an arena of its own, and at most
 * two live for a schema, so memory does not grow with the length of a session. */
#include "lsp/workspace.h"

#include "emit/c.h"
#include "lsp/places.h"
#include "support/files.h"

#include <stdlib.h>
#include <string.h>

static void *allocate(size_t size)
{
    void *object = calloc(1, size);
    if (!object)
        arena_exhausted();
    return object;
}

/* ---- Analyses ---- */

static void index_tree(lsp_analysis *run, const syntax_file *tree)
{
    map_add(&run->trees_by_path, path_identity(&run->memory, tree->source->path), tree);
    for (const syntax_declaration *each = tree->declarations.first; each; each = each->next)
        if (each->name.text)
            map_add(&run->declarations, each->name.text, each);
}

static lsp_analysis *analyse(const lsp_workspace *space, const char *root)
{
    lsp_analysis *run = allocate(sizeof *run);
    arena *memory = &run->memory;
    diag_init(&run->errors, memory);
    run->trees_by_path = run->declarations = (map){.memory = memory};
    VEC(load_overlay) overlays = {0};
    for (const lsp_document *each = space->documents; each; each = each->next)
        VEC_PUSH(memory, overlays, (load_overlay){each->path, each->text, strlen(each->text)});

    load_request request = space->settings->request;
    request.overlays = overlays.items;
    request.overlay_count = overlays.count;
    request.trees = &run->trees;
    if (*root) {
        request.paths = &root;
        request.path_count = 1;
    }
    run->model = model_load(&request, &run->errors);
    for (size_t i = 0; i < run->trees.count; i++)
        index_tree(run, run->trees.items[i]);
    if (!run->model)
        return run;
    run->costs = cost_table_of(memory, run->model);
    if (c_check(run->model, path_stem(memory, request.paths[0]), &run->errors))
        warnings_report(run->model, &space->settings->warnings, &run->errors);
    return run;
}

static void analysis_destroy(lsp_analysis *run)
{
    if (run)
        arena_fini(&run->memory);
    free(run);
}

/* ---- Schemas ---- */

static const lsp_schema *fresh_schema(lsp_workspace *space, const char *root)
{
    lsp_schema *schema = space->schemas;
    while (schema && strcmp(schema->root, root) != 0)
        schema = schema->next;
    if (!schema) {
        schema = allocate(sizeof *schema);
        schema->root = arena_copy(&schema->memory, root, strlen(root));
        schema->next = space->schemas;
        space->schemas = schema;
    }
    if (schema->is_fresh)
        return schema;
    if (schema->latest != schema->valid)
        analysis_destroy(schema->latest);
    schema->latest = analyse(space, schema->root);
    if (schema->latest->model) {
        analysis_destroy(schema->valid);
        schema->valid = schema->latest;
    }
    schema->is_fresh = true;
    return schema;
}

static void drop_stale_schemas(lsp_workspace *space)
{
    for (lsp_schema **link = &space->schemas; *link;) {
        lsp_schema *schema = *link;
        if (schema->is_fresh) {
            link = &schema->next;
            continue;
        }
        *link = schema->next;
        if (schema->latest != schema->valid)
            analysis_destroy(schema->latest);
        analysis_destroy(schema->valid);
        arena_fini(&schema->memory);
        free(schema);
    }
}

static bool joins(lsp_workspace *space, lsp_document *document, const char *root)
{
    document->schema = fresh_schema(space, root);
    document->tree = map_get(&document->schema->latest->trees_by_path, document->path);
    return document->tree != NULL;
}

void workspace_refresh(lsp_workspace *space)
{
    for (lsp_schema *schema = space->schemas; schema; schema = schema->next)
        schema->is_fresh = false;
    for (lsp_document *each = space->documents; each; each = each->next)
        if (!(space->settings->request.path_count && joins(space, each, "")) &&
            !joins(space, each, each->root))
            joins(space, each, each->path);
    drop_stale_schemas(space);
    space->is_stale = false;
}

/* ---- Documents ---- */

lsp_document *workspace_find(const lsp_workspace *space, const char *uri)
{
    lsp_document *document = space->documents;
    while (document && strcmp(document->uri, uri) != 0)
        document = document->next;
    return document;
}

static void find_root(const lsp_workspace *space, lsp_document *document)
{
    arena scratch = {0};
    const char *root = workspace_find_root(space->settings, &scratch, document->path);
    if (!document->root || strcmp(document->root, root) != 0)
        document->root = arena_copy(&document->memory, root, strlen(root));
    arena_fini(&scratch);
}

void workspace_set_text(lsp_workspace *space, const char *uri, const char *text)
{
    lsp_document *document = workspace_find(space, uri);
    if (!document) {
        document = allocate(sizeof *document);
        arena *memory = &document->memory;
        document->uri = arena_copy(memory, uri, strlen(uri));
        document->path = path_identity(memory, place_path_of(memory, uri));
        find_root(space, document);
        document->next = space->documents;
        space->documents = document;
    }
    arena_fini(&document->text_memory);
    document->text_memory = (arena){0};
    document->has_mark = strncmp(text, "\xef\xbb\xbf", 3) == 0;
    document->text = document->has_mark ? arena_format(&document->text_memory, " %s", text + 3)
                                        : arena_copy(&document->text_memory, text, strlen(text));
    space->is_stale = true;
}

void workspace_close(lsp_workspace *space, const char *uri)
{
    lsp_document *document = workspace_find(space, uri), **link = &space->documents;
    if (!document)
        return;
    while (*link && *link != document)
        link = &(*link)->next;
    *link = document->next;
    arena_fini(&document->memory);
    arena_fini(&document->text_memory);
    free(document);
    space->is_stale = true;
}

void workspace_note_saved(lsp_workspace *space)
{
    for (lsp_document *each = space->documents; each; each = each->next)
        find_root(space, each);
    space->is_stale = true;
}

void workspace_fini(lsp_workspace *space)
{
    while (space->documents)
        workspace_close(space, space->documents->uri);
    workspace_refresh(space);
}

const char *workspace_uri_of(const lsp_workspace *space, arena *memory, const source *file)
{
    const char *path = path_identity(memory, file->path);
    for (const lsp_document *each = space->documents; each; each = each->next)
        if (strcmp(each->path, path) == 0)
            return arena_copy(memory, each->uri, strlen(each->uri));
    return place_uri_of(memory, path);
}

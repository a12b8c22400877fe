/* Keeps the open documents and their analyses. Each analysis has an arena of its own, and at most
 * two live for a schema, so memory does not grow with the length of a session. */
#include "lsp/workspace.h"

#include "emit/c/c.h"
#include "lsp/places.h"
#include "support/files.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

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
    VEC(load_overlay) overlays = {};
    for (const lsp_document *each = space->documents; each; each = each->next)
        VEC_PUSH(memory, overlays, (load_overlay){each->path, each->text, each->size});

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
        schema->is_stale = true;
        schema->next = space->schemas;
        space->schemas = schema;
    }
    schema->is_used = true;
    if (!schema->is_stale)
        return schema;
    if (schema->latest != schema->valid)
        analysis_destroy(schema->latest);
    schema->latest = analyse(space, schema->root);
    if (schema->latest->model) {
        analysis_destroy(schema->valid);
        schema->valid = schema->latest;
    }
    schema->is_stale = false;
    return schema;
}

static void drop_unused_schemas(lsp_workspace *space)
{
    for (lsp_schema **link = &space->schemas; *link;) {
        lsp_schema *schema = *link;
        if (schema->is_used) {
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
    return document->tree != nullptr;
}

void workspace_refresh(lsp_workspace *space)
{
    if (space->has_new_files)
        workspace_find_roots(space);
    for (lsp_schema *schema = space->schemas; schema; schema = schema->next) {
        schema->is_stale |= space->has_new_files;
        schema->is_used = false;
    }
    for (lsp_document *each = space->documents; each; each = each->next)
        if (!(space->settings->request.path_count && joins(space, each, "")) &&
            !joins(space, each, each->root))
            joins(space, each, each->path);
    drop_unused_schemas(space);
    space->is_stale = space->has_new_files = false;
}

/* ---- Documents ---- */

/* The pointer that leads to the document, or else the list's last. */
static lsp_document **link_to(lsp_workspace *space, const char *uri)
{
    arena scratch = {};
    const char *uri_path = place_path_of(&scratch, uri);
    lsp_document **link = &space->documents;
    while (*link && strcmp((*link)->uri_path, uri_path) != 0)
        link = &(*link)->next;
    arena_fini(&scratch);
    return link;
}

/* A document that had no tree is in no schema's list of files, and may belong in any. */
static void note_edited(lsp_workspace *space, const lsp_document *document)
{
    for (lsp_schema *schema = space->schemas; schema; schema = schema->next)
        schema->is_stale |= map_get(&schema->latest->trees_by_path, document->path) != nullptr;
    space->has_new_files |= !document->tree;
    space->is_stale = true;
}

lsp_document *workspace_select(lsp_workspace *space, const char *uri)
{
    lsp_document **link = link_to(space, uri), *document = *link;
    if (!document)
        return nullptr;
    for (const lsp_document *each = space->documents; each != document; each = each->next)
        if (strcmp(each->path, document->path) == 0)
            note_edited(space, document);
    *link = document->next;
    document->next = space->documents;
    return space->documents = document;
}

void workspace_set_text(lsp_workspace *space, const char *uri, const char *text)
{
    lsp_document *document = workspace_select(space, uri);
    if (!document) {
        document = allocate(sizeof *document);
        arena *memory = &document->memory;
        document->uri = arena_copy(memory, uri, strlen(uri));
        document->uri_path = place_path_of(memory, uri);
        document->path = path_identity(memory, document->uri_path);
        document->next = space->documents;
        space->documents = document;
    }
    arena_fini(&document->text_memory);
    document->has_mark = strncmp(text, "\xef\xbb\xbf", 3) == 0;
    document->text = document->has_mark ? arena_format(&document->text_memory, " %s", text + 3)
                                        : arena_copy(&document->text_memory, text, strlen(text));
    document->size = strlen(document->text);
    note_edited(space, document);
}

const source *workspace_read(arena *memory, const char *path)
{
    struct stat status;
    buffer bytes = {.memory = memory};
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) ||
        file_read(path, SOURCE_MAX_BYTES, &bytes) != 0)
        return nullptr;
    return source_create(memory, path, buffer_text(&bytes), bytes.size);
}

bool workspace_open_saved(lsp_workspace *space, const char *uri)
{
    arena scratch = {};
    const source *file =
        place_is_file(uri) ? workspace_read(&scratch, place_path_of(&scratch, uri)) : nullptr;
    if (file)
        workspace_set_text(space, uri, file->text);
    arena_fini(&scratch);
    return file != nullptr;
}

void workspace_close(lsp_workspace *space, const char *uri)
{
    lsp_document **link = link_to(space, uri), *document = *link;
    if (!document)
        return;
    *link = document->next;
    arena_fini(&document->memory);
    arena_fini(&document->text_memory);
    free(document);
    workspace_note_saved(space);
}

void workspace_note_saved(lsp_workspace *space)
{
    space->is_stale = space->has_new_files = true;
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

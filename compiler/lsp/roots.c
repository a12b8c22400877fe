/* Finds the schema that a file is part of. A file may use names that only its importer brings in,
 * and what it declares may be used only there, so alone it would get false diagnostics. */
#include "lsp/workspace.h"

#include "support/files.h"
#include "syntax/lexer.h"

#include <string.h>

#define DIRECTORIES_SEARCHED 3

/* Each directory is read once, however many documents are in or below it. */
typedef struct search {
    arena *memory;
    const load_request *request;
    map documents;   /* by path */
    map directories; /* each a map from an imported file to the text_list of its importers there */
} search;

static void add_importer(map *importers, const char *imported, const char *importer)
{
    text_list *list = map_get(importers, imported);
    if (!list) {
        list = ARENA_NEW(importers->memory, text_list);
        map_add(importers, imported, list);
    }
    VEC_PUSH(importers->memory, *list, importer);
}

/* An open file's text is the editor's, and never the disk's. */
static void add_imports(const search *s, const char *path, map *importers)
{
    arena scratch = {};
    diagnostics ignored;
    diag_init(&ignored, s->memory);
    const lsp_document *open = map_get(&s->documents, path);
    const source *file = !open ? workspace_read(&scratch, path)
                         : open->size > SOURCE_MAX_BYTES
                             ? nullptr
                             : source_create(&scratch, path, open->text, open->size);
    token last = file ? lexer_scan(file, 0) : (token){.kind = TOKEN_END};
    while (last.kind != TOKEN_END) {
        token next = lexer_scan(file, last.where.end);
        size_t size;
        if (last.kind == TOKEN_IMPORT && next.kind == TOKEN_STRING && !next.fault) {
            const char *name = token_string(next, &size, &ignored);
            const char *found = load_find_import(s->request, s->memory, path, name);
            if (found)
                add_importer(importers, path_identity(s->memory, found), path);
        }
        last = next;
    }
    arena_fini(&scratch);
}

static const map *importers_in(search *s, const char *directory)
{
    map *importers = map_get(&s->directories, directory);
    if (importers)
        return importers;
    importers = ARENA_NEW(s->memory, map);
    importers->memory = s->memory;
    map_add(&s->directories, directory, importers);
    text_list names = directory_list(s->memory, directory);
    for (size_t i = 0; i < names.count; i++) {
        const char *suffix = strrchr(names.items[i], '.');
        if (suffix && strcmp(suffix, ".def") == 0)
            add_imports(s,
                        path_identity(s->memory, path_join(s->memory, directory, names.items[i])),
                        importers);
    }
    return importers;
}

/* The nearest, and then the first by name, that is not in `seen`; or NULL. */
static const char *importer_of(search *s, const char *path, const map *seen)
{
    const char *directory = path;
    for (int i = 0; i < DIRECTORIES_SEARCHED; i++) {
        directory = path_directory(s->memory, directory);
        const text_list *list = map_get(importers_in(s, directory), path);
        for (size_t j = 0; list && j < list->count; j++)
            if (!map_get(seen, list->items[j]))
                return list->items[j];
    }
    return nullptr;
}

static const char *root_of(search *s, const char *path)
{
    map seen = {.memory = s->memory};
    for (int depth = 0; depth < ENT_MAX_DEPTH; depth++) {
        map_add(&seen, path, path);
        const char *importer = importer_of(s, path, &seen);
        if (!importer)
            break;
        path = importer;
    }
    return path;
}

void workspace_find_roots(lsp_workspace *space)
{
    arena scratch = {};
    search s = {&scratch, &space->settings->request, {.memory = &scratch}, {.memory = &scratch}};
    for (const lsp_document *each = space->documents; each; each = each->next)
        map_add(&s.documents, each->path, each);
    for (lsp_document *each = space->documents; each; each = each->next) {
        const char *root = root_of(&s, each->path);
        if (!each->root || strcmp(each->root, root) != 0)
            each->root = arena_copy(&each->memory, root, strlen(root));
    }
    arena_fini(&scratch);
}

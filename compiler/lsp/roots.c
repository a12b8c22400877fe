/* Finds the schema that a file is part of. A file may use names that only its importer brings in,
 * and what it declares may be used only there, so alone it would get false diagnostics. */
#include "lsp/workspace.h"

#include "support/files.h"
#include "syntax/lexer.h"

#include <string.h>
#include <sys/stat.h>

#define DIRECTORIES_SEARCHED 3

static bool imports(const lsp_settings *settings, const char *importer, const char *path)
{
    struct stat status;
    if (stat(importer, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    arena scratch = {0};
    diagnostics ignored;
    diag_init(&ignored, &scratch);
    buffer bytes = {.memory = &scratch};
    if (file_read(importer, SOURCE_MAX_BYTES, &bytes) != 0)
        buffer_truncate(&bytes, 0);
    const source *file = source_create(&scratch, importer, buffer_text(&bytes), bytes.size);
    bool is_found = false;
    for (token last = lexer_scan(file, 0); last.kind != TOKEN_END && !is_found;) {
        token next = lexer_scan(file, last.where.end);
        size_t size;
        if (last.kind == TOKEN_IMPORT && next.kind == TOKEN_STRING && !next.fault) {
            const char *found = load_find_import(&settings->request, &scratch, importer,
                                                 token_string(next, &size, &ignored));
            is_found = found && strcmp(path_identity(&scratch, found), path) == 0;
        }
        last = next;
    }
    arena_fini(&scratch);
    return is_found;
}

/* The first by name that is not in `seen`, or NULL. */
static const char *importer_in(const lsp_settings *settings, const char *directory,
                               const char *path, const map *seen)
{
    text_list names = directory_list(seen->memory, directory);
    for (size_t i = 0; i < names.count; i++) {
        const char *suffix = strrchr(names.items[i], '.');
        if (!suffix || strcmp(suffix, ".def") != 0)
            continue;
        const char *file =
            path_identity(seen->memory, path_join(seen->memory, directory, names.items[i]));
        if (!map_get(seen, file) && imports(settings, file, path))
            return file;
    }
    return NULL;
}

const char *workspace_find_root(const lsp_settings *settings, arena *memory, const char *path)
{
    map seen = {.memory = memory};
    for (int depth = 0; depth < ENT_MAX_DEPTH; depth++) {
        map_add(&seen, path, path);
        const char *directory = path, *importer = NULL;
        for (int i = 0; i < DIRECTORIES_SEARCHED && !importer; i++) {
            directory = path_directory(memory, directory);
            importer = importer_in(settings, directory, path, &seen);
        }
        if (!importer)
            break;
        path = importer;
    }
    return path;
}

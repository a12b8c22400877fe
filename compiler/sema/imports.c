/* Looks on the disk for the file that a wrong path was meant to name. */
#include "sema/imports.h"

#include "support/files.h"
#include "support/text.h"

#include <string.h>

/* The nearest entry of the directory: in another case, with a slip, or with `.def` after it. */
static const char *mend_part(arena *memory, const char *directory, const char *part)
{
    if (path_resolve(memory, path_join(memory, directory, part)))
        return part;
    text_list names = directory_list(memory, *directory ? directory : ".");
    suggestion guess = {.typed = part},
               with_ending = {.typed = text_join(memory, part, ".def", "")};
    for (size_t i = 0; i < names.count; i++) {
        if (strcmp(names.items[i], with_ending.typed) == 0)
            return names.items[i];
        suggestion_offer(&guess, names.items[i]);
    }
    return guess.best;
}

/* NULL if nothing in the directory is like it. */
static const char *mend_path(arena *memory, const char *directory, const char *path)
{
    const char *mended = *path == '/' ? "/" : "";
    for (size_t size; *(path += strspn(path, "/")); path += size) {
        size = strcspn(path, "/");
        const char *part =
            mend_part(memory, path_join(memory, directory, mended), arena_copy(memory, path, size));
        if (!part)
            return nullptr;
        mended = path_join(memory, mended, part);
    }
    return mended;
}

void report_missing_import(const load_request *request, const char *beside,
                           const syntax_value *name, diagnostics *errors)
{
    arena *memory = errors->memory;
    span inside = {name->where.file, name->where.start + 1, name->where.end - 1};
    const char *written = span_text(memory, inside);
    diagnostic *entry = diag_error(errors, name->where, "cannot find '%s'", written);
    buffer path = {.memory = memory}, places = {.memory = memory};
    for (const char *at = written; *at; at++)
        if (*at != '\\' || at[1] != '\\')
            buffer_add_char(&path, (char)(*at == '\\' ? '/' : *at));
    if (strchr(written, '\\'))
        diag_help(entry, "a backslash starts an escape; write / between folders, on every system");
    for (size_t i = 0; entry && i <= request->import_directory_count; i++) {
        const char *directory = i ? request->import_directories[i - 1] : beside;
        const char *mended =
            request->overlays_only ? nullptr : mend_path(memory, directory, buffer_text(&path));
        if (mended) {
            entry->fix = arena_format(memory, "\"%s\"", mended);
            diag_help(entry, "did you mean %s?", entry->fix);
            return;
        }
        buffer_format(&places, "%s'%s'", i ? ", " : "", *directory ? directory : ".");
    }
    diag_help(entry, "looked in %s; -I DIR adds a directory", buffer_text(&places));
}

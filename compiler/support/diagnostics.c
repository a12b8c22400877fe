/* Gathers diagnostics. No two that are kept have the same place and message. */
#include "support/diagnostics.h"

#include <stdlib.h>

void diag_init(diagnostics *list, arena *memory)
{
    *list = (diagnostics){.memory = memory, .seen.memory = memory, .files.memory = memory};
}

const char *diag_severity_name(diag_severity severity)
{
    static const char *const names[] = {"error", "warning", "note"};
    return names[severity];
}

diagnostic *diag_vreport(diagnostics *list, diag_severity severity, span where, const char *format,
                         va_list arguments)
{
    if (list->counts[severity] >= DIAG_MAX_KEPT) {
        list->counts[severity]++;
        return nullptr;
    }
    const char *path = where.file ? where.file->path : "";
    const char *message = arena_vformat(list->memory, format, arguments);
    if (where.file && where.file->name_place)
        message = arena_format(list->memory, "%s%s",
                               where.file->name_place(where.file, where.start), message);
    if (map_add(&list->seen, arena_format(list->memory, "%s:%u:%s", path, where.start, message),
                message))
        return nullptr;

    diagnostic *entry = ARENA_NEW(list->memory, diagnostic);
    const diagnostic *first_in_file = map_add(&list->files, path, entry);
    *entry = (diagnostic){
        .memory = list->memory,
        .severity = severity,
        .where = where,
        .message = message,
        .rank = first_in_file ? first_in_file->rank : list->files.count,
        .sequence = list->kept.count,
    };
    VEC_PUSH(list->memory, list->kept, entry);
    list->counts[severity]++;
    return entry;
}

diagnostic *diag_report(diagnostics *list, diag_severity severity, span where, const char *format,
                        ...)
{
    va_list arguments;
    va_start(arguments, format);
    diagnostic *entry = diag_vreport(list, severity, where, format, arguments);
    va_end(arguments);
    return entry;
}

void diag_add_remark(diagnostic *entry, bool is_help, span where, const char *format, ...)
{
    if (!entry)
        return;
    va_list arguments;
    va_start(arguments, format);
    const char *message = arena_vformat(entry->memory, format, arguments);
    va_end(arguments);
    VEC_PUSH(entry->memory, entry->remarks, (diag_remark){is_help, where, message});
}

bool diag_suggest(diagnostic *entry, const char *name)
{
    if (entry && name) {
        entry->fix = name;
        diag_help(entry, "did you mean '%s'?", name);
    }
    return name != nullptr;
}

bool diag_failed(const diagnostics *list)
{
    return list->counts[DIAG_ERROR] > 0;
}

void diag_make_warnings_errors(diagnostics *list)
{
    for (size_t i = 0; i < list->kept.count; i++)
        if (list->kept.items[i]->severity == DIAG_WARNING)
            list->kept.items[i]->severity = DIAG_ERROR;
    list->counts[DIAG_ERROR] += list->counts[DIAG_WARNING];
    list->counts[DIAG_WARNING] = 0;
}

static int compare_places(const void *left, const void *right)
{
    const diagnostic *a = *(diagnostic *const *)left, *b = *(diagnostic *const *)right;
    if (a->rank != b->rank)
        return a->rank < b->rank ? -1 : 1;
    if (a->where.start != b->where.start)
        return a->where.start < b->where.start ? -1 : 1;
    return a->sequence < b->sequence ? -1 : a->sequence > b->sequence;
}

void diag_sort(diagnostics *list)
{
    if (list->kept.count)
        qsort(list->kept.items, list->kept.count, sizeof(void *), compare_places);
}

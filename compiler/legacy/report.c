/* Groups an import's messages. A group is reported at its first place, and holds no place twice. */
#include "legacy/report.h"

#include <string.h>

#define LISTED_PLACES 12

typedef struct report_group {
    const char *message;
    diag_severity severity;
    bool is_missing;
    VEC(span) places;
} report_group;

void report_init(report *log, arena *memory, bool skips_missing)
{
    *log = (report){
        .memory = memory,
        .skips_missing = skips_missing,
        .by_message.memory = memory,
        .places.memory = memory,
    };
}

void report_add(report *log, report_kind kind, span where, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    const char *message = arena_vformat(log->memory, format, arguments);
    va_end(arguments);
    bool is_error = kind == REPORT_ERROR || (kind == REPORT_MISSING && !log->skips_missing);
    report_group *group = map_get(&log->by_message, message);
    if (!group) {
        group = ARENA_NEW(log->memory, report_group);
        *group = (report_group){message, is_error ? DIAG_ERROR : DIAG_WARNING,
                                .is_missing = kind == REPORT_MISSING};
        map_add(&log->by_message, group->message, group);
        VEC_PUSH(log->memory, log->groups, group);
    }
    uintptr_t key[] = {(uintptr_t)group, (uintptr_t)where.file, where.start};
    if (!map_add_bytes(&log->places, key, sizeof key, group))
        VEC_PUSH(log->memory, group->places, where);
    log->has_errors |= is_error;
}

bool report_count(report *log, report_total total, uint64_t more, span where)
{
    static const struct {
        size_t most;
        const char *name;
    } limits[TOTAL_COUNT] = {{524288, "XML elements and values"},
                             {524288, "properties, methods and fields"},
                             {SOURCE_MAX_BYTES, "bytes of defaults"}};
    if (log->is_over_limit)
        return false;
    log->totals[total] += more;
    log->is_over_limit = log->totals[total] > limits[total].most;
    if (log->is_over_limit)
        report_error(log, where, "the tree passes the limit of %zu %s in all", limits[total].most,
                     limits[total].name);
    return !log->is_over_limit;
}

/* What `path` has beyond the folder of `first`, if it lies within that folder. */
static const char *shorten(const char *path, const char *first)
{
    const char *slash = strrchr(first, '/');
    size_t size = slash ? (size_t)(slash - first) + 1 : 0;
    return strncmp(path, first, size) == 0 ? path + size : path;
}

static void list_places(const report_group *group, bool lists_all, diagnostic *entry, arena *memory)
{
    size_t count = group->places.count;
    size_t listed = lists_all || count < LISTED_PLACES ? count : LISTED_PLACES;
    buffer text = {.memory = memory};
    const source *first = group->places.items[0].file;
    span line = {};
    for (size_t i = 0; i < listed; i++) {
        span where = group->places.items[i];
        bool is_listed =
            where.file == line.file && where.start >= line.start && where.start <= line.end;
        if (!where.file || is_listed)
            continue;
        uint32_t number = source_locate(where.file, where.start).line;
        line = source_line(where.file, number);
        if (i)
            buffer_format(&text, "%s%s:%u", text.size ? ", " : "; also at ",
                          shorten(where.file->path, first ? first->path : ""), number);
    }
    if (listed < count)
        buffer_format(&text, " and %zu more (--all-warnings lists them)", count - listed);
    diag_note(entry, (span){}, "%zu places%s", count, buffer_text(&text));
}

void report_flush(const report *log, bool lists_all, diagnostics *out)
{
    diagnostic *last_missing = nullptr;
    for (size_t i = 0; i < log->groups.count; i++) {
        const report_group *group = log->groups.items[i];
        if (log->has_errors && group->severity != DIAG_ERROR)
            continue;
        diagnostic *entry =
            diag_report(out, group->severity, group->places.items[0], "%s", group->message);
        if (group->places.count > 1)
            list_places(group, lists_all || group->is_missing || log->has_errors, entry,
                        log->memory);
        if (group->is_missing && group->severity == DIAG_ERROR && entry)
            last_missing = entry;
    }
    diag_help(last_missing, "--skip-missing imports the rest");
}

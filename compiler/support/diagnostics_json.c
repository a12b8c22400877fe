/* Diagnostics as JSON, for tools. docs/commands.md gives the format. */
#include "support/diagnostics.h"

#include "support/json.h"

static void add_place(cJSON *object, span where)
{
    json_add_text(object, "file", where.file ? where.file->path : nullptr);
    if (!where.file)
        return;
    source_position start = source_locate(where.file, where.start);
    source_position end = source_locate(where.file, where.end);
    json_add_count(object, "line", start.line);
    json_add_count(object, "column", start.column);
    json_add_count(object, "end_line", end.line);
    json_add_count(object, "end_column", end.column);
}

static void add_diagnostic(cJSON *object, const diagnostic *entry)
{
    json_add_text(object, "severity", diag_severity_name(entry->severity));
    json_add_text(object, "name", entry->name);
    json_add_text(object, "message", entry->message);
    add_place(object, entry->where);
    json_add_text(object, "fix", entry->fix);
    cJSON *remarks = json_add_array(object, "remarks");
    for (size_t i = 0; i < entry->remarks.count; i++) {
        const diag_remark *remark = &entry->remarks.items[i];
        cJSON *item = json_add_object(remarks, nullptr);
        json_add_text(item, "kind", remark->is_help ? "help" : "note");
        json_add_text(item, "message", remark->message);
        add_place(item, remark->where);
    }
}

void diag_print_json(diagnostics *list, FILE *stream)
{
    cJSON *root = json_new_object();
    json_add_count(root, "format", 1);
    json_add_count(root, "errors", list->counts[DIAG_ERROR]);
    json_add_count(root, "warnings", list->counts[DIAG_WARNING]);
    cJSON *items = json_add_array(root, "diagnostics");
    diag_sort(list);
    for (size_t i = 0; i < list->kept.count; i++)
        add_diagnostic(json_add_object(items, nullptr), list->kept.items[i]);
    fprintf(stream, "%s\n", json_finish(list->memory, root));
}

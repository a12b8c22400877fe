/* Runs the importer's passes, then the compiler's own checks over the result. The compiler alone
 * knows which names clash, in the language or in C: when it finds some, the import starts again
 * with one of each pair marked to give way. */
#include "legacy/import.h"

#include "emit/c/c.h"
#include "legacy/tree.h"
#include "sema/load.h"
#include "support/files.h"

#include <string.h>

#define MAX_ATTEMPTS 12

static void protect_inputs(legacy_tree *tree, const char *output_path)
{
    const char *output = path_resolve(tree->memory, output_path);
    for (size_t i = 0; output && i < tree->files.count; i++) {
        const char *input = path_resolve(tree->memory, tree->files.items[i]->where.file->path);
        if (input && strcmp(input, output) == 0)
            report_error(&tree->log, (span){}, "'%s' is one of the files to import", output_path);
    }
}

/* False if it reported an error. */
static bool translate(legacy_tree *tree, const legacy_request *request, legacy_result *result)
{
    if (!folders_open(&tree->disk, &tree->log, request->directory))
        return false;
    legacy_load(tree);
    if (tree->log.is_over_limit)
        return false;
    protect_inputs(tree, request->output_path);
    if (tree->dialect == LEGACY_DETECT)
        tree->dialect = legacy_detect_dialect(tree, &result->evidence);
    legacy_name_units(tree);
    legacy_read_aliases(tree);
    legacy_read_members(tree);
    if (tree->log.has_errors)
        return false;
    legacy_merge(tree);
    if (tree->log.has_errors)
        return false;
    legacy_settle_utypes(tree);
    legacy_place(tree);
    for (size_t i = 0; i < tree->files.count; i++)
        xml_report_unread(&tree->log, tree->files.items[i]);
    return true;
}

static legacy_origin origin_of(const legacy_schema *schema, span where)
{
    size_t low = 0, high = where.file ? schema->origins.count : 0;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (schema->origins.items[middle].offset <= where.start)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? schema->origins.items[low - 1] : (legacy_origin){};
}

/* Of the things that a clash involves, the one to give way. The front end's clashes are its errors
 * with a second place; every error about C names is one. */
static legacy_origin choose_loser(const legacy_schema *schema, const diagnostic *error, bool is_c)
{
    legacy_origin loser = origin_of(schema, error->where);
    bool is_clash = is_c;
    if (!loser.where.file)
        loser.kind = LEGACY_FROM_NOTHING;
    for (size_t i = 0; i < error->remarks.count; i++) {
        legacy_origin other = origin_of(schema, error->remarks.items[i].where);
        is_clash |= error->remarks.items[i].where.file != nullptr;
        if (other.kind > loser.kind && other.where.file)
            loser = other;
    }
    return is_clash ? loser : (legacy_origin){};
}

/* False if no error was a clash. */
static bool mark_clashes(const legacy_schema *schema, const diagnostics *found, bool is_c,
                         map *clashes)
{
    map marked = {.memory = found->memory};
    for (size_t i = 0; i < found->kept.count; i++) {
        const diagnostic *error = found->kept.items[i];
        legacy_origin loser = choose_loser(schema, error, is_c);
        if (error->severity != DIAG_ERROR || loser.kind == LEGACY_FROM_NOTHING)
            continue;
        if (!legacy_clash_count(&marked, loser.where))
            legacy_add_clash(clashes, loser.where);
        legacy_add_clash(&marked, loser.where);
    }
    return marked.count > 0;
}

static void blame_xml(legacy_tree *tree, const legacy_schema *schema, const diagnostics *found)
{
    for (size_t i = 0; i < found->kept.count; i++) {
        const diagnostic *error = found->kept.items[i];
        if (error->severity == DIAG_ERROR)
            report_error(&tree->log, origin_of(schema, error->where).where,
                         "a schema cannot hold this: %s", error->message);
    }
}

/* False if another attempt is to follow. */
static bool attempt(legacy_tree *tree, const legacy_request *request, map *clashes, bool is_last,
                    legacy_result *result)
{
    if (!translate(tree, request, result))
        return true;
    legacy_schema schema = legacy_write(tree);
    diagnostics found;
    diag_init(&found, tree->memory);
    const model *checked =
        model_load_text("imported.def", buffer_text(&schema.text), schema.text.size, &found);
    if (checked && c_check(checked, path_stem(tree->memory, request->output_path), &found)) {
        result->text = buffer_text(&schema.text);
        result->size = schema.text.size;
        return true;
    }
    if (!is_last && mark_clashes(&schema, &found, checked != nullptr, clashes))
        return false;
    blame_xml(tree, &schema, &found);
    return true;
}

legacy_result legacy_import(const legacy_request *request, diagnostics *errors)
{
    arena *memory = errors->memory;
    map clashes = {.memory = memory};
    for (int attempts = 1;; attempts++) {
        legacy_result result = {};
        legacy_tree tree = {.memory = memory, .dialect = request->dialect, .clashes = &clashes};
        tree.names.memory = tree.aliases.memory = tree.stand_ins.memory = memory;
        report_init(&tree.log, memory, request->skips_missing);
        if (!attempt(&tree, request, &clashes, attempts == MAX_ATTEMPTS, &result))
            continue;
        report_flush(&tree.log, request->lists_all_places, errors);
        result.dialect = tree.dialect;
        result.read = tree.read;
        result.written = tree.written;
        return result;
    }
}

/* `entdef import`: a KBEngine or BigWorld tree as a schema. */
#include "commands/command.h"

#include "legacy/import.h"
#include "support/files.h"
#include "support/text.h"

#include <strings.h>

static const command_option options[] = {
    {.name = "output",
     .letter = 'o',
     .value = "FILE",
     .help = "the schema to write",
     .is_required = true},
    {.name = "dialect", .value = "NAME", .help = "kbengine or bigworld; detected by default"},
    {.name = "skip-missing",
     .help = "warn of missing files and unknown types, and import the rest"},
    {.name = "all-warnings", .help = "list every place of each warning"},
    COMMAND_FORCE_OPTION,
};

static void print_counts(FILE *out, const char *verb, legacy_counts counts)
{
    fprintf(out, "%s %zu entit%s, %zu propert%s and %zu method%s\n", verb, counts.entities,
            counts.entities == 1 ? "y" : "ies", counts.properties,
            counts.properties == 1 ? "y" : "ies", counts.methods, text_plural(counts.methods));
}

static void print_summary(const invocation *call, const legacy_result *result)
{
    fprintf(call->out, "dialect: %s", legacy_dialect_name(result->dialect));
    if (result->evidence)
        fprintf(call->out, " (detected by %s)", result->evidence);
    else if (!command_value(call, "dialect"))
        fputs(" (assumed, as nothing tells; see --dialect)", call->out);
    fputc('\n', call->out);
    print_counts(call->out, "read", result->read);
    print_counts(call->out, "wrote", result->written);
}

static int run(const invocation *call)
{
    legacy_request request = {
        .directory = call->operands.items[0],
        .output_path = command_value(call, "output"),
        .skips_missing = command_flag(call, "skip-missing"),
        .lists_all_places = command_flag(call, "all-warnings"),
    };
    const char *dialect = command_value(call, "dialect");
    if (dialect && strcasecmp(dialect, "kbengine") == 0)
        request.dialect = LEGACY_KBENGINE;
    else if (dialect && strcasecmp(dialect, "bigworld") == 0)
        request.dialect = LEGACY_BIGWORLD;
    else if (dialect)
        return command_misused(call, "--dialect is kbengine or bigworld, not '%s'", dialect);

    legacy_result result = legacy_import(&request, call->errors);
    file_output schema = {request.output_path, result.text, result.size};
    if (!result.text)
        return COMMAND_FAILED;
    /* The counts end the run, so the warnings cannot wait for the caller. */
    diag_print(call->errors, call->err);
    diag_init(call->errors, call->memory);
    static const file_kind kind = {.comment_start = "# ", .comment_end = ""};
    if (!file_write_guarded(schema, &kind, command_flag(call, "force"), call->errors))
        return COMMAND_FAILED;
    print_summary(call, &result);
    return COMMAND_OK;
}

const command import_command = {
    .name = "import",
    .usage =
        "DIR -o FILE [--dialect kbengine|bigworld] [--skip-missing] [--all-warnings] [--force]",
    .summary = "turn a KBEngine or BigWorld tree into a schema",
    .details = "DIR is the assets folder, the folder of entities.xml, or entity_defs itself.\n"
               "Whatever has no equivalent gets a warning with its file and line.\n",
    .options = options,
    .option_count = COUNT_OF(options),
    .min_operands = 1,
    .max_operands = 1,
    .run = run,
};

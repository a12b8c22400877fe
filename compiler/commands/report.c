/* `entdef report`: layout, visibility and wire cost, in the terminal or as a page. */
#include "commands/command.h"

#include "dump/dump.h"
#include "report/report.h"
#include "support/files.h"

static int run(const invocation *call)
{
    const model *schema = command_load(call, call->operands.items, call->operands.count);
    if (!schema)
        return COMMAND_FAILED;
    report facts = report_of(call->memory, schema);
    const char *path = command_value(call, "output");
#ifdef ENTDEF_HAS_JSON
    const char *capture = command_value(call, "capture");
    if (capture && !(facts.traffic = dump_traffic(schema, capture, call->errors)))
        return COMMAND_FAILED;
#endif
    if (!path) {
        report_print(&facts, call->out);
        return COMMAND_OK;
    }
    if (!command_spares_schema(call, schema, path))
        return COMMAND_FAILED;
    buffer page;
    report_render_page(&facts, path_stem(call->memory, call->operands.items[0]), &page);
    static const file_kind kind = {"<!-- ", " -->", "'\">\n<title>entdef report</title>\n",
                                   nullptr};
    file_output output = {path, page.bytes, page.size};
    bool is_written = file_write_guarded(output, &kind, command_flag(call, "force"), call->errors);
    return is_written ? COMMAND_OK : COMMAND_FAILED;
}

static const command_option options[] = {
    {.name = "output", .letter = 'o', .value = "FILE", .help = "write an HTML page there"},
#ifdef ENTDEF_HAS_JSON
    {.name = "capture", .value = "FILE", .help = "show what each field cost in that recording"},
#endif
    COMMAND_FORCE_OPTION,
    COMMAND_IMPORT_OPTION,
};

const command report_command = {
    .name = "report",
    .usage = "FILE... [-o FILE.html] [--capture FILE] [--force] [-I DIR]",
    .summary = "show who sees each field, and what it costs",
    .details = "The page is one file that needs no network. It adds byte maps, detail rings, the\n"
               "inheritance tree, a comparison of prefabs, search, and a chart of the capture.\n",
    .options = options,
    .option_count = COUNT_OF(options),
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .run = run,
};

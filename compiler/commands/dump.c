/* `entdef dump`: a recorded connection, tick by tick. */
#include "commands/command.h"

#include "dump/dump.h"

static int run(const invocation *call)
{
    bool is_json;
    if (!command_wants_json(call, &is_json))
        return COMMAND_MISUSED;
    size_t schema_files = call->operands.count - 1;
    dump_request request = {
        .schema = command_load(call, call->operands.items, schema_files),
        .path = call->operands.items[schema_files],
        .printer = is_json ? &dump_json : &dump_text,
        .out = call->out,
        .totals_only = command_flag(call, "totals"),
    };
    if (request.schema)
        dump_replay(&request, call->errors);
    return diag_failed(call->errors) ? COMMAND_FAILED : COMMAND_OK;
}

static const command_option options[] = {
    {.name = "totals", .help = "show only the totals"},
    COMMAND_FORMAT_OPTION,
    COMMAND_IMPORT_OPTION,
};

const command dump_command = {
    .name = "dump",
    .usage = "SCHEMA... CAPTURE [--totals] [--format json] [-I DIR]",
    .summary = "show a recorded connection, and where its bytes went",
    .details = "It lists each tick's packets with their entities and values, and then the totals\n"
               "for each field. The number that starts a line is its size in bytes.\n",
    .options = options,
    .option_count = COUNT_OF(options),
    .min_operands = 2,
    .max_operands = SIZE_MAX,
    .run = run,
};

/* `entdef check`: diagnostics, and nothing else. */
#include "commands/command.h"

#include "emit/c.h"
#include "support/files.h"

static int run(const invocation *call)
{
    const model *schema = command_load(call, call->operands.items, call->operands.count);
    const char *name = path_stem(call->memory, call->operands.items[0]);
    return schema && c_check(schema, name, call->errors) ? COMMAND_OK : COMMAND_FAILED;
}

static const command_option options[] = {COMMAND_IMPORT_OPTION};

const command check_command = {
    .name = "check",
    .usage = "FILE... [-I DIR]",
    .summary = "report the errors in a schema",
    .details = "The files and all that they import are one schema. Nothing is printed if it is\n"
               "valid.\n",
    .options = options,
    .option_count = COUNT_OF(options),
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .run = run,
};

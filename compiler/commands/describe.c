/* `entdef describe`: the descriptor, on standard output. */
#include "commands/command.h"

#include "emit/descriptor.h"

static int run(const invocation *call)
{
    const model *schema = command_load(call, call->operands.items, call->operands.count);
    if (!schema)
        return COMMAND_FAILED;
    descriptor_write(schema, call->out);
    return COMMAND_OK;
}

static const command_option options[] = {COMMAND_IMPORT_OPTION};

const command describe_command = {
    .name = "describe",
    .usage = "FILE... [-I DIR]",
    .summary = "print a schema as JSON, for tools",
    .details = "The descriptor holds every type, component and entity, with each field's default,\n"
               "audience, ids and offsets.\n",
    .options = options,
    .option_count = COUNT_OF(options),
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .run = run,
};

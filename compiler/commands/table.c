/* `entdef table`: an entity's prefabs as a sheet, on standard output. */
#include "commands/command.h"

#include "sheet/write.h"
#include "support/text.h"

#include <string.h>

static int run(const invocation *call)
{
    const char *name = call->operands.items[call->operands.count - 1];
    if (strchr(name, '.'))
        return command_misused(call, "the last word must be an entity, not the file '%s'", name);
    const model *schema = command_load(call, call->operands.items, call->operands.count - 1);
    if (!schema)
        return COMMAND_FAILED;
    suggestion guess = {.typed = name};
    for (uint32_t i = 0; i < schema->entity_count; i++) {
        if (strcmp(schema->entities[i]->name, name) == 0) {
            buffer sheet = sheet_of_prefabs(call->memory, schema, schema->entities[i],
                                            command_flag(call, "semicolons"));
            fputs(sheet.bytes, call->out);
            return COMMAND_OK;
        }
        suggestion_offer(&guess, schema->entities[i]->name);
    }
    diag_suggest(diag_error(call->errors, (span){}, "the schema has no entity '%s'", name),
                 guess.best);
    return COMMAND_FAILED;
}

static const command_option options[] = {
    {.name = "semicolons", .help = "for a spreadsheet whose fractions take a comma, as in 1,5"},
    COMMAND_IMPORT_OPTION,
};

const command table_command = {
    .name = "table",
    .usage = "FILE... ENTITY [--semicolons] [-I DIR]",
    .summary = "print an entity's prefabs as CSV, for a spreadsheet",
    .details = "A schema reads the result with @import \"FILE.csv\" as ENTITY, in place of those\n"
               "prefabs. An entity with no prefab gets a heading for each of its fields.\n",
    .options = options,
    .option_count = COUNT_OF(options),
    .min_operands = 2,
    .max_operands = SIZE_MAX,
    .run = run,
};

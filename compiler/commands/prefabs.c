/* `entdef prefabs`: the file from which a running server takes new values and new prefabs. */
#include "commands/command.h"

#include "reload/prefab_file.h"
#include "support/files.h"
#include "tables/tables.h"

#include <string.h>

static bool is_prefab_file(const char *text)
{
    return strncmp(text, ENT_PREFAB_FILE_MARK, strlen(ENT_PREFAB_FILE_MARK)) == 0;
}

static int run(const invocation *call)
{
    static const file_kind kind = {.has_form = is_prefab_file};
    const char *path = command_value(call, "output");
    const model *schema = command_load(call, call->operands.items, call->operands.count);
    if (!schema || !command_spares_schema(call, schema, path))
        return COMMAND_FAILED;
    buffer file = tables_prefab_file(call->memory, schema);
    bool is_written = file_write_guarded((file_output){path, file.bytes, file.size}, &kind,
                                         command_flag(call, "force"), call->errors);
    return is_written ? COMMAND_OK : COMMAND_FAILED;
}

static const command_option options[] = {
    {.name = "output",
     .letter = 'o',
     .value = "FILE",
     .help = "write the prefabs there",
     .is_required = true},
    COMMAND_FORCE_OPTION,
    COMMAND_IMPORT_OPTION,
};

const command prefabs_command = {
    .name = "prefabs",
    .usage = "FILE... -o FILE [--force] [-I DIR]",
    .summary = "write a schema's defaults and prefabs, for a running server to reload",
    .details = "A server gives the file to ent_world_reload. It is replaced in one step, and only\n"
               "if it would change, so a server may watch it.\n",
    .options = options,
    .option_count = COUNT_OF(options),
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .run = run,
};

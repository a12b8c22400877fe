/* Loads the schema that a command line names. */
#include "commands/command.h"

#include "sema/load.h"

const model *command_load(const invocation *call, const char *const *paths, size_t count)
{
    const command_words *directories = command_values(call, "import-path");
    load_request request = {
        .paths = paths,
        .path_count = count,
        .import_directories = directories->items,
        .import_directory_count = directories->count,
    };
    return model_load(&request, call->errors);
}

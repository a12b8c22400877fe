/* Loads the schema that a command line names. */
#include "commands/command.h"

load_request command_request(const invocation *call, const char *const *paths, size_t count)
{
    const command_words *directories = command_values(call, "import-path");
    return (load_request){
        .paths = paths,
        .path_count = count,
        .import_directories = directories->items,
        .import_directory_count = directories->count,
    };
}

const model *command_load(const invocation *call, const char *const *paths, size_t count)
{
    load_request request = command_request(call, paths, count);
    return model_load(&request, call->errors);
}

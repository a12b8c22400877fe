/* The schema that a command line names: loading it, and keeping outputs off its files. */
#include "commands/command.h"

#include "support/files.h"

#include <string.h>

load_request command_request(const invocation *call, const char *const *paths, size_t count)
{
    const text_list *directories = command_values(call, "import-path");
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

bool command_spares_schema(const invocation *call, const model *schema, const char *path)
{
    const char *target = path_resolve(call->memory, path);
    for (uint32_t i = 0; target && i < schema->file_count; i++) {
        const char *source_path = path_resolve(call->memory, schema->files[i]->path);
        if (source_path && strcmp(source_path, target) == 0) {
            diag_error(call->errors, (span){}, "cannot write '%s': it is part of the schema", path);
            return false;
        }
    }
    return true;
}

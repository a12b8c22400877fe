/* `entdef diff`: what a change to a schema does to saves and to old clients. */
#include "commands/command.h"

#include "diff/diff.h"
#include "sema/load.h"
#include "support/files.h"

#include <string.h>

static const model *load_schema(const invocation *call, const char *path, const buffer *contents)
{
    load_request request = command_request(call, &path, 1);
    request.overlays =
        &(load_overlay){path_identity(call->memory, path), buffer_text(contents), contents->size};
    request.overlay_count = 1;
    return model_load(&request, call->errors);
}

/* The file is read once, so that it may be a pipe. No schema starts with a brace. */
static outline *load_side(const invocation *call, const char *path)
{
    buffer contents = {.memory = call->memory};
    int fault = file_read(path, SOURCE_MAX_BYTES, &contents);
    if (!file_was_read(path, SOURCE_MAX_BYTES, fault, call->errors))
        return nullptr;
    const source *text = source_create(call->memory, path, buffer_text(&contents), contents.size);
    size_t start = strspn(text->text, " \t\r\n");
    /* It is what a failed export leaves, and against it every change would pass. */
    if (start == text->size) {
        diag_error(call->errors, (span){}, "'%s' is empty", path);
        return nullptr;
    }
    if (text->text[start] == '{')
        return outline_of_descriptor(text, call->errors);
    const model *schema = load_schema(call, path, &contents);
    return schema ? outline_of_model(schema, call->errors) : nullptr;
}

static int run(const invocation *call)
{
    outline *before = load_side(call, call->operands.items[0]);
    outline *after = load_side(call, call->operands.items[1]);
    const diff *result = before && after ? diff_schemas(call->memory, before, after) : nullptr;
    if (result)
        diff_print(result, call->out);
    outline_fini(before);
    outline_fini(after);
    return result && !result->breaking_count ? COMMAND_OK : COMMAND_FAILED;
}

static const command_option options[] = {COMMAND_IMPORT_OPTION};

const command diff_command = {
    .name = "diff",
    .usage = "OLD NEW [-I DIR]",
    .summary = "say what a change does to saves and old clients",
    .details =
        "Each side is a schema, or a descriptor from 'entdef describe'. The exit status is 1\n"
        "if saved data would be stranded or refused, or an old client would be refused.\n",
    .options = options,
    .option_count = COUNT_OF(options),
    .min_operands = 2,
    .max_operands = 2,
    .run = run,
};

/* `entdef fmt`: rewrites files in the one style, each in the encoding that it has. */
#include "commands/command.h"

#include "format/format.h"
#include "support/files.h"

#include <string.h>

static bool holds(const buffer *text, const buffer *other)
{
    return text->size == other->size &&
           memcmp(buffer_text(text), buffer_text(other), text->size) == 0;
}

static void report_unformatted(const invocation *call, const source *file, const buffer *formatted)
{
    uint32_t at = 0;
    while (at < file->size && at < formatted->size && file->text[at] == formatted->bytes[at])
        at++;
    diag_help(diag_error(call->errors, (span){file, at, at}, "this file is not formatted"),
              "run 'entdef fmt %s'", file->path);
}

/* False after an error. */
static bool format_file(const invocation *call, const char *path, const buffer *bytes,
                        buffer *result)
{
    const source *file = source_create(call->memory, path, buffer_text(bytes), bytes->size);
    buffer text = {.memory = call->memory};
    if (!format_source(file, call->errors, &text))
        return false;
    if (!source_encode(file, buffer_text(&text), text.size, result)) {
        diag_help(diag_error(call->errors, (span){file, 0, 0},
                             "this file is not valid %s, so formatting would lose some of it",
                             file->encoding),
                  "save it again from your editor");
        return false;
    }
    if (command_flag(call, "check") && !holds(result, bytes))
        report_unformatted(call, file, &text);
    return true;
}

static int run(const invocation *call)
{
    VEC(file_output) outputs = {};
    bool writes = !command_flag(call, "check");
    for (size_t i = 0; i < call->operands.count; i++) {
        const char *path = call->operands.items[i];
        bool is_filter = strcmp(path, "-") == 0;
        buffer bytes = {.memory = call->memory}, result = {.memory = call->memory};
        int fault = is_filter ? file_read_input(SOURCE_MAX_BYTES, &bytes)
                              : file_read(path, SOURCE_MAX_BYTES, &bytes);
        if (!file_was_read(path, SOURCE_MAX_BYTES, fault, call->errors) ||
            !format_file(call, path, &bytes, &result) || !writes)
            continue;
        if (is_filter)
            fwrite(buffer_text(&result), 1, result.size, call->out);
        else if (!holds(&result, &bytes))
            VEC_PUSH(call->memory, outputs, (file_output){path, buffer_text(&result), result.size});
    }
    if (diag_failed(call->errors) || !files_write(outputs.items, outputs.count, call->errors))
        return COMMAND_FAILED;
    return COMMAND_OK;
}

static const command_option options[] = {
    {.name = "check", .help = "change nothing, and fail if a file is not formatted"},
};

const command fmt_command = {
    .name = "fmt",
    .usage = "[--check] FILE...",
    .summary = "format schema files in place",
    .details = "Comments, the encoding and line endings are kept. If any file has a syntax error,\n"
               "none is changed. '-' formats standard input to standard output.\n",
    .options = options,
    .option_count = COUNT_OF(options),
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .run = run,
};

/* `entdef check`: errors and warnings, and nothing else. */
#include "commands/command.h"

#include "emit/c/c.h"
#include "support/files.h"

static int run(const invocation *call)
{
    warning_options warnings;
    bool is_json;
    if (!command_warning_options(call, &warnings) || !command_wants_json(call, &is_json))
        return COMMAND_MISUSED;
    const model *schema = command_load(call, call->operands.items, call->operands.count);
    if (schema && c_check(schema, path_stem(call->memory, call->operands.items[0]), call->errors))
        warnings_report(schema, &warnings, call->errors);
    if (command_flag(call, "werror"))
        diag_make_warnings_errors(call->errors);
    int status = diag_failed(call->errors) ? COMMAND_FAILED : COMMAND_OK;
    if (is_json) {
        diag_print_json(call->errors, call->out);
        diag_init(call->errors, call->memory);
    }
    return status;
}

static const command_option options[] = {
    COMMAND_IMPORT_OPTION,  {.name = "werror", .help = "treat warnings as errors"},
    COMMAND_NO_WARN_OPTION, COMMAND_PACKET_OPTION,
    COMMAND_RADIUS_OPTION,  COMMAND_FORMAT_OPTION,
};

const command check_command = {
    .name = "check",
    .usage = "FILE... [-I DIR] [--werror] [--no-warn NAME] [--packet-bytes N] [--radius N] "
             "[--format json]",
    .summary = "report the errors and warnings in a schema",
    .details = "The files and all that they import are one schema. Nothing is printed if all is\n"
               "well. The warnings are:\n\n"
               "  unbounded        other clients get a field whose size has no bound\n"
               "  large-creation   creating an entity on a client does not fit a packet\n"
               "  unused           nothing uses a declaration\n"
               "  needless-detail  @detail is on a field that no other client sees\n"
               "  needless-rule    so is @group or @rate\n"
               "  zero-quat        a quat starts at zero, which is no rotation\n"
               "  ignored-key      a field has the name of a key, but ghosts do not get it\n"
               "  zero-key         the first member of a key's enum is zero, which is no group\n"
               "  far-level        a level reaches beyond the entity's @view, or beyond --radius\n"
               "  mixed-planes     one position is measured in x and y, and another is not\n",
    .options = options,
    .option_count = COUNT_OF(options),
    .min_operands = 1,
    .max_operands = SIZE_MAX,
    .run = run,
};

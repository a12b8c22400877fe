/* `entdef lsp`: the language server, for an editor to start. */
#include "commands/command.h"

#include "lsp/server.h"

static int run(const invocation *call)
{
    lsp_settings settings = {.request =
                                 command_request(call, call->operands.items, call->operands.count)};
    if (!command_warning_options(call, &settings.warnings))
        return COMMAND_MISUSED;
    return lsp_serve(&settings, call->out, call->errors) ? COMMAND_OK : COMMAND_FAILED;
}

static const command_option options[] = {
    COMMAND_IMPORT_OPTION,
    COMMAND_NO_WARN_OPTION,
    COMMAND_PACKET_OPTION,
    COMMAND_RADIUS_OPTION,
    {.name = "stdio", .help = "accepted for editors that pass it; it changes nothing"},
    {.name = "clientProcessId", .value = "ID", .help = "likewise; the server ends with its input"},
};

const command lsp_command = {
    .name = "lsp",
    .usage = "[FILE...] [-I DIR] [--no-warn NAME] [--packet-bytes N] [--radius N]",
    .summary = "serve an editor, over the Language Server Protocol",
    .details =
        "It talks on standard input and output. An open file is checked as part of the\n"
        "schema that imports it. Name the files of a schema that is not joined by imports.\n",
    .options = options,
    .option_count = COUNT_OF(options),
    .max_operands = SIZE_MAX,
    .run = run,
};
